//! The names of kernels.

use crate::fixture::{Fixture, SCALE, check, check_c, in_c};

#[test]
fn an_unknown_name_gets_the_nearest_or_the_list() {
    check_c(
        r#"
    clCreateKernel(program, "scale", NULL);
    clCreateKernel(program, "scael", NULL); //~ host-kernel-name: scale.cl has no kernel `scael`. Did you mean `scale`?
    clCreateKernel(program, "transpose", NULL); //~ host-kernel-name: It has `scale`, `sum`.
    clCreateKernel(program, "other", NULL); // opencl-ignore: host-kernel-name
"#,
    );
}

#[test]
fn the_fix_changes_the_name() {
    let fixture = Fixture::new(&in_c(r#"clCreateKernel(program, "Sum", NULL);"#));
    let diagnostic = fixture.diagnostics("main.c").remove(0);
    let edit = &diagnostic.fixes[0].edits[0];
    assert_eq!((edit.span.text(), &*edit.text), ("Sum", "sum"));
    assert_eq!(fixture.line(&diagnostic.notes[0].span), "scale.cl:4");
}

#[test]
fn a_name_is_followed_through_macros_tables_and_helpers() {
    check(&format!(
        r#"{SCALE}//- util.h
#define NAME "scal" //~ host-kernel-name
cl_program build(cl_context context, const char *path);
cl_kernel make(cl_program program, const char *name);
//- util.c
#include <CL/cl.h>
#include "util.h"
cl_program build(cl_context context, const char *path) {{
    FILE *file = fopen(path, "r");
    char *text = malloc(1000);
    fread(text, 1, 1000, file);
    return clCreateProgramWithSource(context, 1, (const char **)&text, NULL, NULL);
}}
cl_kernel make(cl_program program, const char *name) {{ return clCreateKernel(program, name, NULL); }}
//- main.c
#include <CL/cl.h>
#include "util.h"
static const char *names[] = {{
    "scale",
    "summ", //~ host-kernel-name: Did you mean `sum`?
}};
void start(cl_context context) {{
    cl_program program = build(context, "scale.cl");
    make(program, NAME);
    make(program, "sum");
    make(program, "sun"); //~ host-kernel-name
    for (int i = 0; i < 2; i++) make(program, names[i]);
}}
"#
    ));
}

#[test]
fn a_name_that_may_be_made_elsewhere_is_not_reported() {
    check(
        r#"
//- made.cl
#define BLUR(n) kernel void blur##n(global float *v) { v[0] = n; }
BLUR(3)
#ifdef WITH_DOUBLES
kernel void wide(global double *v) { v[0] = 0; }
#endif
//- main.c
#include <CL/cl.h>
void start(cl_context context, cl_program unknown, const char *given, int radius) {
    const char *source = read_file("made.cl");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    char name[32];
    sprintf(name, "blur%d", radius);
    clCreateKernel(program, name, NULL);
    clCreateKernel(program, given, NULL);
    clCreateKernel(program, "blur3", NULL);
    clCreateKernel(program, "wide", NULL);
    clCreateKernel(unknown, "from_a_library", NULL);
#if 0
    clCreateKernel(program, "wdie", NULL);
#endif
}
"#,
    );
}

#[test]
fn a_name_is_looked_for_in_its_own_program() {
    check(&format!(
        r#"{SCALE}//- clear.cl
kernel void clear(global float *values) {{ values[get_global_id(0)] = 0; }}
//- main.cpp
#include <CL/opencl.hpp>
static std::string load(const std::string &path) {{
    std::ifstream file(path);
    return std::string(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
}}
void start(cl::Context &context) {{
    cl::Program first(context, load("scale.cl")), second(context, load("clear.cl"));
    cl::Kernel a(first, "scale"), b(second, "clear");
    cl::Kernel c(second, "scale"); //~ host-kernel-name: clear.cl has no kernel `scale`.
}}
"#
    ));
}

#[test]
fn names_in_rust() {
    check(&format!(
        r#"{SCALE}//- src/opencl3.rs
use opencl3::{{kernel::Kernel, program::Program}};
const SOURCE: &str = include_str!("../scale.cl");
const NAME: &str = "sumn"; //~ host-kernel-name: `sum`
fn start(context: &Context) -> Result<()> {{
    let program = Program::create_and_build_from_source(context, SOURCE, "").expect("builds");
    let good = Kernel::create(&program, "scale")?;
    let bad = Kernel::create(&program, "scalee")?; //~ host-kernel-name: `scale`
    let worse = Kernel::create(&program, NAME)?;
    Ok(())
}}
//- src/ocl.rs
use ocl::{{Kernel, ProQue}};
fn start() -> ocl::Result<()> {{
    let source = r"kernel void add(global float *a) {{ a[0] += 1; }}";
    let queue = ProQue::builder().src(source).dims(64).build()?;
    let good = queue.kernel_builder("add").arg(&buffer).build()?;
    let bad = queue.kernel_builder("ad").arg(&buffer).build()?; //~ host-kernel-name: `add`
    let other = Kernel::builder().program(queue.program()).name("addd").build()?; //~ host-kernel-name: `add`
    Ok(())
}}
"#
    ));
}

#[test]
fn names_in_java() {
    check(&format!(
        r#"{SCALE}//- Jocl.java
import static org.jocl.CL.*;
public class Jocl {{
    private static String source =
        "__kernel void add(__global float *a) {{" +
        "    a[0] += 1;" +
        "}}";
    public static void main(String[] args) {{
        cl_program program = clCreateProgramWithSource(context, 1, new String[] {{ source }}, null, null);
        clBuildProgram(program, 0, null, null, null, null);
        cl_kernel good = clCreateKernel(program, "add", null);
        cl_kernel bad = clCreateKernel(program, "subtract", null); //~ host-kernel-name: It has `add`.
        clEnqueueNDRangeKernel(queue, good, 1, null, new long[] {{ 64 }}, null, 0, null, null);
    }}
}}
//- Lwjgl.java
import org.lwjgl.opencl.CL10;
class Lwjgl {{
    void start(long context) throws Exception {{
        long program = CL10.clCreateProgramWithSource(context, Files.readString(Path.of("scale.cl")), errors);
        long good = CL10.clCreateKernel(program, "scale", errors);
        long bad = CL10.clCreateKernel(program, "scle", errors); //~ host-kernel-name: `scale`
    }}
}}
"#
    ));
}

#[test]
fn files_as_people_save_them_give_the_same() {
    let text = in_c(
        r#"    /* é */ cl_kernel kernel = clCreateKernel(program, "scale", NULL);
    clSetKernelArg(kernel, 3, sizeof(int), &count); //~ host-argument-index
    clCreateKernel(program, "scael", NULL); //~ host-kernel-name"#,
    );
    let ways: [fn(&str) -> Vec<u8>; 4] = [
        |it| it.replace('\n', "\r\n").into(),
        |it| format!("\u{feff}{}", it.trim_end()).into(),
        |it| it.chars().map(|it| it as u8).collect(),
        |it| format!("\u{feff}{it}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    ways.into_iter().for_each(|it| Fixture::saved_as(&text, it).check());
}
