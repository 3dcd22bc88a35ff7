use expect_test::{Expect, expect};

use super::*;

fn check(text: &str, expected: Expect) {
    let found = declarations(text, Locals::Include);
    let name = |it: &Declared| &text[it.name.clone()];
    let row = |it: &Declared| {
        let parent = it.parent.map(|it| format!("{}::", name(&found[it])));
        format!("{} {}{}", it.kind.noun(), parent.unwrap_or_default(), name(it))
    };
    expected.assert_eq(&found.iter().map(row).collect::<Vec<_>>().join(", "));
}

#[test]
fn reads_c_among_unknown_macros() {
    check(
        "#define N 4
        typedef struct { float x, y[N]; } Point;
        enum Mode { FAST = 1, SLOW };
        CONSTANT_AS u32 table[2] = { 1, 2 }, *other;
        DECLARE(thing);
        __attribute__((reqd_work_group_size(1, 1, 1))) kernel void run(global struct S *out) {
            int a = b < c, d = e > f;
            for (uint i = 0; i < N; i++) { float t; t *= 2; use(t); }
            return a * b;
        }",
        expect![
            "struct Point, field Point::x, field Point::y, enum Mode, enumerator Mode::FAST, enumerator Mode::SLOW, variable table, variable other, kernel run, parameter out, variable a, variable d, variable i, variable t, macro N"
        ],
    );
}

#[test]
fn branches_may_each_open_the_same_brace() {
    check(
        "#if A\nvoid f(int a) {\n#else\nvoid f() {\n#endif\nint b; }\nvoid g();",
        expect!["function f, parameter a, function f, variable b, function g"],
    );
}

#[test]
fn reads_classes_templates_and_namespaces() {
    check(
        "namespace geo {
        template <typename T, int N = 2> class Vec : public Base<T, N> {
        public:
            Vec(T x) : x_(x) {}
            T norm() const { auto sum = x_; return sum; }
            Vec operator+(const Vec &other) const;
        private:
            Pair<T, int> x_{};
        };
        using Real = float;
        enum class Axis : int { X, Y };
        }
        using namespace geo;
        float geo::Box::volume() { geo::Vec<float, 3> side{1}; }",
        expect![
            "namespace geo, type geo::T, parameter geo::N, struct geo::Vec, method Vec::Vec, parameter x, method Vec::norm, variable sum, method Vec::operator+, parameter other, field Vec::x_, type geo::Real, enum geo::Axis, enumerator Axis::X, enumerator Axis::Y, method volume, variable side"
        ],
    );
}
