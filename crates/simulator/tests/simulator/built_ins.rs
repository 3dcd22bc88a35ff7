use reference::{Base, Feature, Opaque, Overload};

use crate::fixture::{check_values, try_run};

/// A kernel that calls one overload.
fn kernel(name: &str, overload: &Overload) -> String {
    let (mut parameters, mut declarations, mut arguments) = (Vec::new(), String::new(), Vec::new());
    for (index, parameter) in overload.parameters.iter().enumerate() {
        let (base, space) = (
            reference::Type { pointer: None, ..*parameter },
            parameter.pointer.map(|it| it.space.name()),
        );
        arguments.push(match (parameter.base, space) {
            (Base::Image(..), _) | (_, Some("global" | "local" | "constant"))
                if name != "printf" =>
            {
                parameters.push(format!("{parameter} p{index}"));
                format!("p{index}")
            }
            (_, Some("constant")) => "\"\"".to_owned(),
            (_, Some(_)) => {
                declarations += &format!(
                    "{} v{index}[16];",
                    if parameter.base == Base::Void { "int".to_owned() } else { base.to_string() }
                );
                format!("({parameter})v{index}")
            }
            (Base::Opaque(Opaque::Event | Opaque::Sampler), _) => "0".to_owned(),
            _ => format!("({base})1"),
        });
    }
    let header = "//- global=64 local=4\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable";
    format!(
        "{header}\nkernel void k({}) {{ {declarations} {name}({}); }}",
        parameters.join(", "),
        arguments.join(", ")
    )
}

#[test]
fn every_built_in_but_pipes_and_enqueueing_has_an_implementation() {
    let dialect = *crate::fixture::analyze("").model().dialect();
    let mut calls = 0;
    for function in reference::functions() {
        if [Feature::Pipes, Feature::DeviceEnqueue]
            .iter()
            .any(|it| function.needs().features.contains(*it))
        {
            continue;
        }
        // The first and the last overload of each signature differ most in their types.
        let available =
            Vec::from_iter(function.overloads().iter().filter(|it| dialect.has(it.needs)));
        assert!(!available.is_empty(), "{}", function.name());
        for overloads in available.chunk_by(|a, b| a.signature == b.signature) {
            for overload in [overloads[0], overloads[overloads.len() - 1]] {
                let text = kernel(function.name(), overload);
                assert_eq!(try_run(&text).err(), None, "{text}");
                calls += 1;
            }
        }
    }
    assert!(calls > 2000, "{calls}");
}

#[test]
fn maths_at_the_edges() {
    check_values(
        "float x = one; double d = one; int n; float whole;",
        r#"
sinpi(x), cospi(x / 2), tanpi(x / 2), sinpi(-x), cospi(1e30f * x) => %g %g %g %g %g => 0 0 inf -0 1
powr(0 * x, 0 * x), powr(x, INFINITY), powr(-x, 2), pow(-x, INFINITY), powr(-0.0f * x, -3) => %g %g %g %g %g => nan nan nan 1 inf
rootn(-8 * x, 3), rootn(-x, 2), rootn(-0.0f * x, -3), rootn(1e300 * d, 3), pown(-2 * x, -3) => %g %g %g %.16g %g => -2 nan -inf 1e+100 -0.125
fract(-0x1p-40f * x, &whole), whole, remquo(-7 * x, 2, &n), n => %a %g %g %d => 0x1.fffffep-1 -1 1 -4
ilogb(0 * x), ilogb(NAN * x), ilogb(0x1p-140f * x), logb(0 * x), ldexp(x, -149) => %d %d %d %g %a => -2147483648 2147483647 -140 -inf 0x1p-149
nextafter(0 * x, -1), nextafter((half)x, (half)2), isnormal((half)(x / 32768)), isnan(nan(5u * one)) => %a %a %d %d => -0x1p-149 0x1.004p+0 0 1
fmax(x, NAN), maxmag(-3 * x, 2), sign(NAN * x), round(2.5f * x), rint(2.5f * x) => %g %g %g %g %g => 1 -3 0 3 2
length((double2)(3e200, 4e200 * d)), normalize((float2)(-INFINITY, x)), cross((float3)(x, 0, 0), (float3)(0, 1, 0)) => %g %v2hlg %v3hlg => 5e+200 -1,0 0,0,1"#,
    );
}

#[test]
fn integer_extensions() {
    check_values(
        "uint u = one;",
        r#"
bitfield_insert(0xffu * u, 0u, 2, 4), bitfield_extract_signed(0xf0u * u, 4, 4), bitfield_extract_unsigned(-one, 0, 32), bit_reverse(u) => %x %d %x %x => c3 -1 ffffffff 80000000
dot((char4)(-one), (uchar4)255), dot_acc_sat((uchar4)255, (uchar4)u, UINT_MAX), dot_4x8packed_su_int(0xffu * u, 0xffu), ctz((uchar)(u - 1)) => %d %x %d %d => -1020 ffffffff -255 8"#,
    );
}

#[test]
fn c11_atomics() {
    check_values(
        "local atomic_int a; local atomic_float f; local atomic_flag flag; int expected = 4;
         atomic_init(&a, 5); atomic_store(&f, 1.5f); atomic_flag_clear(&flag);",
        r#"
atomic_compare_exchange_strong(&a, &expected, 9) => %d => 0
expected, atomic_compare_exchange_weak(&a, &expected, 9) => %d %d => 5 1
atomic_fetch_min(&a, -2), atomic_exchange(&a, 3), atomic_load(&a) => %d %d %d => 9 -2 3
atomic_fetch_add(&f, 2.0f), atomic_load(&f), atomic_flag_test_and_set(&flag), atomic_flag_test_and_set(&flag) => %g %g %d %d => 1.5 3.5 0 1"#,
    );
}

/// The texts are those of C's `printf`.
#[test]
fn printf_formats() {
    check_values(
        "",
        r#"
42, -42, 42, 42, 0, 255, 8, 255 => [%5d] [%-5d] [%+05d] [%.4d] [%.0d] [%#X] [%#o] [%hhd] 100%% => [   42] [-42  ] [+0042] [0042] [] [0XFF] [010] [-1] 100%
1234.5f, 1234.5f, 0.00001234, 1e6, 100000.0, 2.5, 1.0 => |%10.2f|%E|%g|%g|%g|%.0f|%#g => |   1234.50|1.234500E+03|1.234e-05|1e+06|100000|2|1.00000
-INFINITY, NAN, 0.0, 255.5, "text", 'c' => |%06f|%F|%a|%.1a|%-6.2s|%3c => |  -inf|NAN|0x0p+0|0x2.0p+7|te    |  c
(uchar2)(1, 255), (long2)(-1, LONG_MAX), (float2)(1, 2) => %#v2hhx %v2ld %4.1v2hlf => 0x1,0xff -1,9223372036854775807  1.0, 2.0"#,
    );
}
