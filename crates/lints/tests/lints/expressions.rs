//! The rules that look at one expression or one declaration.

use expect_test::expect;
use lints::Rule;

use crate::fixture::{self, Fixture, check, check_fix, explanation};

#[test]
fn double_promotion() {
    check(
        Rule::DoublePromotion,
        r#"
data[0] = data[1] * «0.5» + «1e-3»;

data[0] *= «0.1»; data[1] += -«0.1» * n;

if (data[0] > «0.1») return;

data[0] = («1.0» / «3.0») * data[1];

data[0] = «1.0» / n;

data[0] = sqrt(«2.0» * data[1]); data[1] = sqrt(«2.0») * data[2];

data[0] = (float)(data[1] * «M_PI»); ints[0] = (int)(data[1] + «0.5»);

float x = 0.5, y = n ? 1.0 : 0.0; data[0] = x * 0.5f + y * (float)(1.0 / 3.0);

double d = data[0] * 0.1; data[0] = d * 0.5; data[1] = (double)data[2] * 0.1; d += data[0] * 0.1;

data[0] = data[1] * 1e300; ints[0] = n * 1.5;

printf("%f", data[0] * 0.5); ints[0] = sizeof(data[0] * 0.5);"#,
    );
}

#[test]
fn double_promotion_is_fixed_where_the_literal_is_written() {
    let kernel = |f: &str, pi: &str| {
        format!(
            "#define GAIN 1.5{f}\nkernel void k(global float *p) {{ p[0] = pow(2.0{f}, 3.{f}) * p[1] * GAIN + {pi}; }}"
        )
    };
    check_fix(Rule::DoublePromotion, &kernel("", "M_PI"), &kernel("f", "M_PI_F"));
}

#[test]
fn single_precision_constants_promote_nothing() {
    let mut fixture = Fixture::new("data[0] *= 0.1;");
    let count = |it: &Fixture| {
        it.lints_in("/main.cl")
            .iter()
            .filter(|it| it.rule().unwrap() == Rule::DoublePromotion)
            .count()
    };
    assert_eq!(count(&fixture), 1);
    fixture.options.single_precision_constants = true;
    assert_eq!(count(&fixture), 0);
}

#[test]
fn vector_cast_comma() {
    check(
        Rule::VectorCastComma,
        r#"
float4 v = «(1, 2, 3, 4)»; v = «(v.xyz, 1.0f)»; v *= «(1.0f, 2.0f, 3.0f, 4.0f)»; v = v + «(1.0f, 2.0f)»;

int2 at = «(get_global_id(0), get_global_id(1))»;

float4 v = (float4)(«(1, 2, 3, 4)»);

float2 f(float2 p) { return «(p.y, p.x)»; }
kernel void k(write_only image2d_t image) { f(«(1, 2)»); write_imagef(image, «(3, 4)», (float4)(0)); }

float4 v = (float4)(1, 2, 3, 4), w = (float4)(1), x = (1);

int i = (n++, 2); float4 v = (i++, 1.0f), w = ((void)n, 1.0f); for (i = 0, n = 1; i < n; i++, n--) {}"#,
    );
    check_fix(
        Rule::VectorCastComma,
        "float4 v = (1, 2, 3, 4), w = (v.xyz, 1.0f); int2 p = (int2)((1, 2));",
        "float4 v = (float4)(1, 2, 3, 4), w = (float4)(v.xyz, 1.0f); int2 p = (int2)(1, 2);",
    );
}

#[test]
fn constant_index() {
    check(
        Rule::ConstantIndex,
        r#"
float a[4]; a[«4»] = a[«-1»] + a[3] + a[0] + a[n] + data[100];

local float t[2][3]; const int last = 3; t[«2»][0] = t[1][«last»];

struct { int v[2]; int rest[1]; } s; s.v[«1 + 1»] = s.rest[5];

float a[4]; float *end = &a[4], *beyond = &a[«5»]; n = sizeof(a[9]);

float a[2]; if (sizeof(a) > 64) a[8] = 0; a[0] = 2 > 4 ? a[4] : 0;

float4 v = 0; v[«4»] = v[3];

n = get_global_id(«3») + get_local_size(«-1») + get_num_groups(«4») + get_group_id(2) + get_local_id(n);"#,
    );
}

#[test]
fn printf_format() {
    check(
        Rule::PrintfFormat,
        r#"
printf("%d %5.2f %s %c %#x %lu %% %p %hhd %lf\n", n, data[0], "a", 'b', n, get_global_id(0), data, n, 1.0);

printf("%v4hlf %2.2v2hlf %v4hhx %v2ld %v3hd", (float4)(0), (float2)(0), (uchar4)(0), (long2)(0), (short3)(0));

printf("%d %f %ld %d %s", «data[0]», «n», «n», «get_global_id(0)», «n»);

printf("%f %v4hlf %v2hlf %v4hld", «(float4)(0)», «data[0]», «(float4)(0)», «(char4)(0)»);

printf("«%v4f» «%v5hlf» «%lld» «%zu» «%hlf»", (float4)(0), (float4)(0), 1L, 1UL, 1.0f);

printf("%d " "«%d»", n);

printf("%d", n, «n», n);

printf("100«%»\n");

printf("é «%é»", n);

constant char *format = "%d"; printf(format, data[0]);"#,
    );
    check_fix(
        Rule::PrintfFormat,
        r#"printf("%d %6.2f %v2d %zu %f", get_global_id(0), (float4)(0), (int2)(0), 1UL, n);"#,
        r#"printf("%lu %6.2v4hlf %v2hld %lu %d", get_global_id(0), (float4)(0), (int2)(0), 1UL, n);"#,
    );
}

#[test]
fn device_limit() {
    check(
        Rule::DeviceLimit,
        r#"
local float a[8192]; a[lid] = 0;

local float «a»[8193]; a[lid] = 0;

local float a[4096]; local float4 «b»[1025]; a[lid] = 0; b[lid] = 0;

local float never_named[1 << 20]; float private_one[1 << 20]; private_one[0] = 0;

constant int «table»[16385] = {1}, fits[16384] = {1};
kernel void k(void) {}

__attribute__((«reqd_work_group_size»(32, 16, 1))) kernel void a(void) {}
__attribute__((«reqd_work_group_size»(1, 1, 128))) kernel void b(void) {}
__attribute__((reqd_work_group_size(16, 16, 1))) kernel void c(void) {}"#,
    );
    expect![[r#"
        `test` needs 16 MiB of local memory, and Test GPU has 32 KiB.
    "#]]
    .assert_eq(&explanation(Rule::DeviceLimit, "local float a[1 << 22]; a[lid] = 0;"));
}

#[test]
fn device_limit_needs_a_device() {
    let analysis =
        Fixture::new("kernel void k(void) { local int a[1 << 22]; a[0] = a[1] = 0; (void)a; }")
            .analyze();
    assert_eq!(fixture::lint(&analysis, sema::FileId::MAIN).len(), 1);
    assert_eq!(
        lints::Linter::default().lint(&analysis, sema::FileId::MAIN, &Default::default()),
        []
    );
}

#[test]
fn products_that_are_widened_too_late() {
    fixture::check(
        Rule::NarrowProduct,
        r#"
long a = «gid * n»; ulong b = (ulong)(«gid * n» + lid); size_t c = «gid * n * size»; a += «gid * n»;

long a = (long)gid * n; ulong b = gid * 4; size_t c = gid * n + lid; int d = gid * n * size; data[gid * n * size] = 0;

uchar x = gid, y = lid; ulong a = x * y; ulong b = (gid & 15) * n;"#,
    );
    fixture::check_fix(
        Rule::NarrowProduct,
        "ulong a = (gid + 1) * n * size;",
        "ulong a = (ulong)(gid + 1) * n * size;",
    );
}

#[test]
fn buffers_of_bool() {
    fixture::check(
        Rule::BoolBuffer,
        "void f(global bool *p) {}\nkernel void k(global const bool *«a», constant bool *«b», local bool *c, global uchar *d) {}",
    );
}
