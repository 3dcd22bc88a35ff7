//! An edit costs the functions that it changes, and gives what a fresh reading would.

use crate::fixture::{Fixture, SCALE};

fn project(functions: usize) -> String {
    let function = |index| {
        format!(
            "void step{index}(cl_mem buffer, Real factor) {{
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer); /* {index} */
    clSetKernelArg(kernel, 1, sizeof(factor), &factor);
}}\n"
        )
    };
    format!(
        r#"{SCALE}//- main.c
#include <CL/cl.h>
typedef float Real;
static cl_kernel kernel;
void start(cl_program program) {{ kernel = clCreateKernel(program, "scale", NULL); }}
{}"#,
        String::from_iter((0..functions).map(function))
    )
}

#[test]
fn an_edit_in_a_function_evaluates_that_one() {
    let mut fixture = Fixture::new(&project(200));
    fixture.edit(
        "main.c",
        "&buffer); /* 70 */",
        "&buffer);\nclSetKernelArg(kernel, 3, 8, &buffer);",
    );
    assert_eq!(fixture.index.evaluation_count(), 1);
    assert_eq!(fixture.all_diagnostics().len(), 1);
    fixture.edit("main.c", "#include", "\n\n#include");
    assert_eq!(fixture.index.evaluation_count(), 0);
    assert!(fixture.all_diagnostics()[0].starts_with("main.c:289 host-argument-index"));
}

#[test]
fn an_edit_reaches_the_functions_that_depend_on_it() {
    let mut text = project(3);
    let mut fixture = Fixture::new(&text);
    for (file, old, new, count) in [
        ("main.c", "float Real", "double Real", 3),
        ("scale.cl", "float factor", "double factor", 0),
        ("main.c", "\"scale\"", "\"sum\"", 3),
        ("main.c", "kernel = clCreateKernel", "cl_kernel unused = clCreateKernel", 0),
    ] {
        fixture.edit(file, old, new);
        text = text.replacen(old, new, 1);
        assert_eq!(fixture.all_diagnostics(), Fixture::new(&text).all_diagnostics());
        assert_eq!(fixture.all_diagnostics().len(), count, "{new}");
    }
}
