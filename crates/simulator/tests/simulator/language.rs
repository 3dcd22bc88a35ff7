use crate::fixture::{check, check_values, try_run};

#[test]
fn initializers() {
    check_values(
        r#"
typedef struct { int a[2]; union { float f; int i; }; char name[4]; float2 v; } S;
extern constant int later[];
constant S table[] = { 1, 2, 0.5f, "abcd", (float2)(3, 4), [2] = { .i = 7, .a[1] = 8 } };
constant int *constant pointer = &table[2].a[1];
constant int later[] = { [1 ... 3] = 6, 7 };
constant char text[] = { "hi" };
global int counter = 4;
int next(void) { static global int calls; return ++calls; }
---
S own = { { one }, .name = "x", .v = { 1, one + 1 } };
int grid[][2] = { 1, 2, { 3 }, 5 }, scalar = { 9 };
next(), counter++;"#,
        r#"
table[0].a[1], table[0].f, table[0].name[3], table[0].v => %d %g %c %v2hlg => 2 0.5 d 3,4
(int)(sizeof table / sizeof *table), table[1].i, table[2].i, *pointer => %d %d %d %d => 3 0 7 8
later[0], later[one], later[3], later[4], text => %d %d %d %d %s => 0 6 6 7 hi
own.a[0], own.a[1], own.name[1], own.v => %d %d %d %v2hlg => 1 0 0 1,2
grid[1][0], grid[1][1], grid[2][0], scalar, ((int[]){ 4, 5 })[one] => %d %d %d %d %d => 3 0 5 9 5
next(), counter, __func__ => %d %d %s => 2 5 k"#,
    );
}

#[test]
fn expressions() {
    check_values(
        r#"
int bump(int *n) { return ++*n; }
__attribute__((overloadable)) int size(float x) { return 4; }
__attribute__((overloadable)) int size(double x) { return 8; }
---
int n = 0, words[4] = { 1, 2, 3, 4 }, *p = words;
int4 v = (int4)(1, 2, 3, 4);
v.wzyx = v, v.hi.x += 10, v[one] = 7;
bool yes = 0.5f * one;
half h = 2049 * one;
char c = 100; c += 100;"#,
        r#"
v, (int4)yes, (float3)(1, 2, 3).hi.x => %v4hld %v4hld %g => 4,7,12,1 -1,-1,-1,-1 3
v > 4, !(v - 4), v < 5 ? v : 0 => %v4hld %v4hld %v4hld => 0,-1,-1,0 -1,0,0,0 4,0,0,1
(bump(&n), 3), one || bump(&n), n => %d %d %d => 3 1 1
*p++ + 1[words], (int)(&words[3] - p), p > words => %d %d %d => 3 2 1
one << 33, (uchar)255 + one, -7 / (2 * one), -7 % (2 * one), c => %d %d %d %d %d => 2 256 -3 -1 -56
-one < 1u, -one < 1L, (one - 1) ?: 5, ({ int t = one; t + 1; }) => %d %d %d %d => 0 1 5 2
_Generic(one, float: 1, int: one + 1, default: 3), size(1.0f), size(1.0) => %d %d %d => 2 4 8
h, as_uint2(1.0 * one), as_ushort((uchar2)(one, 2)) => %g %v2hlx %x => 2048 0,3ff00000 201
to_private(p) == p, to_global(p) == 0, get_fence(p) => %d %d %d => 1 1 0"#,
    );
}

#[test]
fn a_product_is_fused_with_a_sum_unless_a_pragma_forbids_it() {
    let functions = "float fused(float x) { return x * x - 1; }\n#pragma OPENCL FP_CONTRACT OFF\nfloat apart(float x) { return x * x - 1; }\n---";
    check_values(
        functions,
        "fused(0x1.0008p0f), apart(0x1.0008p0f) => %a %a => 0x1.0004p-12 0x1p-12",
    );
}

#[test]
fn a_struct_is_passed_and_returned_by_value() {
    let run = check(
        r#"
typedef struct { int a, b; } Pair;
Pair swapped(Pair p) { int a = p.a; p.a = p.b, p.b = a; return p; }
kernel void k(global int *out) {
    int i = get_global_id(0);
    Pair own = { i, 1 }, other = swapped(own);
    own = i % 2 ? swapped(swapped(own)) : other;
    out[i] = own.a * 10 + swapped(own).a;
}"#,
    );
    assert_eq!(run.ints(0), [10, 11, 12, 31, 14, 51, 16, 71]);
}

#[test]
fn what_cannot_be_simulated_is_named() {
    let refusal = |body: &str| {
        try_run(&format!("int f(int n); int g(int n) {{ return n ? g(n - 1) : 0; }}\nkernel void k(global int *a) {{ {body} }}")).err().map(|it| it.what)
    };
    for (body, what) in [
        ("*a = 1 + amd_bitalign(1u, 2u, 3u);", "`amd_bitalign`"),
        ("if (*a == 77) __asm__(\"nop\");", "inline assembly"),
        (
            "enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *a = 1; });",
            "enqueueing from the device",
        ),
        ("int (^twice)(int) = ^(int n) { return 2 * n; };", "blocks"),
        ("*a = f(1);", "`f`, which has no body here"),
        ("*a = g(1);", "the recursion of `g`"),
        ("int huge[1 << 29]; huge[0] = 1;", "`huge`, which takes 2147483648 bytes"),
    ] {
        assert_eq!(refusal(body).as_deref(), Some(what));
    }
    assert_eq!(refusal("if (0) __asm__(\"nop\");"), None);
    assert_eq!(
        try_run("kernel void k(read_only pipe int p) { int x; read_pipe(p, &x); }")
            .err()
            .unwrap()
            .what,
        "pipes"
    );
}
