//! The text form of small kernels.

use std::path::Path;

use expect_test::{Expect, expect};
use ir::{InstructionKind, Program, Uniformity};
use sema::{MemoryLoader, Options, Request};

fn lower(text: &str) -> Program {
    let (options, loader) = (&Options::default(), &MemoryLoader::default());
    let analysis =
        sema::analyze(&Request { path: Path::new("/k.cl"), text: text.into(), options, loader });
    let program = ir::lower(
        &analysis,
        &Vec::from_iter(analysis.model().functions().filter(|it| it.is_kernel).map(|it| it.symbol)),
    );
    program.validate().unwrap();
    program
}

fn check(text: &str, expected: Expect) {
    expected.assert_eq(&lower(text).to_string());
}

#[test]
fn a_loop_jumps_back_from_one_block() {
    check(
        "kernel void k(global float *a, uchar n) { for (int i = 0; i < n; i++) { if (!i) continue; a[i] += i * 0.5f; } }",
        expect![[r#"
        k(a: pointer, n: uchar)
          b0:
            i: int = 0
            jump b1
          b1:
            %3: int = convert n
            %4: int = i < %3
            branch %4: b2, b6
          b2:
            branch i: b4, b3
          b3:
            jump b5
          b4:
            %5: pointer = offset a + 4 * i
            %6: float = load [%5 + 0] align 4
            %7: float = convert i
            %8: float = multiply_add %7, 0.5f, %6
            store [%5 + 0] align 4, %8
            jump b5
          b5:
            %9: int = i
            %10: int = %9 + 1
            i: int = %10
            jump b1
          b6:
            jump b7
          b7:
            return
    "#]],
    );
}

#[test]
fn members_and_components_are_accessed_alone() {
    check(
        "typedef struct { int ids[2]; float4 v; } S;
         S same(S s) { return s; }
         kernel void k(global S *a, int i) { a->v.wx = same(a[1]).ids[i]; }",
        expect![[r#"
            private s: 32 bytes
            private same(): 32 bytes
            same(%0: pointer, %1: pointer)
              b0:
                copy 32 bytes [&s + 0] align 1 from [%1 + 0] align 1
                copy 32 bytes [%0 + 0] align 1 from [&s + 0] align 1
                jump b1
              b1:
                return
            k(a: pointer, i: int)
              b0:
                declare &same()
                %2: pointer = offset a + 1 * 32
                call same(&same(), %2)
                %3: pointer = offset &same() + 4 * i below 2
                %4: int = load [%3 + 0] align 1
                %5: float = convert %4
                %6: float2 = (%5.0, %5.0)
                %7: float = (%6.0)
                store [a + 28] align 16, %7
                %8: float = (%6.1)
                store [a + 16] align 16, %8
                jump b1
              b1:
                return
        "#]],
    );
}

#[test]
fn an_unknown_name_is_opaque_and_the_rest_is_lowered() {
    check(
        "kernel void k(global int *a) { a[0] = missing + 1; a[1] = 2; }",
        expect![[r#"
        k(a: pointer)
          b0:
            %1: int = opaque: `missing`
            store [a + 0] align 4, %1
            store [a + 4] align 4, 2
            jump b1
          b1:
            return
    "#]],
    );
}

#[test]
fn validation_finds_a_wrong_type() {
    let mut program = lower("kernel void k(int a) { int b = a + a; }");
    program.functions[0].locals[0].ty = ir::Type::UINT;
    assert!(program.validate().unwrap_err().contains("Binary(Add"));
}

#[test]
fn a_value_varies_with_its_operands_and_with_the_branches_that_choose_it() {
    let program = lower(
        "kernel void k(global int *a, local int *shared, int n) {
            int sum = 0, chosen = 0, own[1] = { 1 };
            for (int i = 0; i < n; i++) sum += a[i];
            if (get_local_id(0)) { chosen = 1; a[0] = n + 1; }
            a[1] = sum, a[2] = get_group_id(0), a[3] = shared[0], a[4] = chosen, a[5] = own[0];
        }",
    );
    let (id, uniformity) = (program.kernels[0].function, Uniformity::new(&program));
    let stored = program[id].instructions().filter_map(|it| match it.kind {
        InstructionKind::Store(_, value) => Some(uniformity.of(id, value)),
        _ => None,
    });
    expect!["[Uniform, Uniform, PerGroup, PerGroup, PerItem, PerItem]"]
        .assert_eq(&format!("{:?}", Vec::from_iter(stored.skip(1))));
}
