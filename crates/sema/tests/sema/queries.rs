use sema::{Analysis, FileId, Value};
use syntax::tree::{ExprKind, Node};

use crate::fixture::{Fixture, at_cursor, excerpt, padding};

#[track_caller]
fn check_definition(files: &str, expected: &str) {
    let (analysis, file, offset) = at_cursor(files);
    let site = analysis.symbol_at(file, offset).unwrap().0.definition().unwrap();
    assert_eq!(excerpt(&analysis, analysis.source().spelling(site.name_token)), expected);
}

#[track_caller]
fn check_declaration(files: &str, expected: &str) {
    let (analysis, file, offset) = at_cursor(files);
    let (symbol, _) = analysis.symbol_at(file, offset).unwrap();
    assert_eq!(symbol.model.declaration_text(symbol.id), expected);
}

#[track_caller]
fn check_member_base(files: &str, expected: &str) {
    let (analysis, file, offset) = at_cursor(files);
    let (model, ty) = analysis.member_base_at(file, offset).unwrap();
    assert_eq!(model.type_text(ty.unqualified()), expected);
}

#[test]
fn an_analysis_can_cross_threads() {
    fn assert_shareable<T: Send + Sync>(_: T) {}
    assert_shareable::<Analysis>(Fixture::new("").analyze());
}

#[test]
fn finds_definitions() {
    check_definition(
        r#"
//- /body.h
typedef struct { float mass; } Body;
//- /main.cl
#include "body.h"
#define AT(i) bodies[i]
float first(global Body *bodies) { return AT(0).ma$0ss; }"#,
        "typedef struct { float «mass»; } Body;",
    );
    check_definition(
        "int f(int);\nint g(void) { return $0f(1); }\nint f(int x) { return x; }",
        "int «f»(int x) { return x; }",
    );
    check_definition("void f(int x) {\n{ float x;\nx$0 = 1; } }", "{ float «x»;");
    check_definition("void f(void) { goto e$0nd;\nend: ; }", "«end»: ; }");
    check_definition(
        "#define O __attribute__((overloadable))\nO void f(float x);\nO void f(int x);\nvoid g(void) { $0f(1.0f); }",
        "O void «f»(float x);",
    );
}

#[test]
fn bodies_of_large_headers_are_checked_on_demand() {
    let header = format!(
        "constant int shared = 1;\n{}int last(int y) {{\nreturn y + shared + nope; }}\nconstant int nope = 0;",
        padding()
    );
    let main = "#include \"big.h\"\nkernel void k(global int *o) { *o = last(sha$0red); }";
    let (analysis, file, offset) =
        at_cursor(&format!("//- /big.h\n{header}\n//- /main.cl\n{main}"));
    assert_eq!(analysis.diagnostics(), []);
    let [error] = &analysis.all_diagnostics()[..] else { panic!() };
    assert_eq!(excerpt(&analysis, error.span), "return y + shared + «nope»; }");
    assert_eq!(excerpt(&analysis, analysis.place_in_main(error.span)), "#include «\"big.h\"»");

    let (shared, _) = analysis.symbol_at(file, offset).unwrap();
    assert_eq!(analysis.references(shared).len(), 3);
    let (y, _) = analysis.symbol_at(error.span.file, header.find("y + ").unwrap() as u32).unwrap();
    assert_eq!(analysis.references(y).len(), 2);
    let body = analysis.body(y.symbol().container.unwrap()).unwrap();
    assert_eq!(body.model.tree().walk(Node::Stmt(body.root)).count(), 7);
}

#[test]
fn prints_declarations() {
    check_declaration(
        "typedef uint u32; kernel void $0k(global const u32 *restrict p, int n, local float t[][4]) {}",
        "kernel void k(global const u32 *restrict p, int n, local float (*t)[4])",
    );
    check_declaration("constant int $0t[] = { 1, 2 };", "constant int t[2]");
    check_declaration("typedef struct S *$0P;", "typedef private struct S *P");
}

#[test]
fn knows_the_type_before_a_half_typed_member() {
    let head = "typedef struct { float4 v; } S; void f(global S *p) {\n";
    check_member_base(&format!("{head} p->$0\n}}"), "S");
    check_member_base(&format!("{head} if (dot(p[1].v.$0\n float4 next = 1; }}"), "float4");
    check_member_base(&format!("{head} int x = (p->v * 2).lo.x$0"), "float2");
    check_member_base(&format!("{head} S s = {{ .$0 }}; }}"), "S");
}

#[test]
fn lays_out_structs() {
    let (analysis, file, offset) = at_cursor("struct $0S { char a; float3 b; short c[3]; };");
    let (symbol, _) = analysis.symbol_at(file, offset).unwrap();
    let record = symbol.model.record(symbol.id).unwrap();
    let fields: Vec<_> =
        record.fields.iter().map(|field| (field.offset, field.size, field.padding_after)).collect();
    assert_eq!(fields, [(0, 1, 15), (16, 16, 0), (32, 6, 10)]);
}

#[test]
fn records_conversions_overloads_and_values() {
    let (analysis, file, offset) =
        at_cursor("float f(float x) { return fmax($0x * (1 / 2.0), 0.0); }");
    let (model, around) = analysis.exprs_at(file, offset);
    let [x, product, call] = around[..] else { panic!() };
    assert_eq!(model.type_text(model.converted_type(x).unwrap()), "double");
    let ExprKind::Binary { right, .. } = model.tree()[product].kind else { panic!() };
    assert_eq!(model.value(right), Some(Value::Float(0.5)));
    assert_eq!(model.type_text(model.callee(call).unwrap().signature.unwrap().result), "double");
}

#[test]
fn an_inactive_branch_can_be_entered() {
    let fixture = Fixture::new("void f(int x) {\n#ifdef FAST\nx = 1;\n#endif\n}");
    let (analysis, offset) = (fixture.analyze(), fixture.text.find("x = 1").unwrap() as u32);
    assert!(
        analysis.is_inactive(FileId::MAIN, offset)
            && analysis.symbol_at(FileId::MAIN, offset).is_none()
    );
    let forced = analysis.with_branch(&fixture.loader, FileId::MAIN, offset);
    assert_eq!(forced.symbol_at(FileId::MAIN, offset).unwrap().0.name(), "x");
}

#[test]
fn cpp_has_declarations_and_no_errors() {
    let text = "//- /main.clcpp
namespace geo {
template <typename T> class Box : public Base {
public:
    Box(T side) : side_(side) {}
    T area() const { return side_ * side_; }
private:
    T side_, spare_;
};
enum class Unit { Inch, Metre };
using Small = Box<float>;
}
kernel void k(global float *out, int n) {
    geo::Box<float> box(2.0f);
    for (auto &item : items) out[n] = box.area() * n;
}";
    let analysis = Fixture::new(text).analyze();
    assert_eq!(analysis.diagnostics(), []);
    let model = analysis.model();
    let outline: Vec<String> = model
        .sites()
        .map(|site| format!("{:?} {}", model[site.symbol].kind, model.name(site.symbol)))
        .collect();
    assert_eq!(
        outline.join(", "),
        "Namespace geo, Struct Box, Function Box, Function area, Field side_, Field spare_, Enum Unit, \
         Enumerator Inch, Enumerator Metre, Typedef Small, Function k"
    );
    check_definition(
        &text.replace("box.area", "box.ar$0ea"),
        "T «area»() const { return side_ * side_; }",
    );
    check_definition(&text.replace("box.area", "b$0ox.area"), "geo::Box<float> «box»(2.0f);");
    check_definition(
        &text.replace("* n;", "* $0n;"),
        "kernel void k(global float *out, int «n») {",
    );
}

#[test]
fn cpp_tells_declarations_from_uses() {
    let text = "//- /main.clcpp
typedef struct { float re, im; } Pair;
enum { Left, Right = 2 };
constexpr int size = twice(Left * Right), other = 1;
template <class T, int N> struct Vec {
    T items[N];
    static constexpr int count = N;
    Vec operator+(const Vec &right) const { return combine(right); }
    T &operator[](int at) { return items[at]; }
    ~Vec() = default;
    T sum() const;
};
template <class T, int N> T Vec<T, N>::sum() const {
    T total{}, *last = nullptr;
    for (int i = 0; i < N; i++) if (total > items[i]) total = total * items[i];
    auto scale = [&](float by) { return total * by; };
    return scale(2);
}
extern \"C\" { __kernel __attribute__((reqd_work_group_size(1, 1, 1))) void run(__global Vec<float, 4> *data) {} }";
    let analysis = Fixture::new(text).analyze();
    let model = analysis.model();
    let declared = model.symbols().filter(|(_, symbol)| !symbol.is_built_in());
    let declared: Vec<String> =
        declared.map(|(id, symbol)| format!("{:?} {}", symbol.kind, model.name(id))).collect();
    assert_eq!(
        declared.join(", "),
        "Field re, Field im, Struct Pair, Enumerator Left, Enumerator Right, Variable size, \
         Variable other, Typedef T, Parameter N, Struct Vec, Field items, Field count, Function operator, \
         Parameter right, Function operator, Parameter at, Function Vec, Function sum, Typedef T, Parameter N, \
         Function sum, Variable total, Variable last, Variable i, Variable scale, Parameter by, Function run, \
         Parameter data"
    );
    check_definition(
        &text.replace("combine(right)", "combine(ri$0ght)"),
        "Vec operator+(const Vec &«right») const { return combine(right); }",
    );
    check_declaration(&text.replace("*data", "*da$0ta"), "__global Vec<float, 4> *data");
}
