//! From host code to kernels and back.

use crate::fixture::{Fixture, in_c};

fn project() -> Fixture {
    Fixture::new(&format!(
        r#"{}//- other/scale.cl
kernel void scale(global int *numbers) {{ numbers[0] = 0; }}
//- other/main.py
import pyopencl as cl
program = cl.Program(context, open("scale.cl").read()).build()
program.scale(queue, (1,), None, numbers)
"#,
        in_c(
            r#"    cl_kernel kernel = clCreateKernel(program, "scale", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clSetKernelArg(kernel, 1, sizeof(float), &factor);
    clSetKernelArg(kernel, 2, sizeof(int), &count);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
    puts("scale");"#
        )
    ))
}

#[test]
fn a_name_leads_to_the_kernel_of_its_own_program() {
    let fixture = project();
    let definitions = |name, text| {
        let (file, offset) = fixture.at(name, text);
        let found = fixture.linker().definitions(&file, offset).map_or(Vec::new(), |it| it.1);
        Vec::from_iter(found.iter().map(|it| fixture.line(&it.place)))
    };
    assert_eq!(definitions("main.c", "scale\", NULL"), ["scale.cl:1"]);
    assert_eq!(definitions("other/main.py", "scale(queue"), ["other/scale.cl:1"]);
    assert_eq!(definitions("main.c", "scale\");"), [""; 0]);
}

#[test]
fn a_kernel_leads_to_its_own_names_and_launches() {
    let fixture = project();
    let mentions = fixture.linker().mentions("scale", |it| fixture.line(it) == "scale.cl:1");
    let lines = [mentions.names, mentions.shared_names, mentions.launches]
        .map(|places| Vec::from_iter(places.iter().map(|it| fixture.line(it))).join(" "));
    assert_eq!(lines, ["main.c:8", "", "main.c:12"]);
}

#[test]
fn a_string_that_names_two_kernels_is_shared() {
    let fixture = Fixture::new(
        r#"
//- a.cl
kernel void step(global int *a) { a[0] = 0; }
//- b.cl
kernel void step(global int *b) { b[0] = 1; }
//- main.py
import pyopencl as cl
def build(path):
    return cl.Kernel(cl.Program(context, open(path).read()).build(), "step")
first, second = build("a.cl"), build("b.cl")
"#,
    );
    let mentions = fixture.linker().mentions("step", |it| fixture.line(it) == "a.cl:1");
    assert_eq!([mentions.names.len(), mentions.shared_names.len()], [0, 1]);
}

#[test]
fn the_programs_kernels_are_completed() {
    let mut fixture = project();
    fixture.edit("main.c", "\"scale\", NULL", "\"\", NULL");
    let (file, offset) = fixture.at("main.c", "\"\", NULL");
    let (range, names) = fixture.linker().completions(&file, offset + 1).unwrap();
    assert_eq!(range, offset + 1..offset + 1);
    assert_eq!(Vec::from_iter(names.iter().map(|it| &*it.name)), ["scale", "sum"]);
}

#[test]
fn each_argument_has_its_parameter_as_a_hint() {
    let fixture = project();
    let hints = |name| {
        let file = fixture.file(name);
        let all = fixture.linker().hints(&file).into_iter();
        Vec::from_iter(
            all.map(|it| format!("{}: {}", it.declaration, &file.text()[it.offset..][..6])),
        )
    };
    assert_eq!(
        hints("main.c"),
        ["global float *values: &buffe", "float factor: &facto", "int count: &count"]
    );
    assert_eq!(hints("other/main.py"), ["global int *numbers: number"]);
}
