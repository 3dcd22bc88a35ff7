//! The indices, sizes and types of arguments, in the C API and in opencl.hpp.

use crate::fixture::{Fixture, SCALE, check, check_c, in_c};

const KERNEL: &str = r#"cl_kernel kernel = clCreateKernel(program, "scale", NULL);"#;
const LAUNCH: &str = "clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL);";

#[test]
fn right_arguments_in_any_order_and_spelling() {
    check_c(&format!(
        "{KERNEL}
    cl_int status = clSetKernelArg(kernel, 2, sizeof count, (void *)&count);
    status |= clSetKernelArg(kernel, 1, 4, &factor);
    CHECK(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
    for (int pass = 0; pass < 4; pass++) {{
        {LAUNCH}
        clSetKernelArg(kernel, 0, sizeof(cl_mem), pass % 2 ? &buffer : &other);
    }}
    if (flag) clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    else clSetKernelArg(kernel, 0, sizeof(cl_mem), NULL);
    {LAUNCH}"
    ));
}

#[test]
fn wrong_sizes_and_types() {
    let each = |index: u32, rest: &str, expected: &str| {
        check_c(&format!("{KERNEL}\nclSetKernelArg(kernel, {index}, {rest}); //~ {expected}"));
    };
    each(3, "sizeof(int), &count", "host-argument-index: `scale` has 3 parameters");
    each(2, "sizeof(size_t), &size", "host-argument-size: passes 8 bytes, but `int count` takes 4");
    each(2, "sizeof(size), &size", "host-argument-size: `cl_int`");
    each(1, "sizeof(wide), &wide", "host-argument-size: `cl_float`");
    each(1, "sizeof(int), &count", "host-argument-type: reads its bytes as `float factor`");
    each(1, "sizeof(float), &wide", "host-argument-type");
    each(2, "sizeof(cl_mem), &buffer", "host-argument-type: Pass the value itself");
    each(0, "sizeof(int), &count", "host-argument-type: Pass a buffer");
    each(0, "64 * sizeof(float), &buffer", "host-argument-size: `sizeof(cl_mem)`");
    each(0, "64 * sizeof(float), NULL", "host-argument-type: as for local memory");
}

#[test]
fn local_memory_takes_no_data() {
    check_c(
        r#"
    cl_kernel good = clCreateKernel(program, "sum", NULL), bad = clCreateKernel(program, "sum", NULL);
    clSetKernelArg(good, 1, 64 * sizeof(float), NULL);
    clSetKernelArg(bad, 1, sizeof(cl_mem), &buffer); //~ host-argument-type: Local memory takes a size and no data"#,
    );
}

#[test]
fn the_parameter_is_the_related_information() {
    let fixture =
        Fixture::new(&in_c(&format!("{KERNEL} clSetKernelArg(kernel, 1, sizeof(wide), &wide);")));
    let diagnostic = fixture.diagnostics("main.c").remove(0);
    assert_eq!(
        [diagnostic.span.text(), diagnostic.notes[0].span.text()],
        ["sizeof(wide)", "float factor"]
    );
}

#[test]
fn an_argument_that_is_set_twice_or_never() {
    check_c(&format!(
        "{KERNEL}
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clSetKernelArg(kernel, 1, sizeof(float), &factor);
    {LAUNCH} //~ host-argument-not-set: Argument 2 (`count`) of `scale` is not set
    clSetKernelArg(kernel, 2, sizeof(int), &count);"
    ));
    check_c(&format!(
        r#"cl_kernel kernel = clCreateKernel(program, "sum", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clSetKernelArg(kernel, 1, 256, NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &other); //~ host-argument-set-twice: Argument 2, `total`, is not set here
    {LAUNCH}"#
    ));
}

#[test]
fn an_unknown_call_between_two_may_have_launched_the_kernel() {
    check_c(&format!(
        "{KERNEL} kept = kernel;
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    if (flag) launch_the_kept();
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &other);
    clSetKernelArg(kernel, 1, sizeof(float), &factor);"
    ));
}

#[test]
fn a_size_that_fits_no_kernel_needs_none() {
    check_c(
        "cl_kernel kernel = from_a_library(); float color[4];
    clSetKernelArg(kernel, 0, 64 * sizeof(float), &buffer); //~ host-argument-size: Pass `sizeof(buffer)`.
    clSetKernelArg(kernel, 1, sizeof(cl_mem), (void *)&count); //~ host-argument-size: `count` has 4
    clSetKernelArg(kernel, 2, sizeof(int), &size);
    clSetKernelArg(kernel, 3, sizeof(cl_float4), &color[0]);
    clSetKernelArg(kernel, 4, sizeof(cl_float4), &color);",
    );
}

#[test]
fn all_arguments_must_fit_the_same_one_of_several_kernels() {
    let start = r#"cl_kernel kernel = clCreateKernel(program, flag ? "scale" : "sum", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);"#;
    check_c(&format!("{start}\nclSetKernelArg(kernel, 2, sizeof(cl_mem), &other);"));
    check_c(&format!(
        "{start}
    clSetKernelArg(kernel, 1, sizeof(float), &factor); //~ host-argument-type
    clSetKernelArg(kernel, 2, sizeof(cl_mem), &other); //~ host-argument-type"
    ));
}

#[test]
fn a_helper_sets_one_twice_on_a_kernel_of_another_file() {
    check(&format!(
        r#"{SCALE}//- table.c
#include <CL/cl.h>
cl_kernel kernels[2];
void make(cl_program program) {{ kernels[1] = clCreateKernel(program, "sum", NULL); }}
//- main.cpp
#include <CL/cl.h>
extern "C" cl_kernel kernels[];
void set(cl_kernel kernel, cl_mem values, cl_mem total) {{
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &values);
    clSetKernelArg(kernel, 1, 256, NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &total); //~ host-argument-set-twice
}}
void run(cl_mem a, cl_mem b) {{ set(kernels[1], a, b); }}
"#
    ));
}

#[test]
fn a_running_index_is_counted() {
    let start = format!(
        "{KERNEL} int i = 0;
    clSetKernelArg(kernel, i++, sizeof(cl_mem), &buffer);
    clSetKernelArg(kernel, i++, sizeof(float), &factor);"
    );
    let last = "clSetKernelArg(kernel, i++, sizeof(int), &count);";
    check_c(&format!("{start}\n{last}\n{LAUNCH}"));
    check_c(&format!("{start}\n{LAUNCH} //~ host-argument-not-set: `count`"));
    check_c(&format!("{start}\n{last}\n{last} //~ host-argument-index\n{LAUNCH}"));
    check_c(&format!("{start}\nif (flag) i += flag;\n{last}\n{last}\n{LAUNCH}"));
}

#[test]
fn a_kernel_that_other_code_sees_may_be_set_there() {
    check_c(&format!(
        "{KERNEL}
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    set_the_rest(kernel);
    {LAUNCH}"
    ));
}

#[test]
fn kernels_in_globals_members_macros_and_helpers() {
    check(&format!(
        r#"{SCALE}//- state.h
#include <CL/cl.h>
struct State {{ cl_kernel scale, sum; cl_mem values; size_t count; }};
extern cl_kernel global_kernel;
#define SET(k, i, v) clSetKernelArg(k, i, sizeof(v), &(v))
//- init.c
#include "state.h"
cl_kernel global_kernel;
void init(struct State *state, cl_program program) {{
    state->scale = clCreateKernel(program, "scale", NULL);
    state->sum = clCreateKernel(program, "sum", NULL);
    global_kernel = clCreateKernel(program, "scale", NULL);
}}
//- step.c
#include "state.h"
static void set_float(cl_kernel kernel, int index, float value) {{ clSetKernelArg(kernel, index, sizeof(float), &value); }}
void step(struct State *state) {{
    SET(state->scale, 0, state->values);
    set_float(state->scale, 1, 2.0);
    SET(state->scale, 2, state->count); //~ host-argument-size
    set_float(state->sum, 2, 1); //~ host-argument-type
    clSetKernelArg(global_kernel, 4, sizeof(cl_mem), &state->values); //~ host-argument-index
}}
"#
    ));
}

#[test]
fn opencl_hpp() {
    check(&format!(
        r#"{SCALE}//- filter.hpp
#include <CL/opencl.hpp>
class Filter {{
public:
    explicit Filter(const cl::Program &program) : scale_(program, "scale") {{ sum_ = cl::Kernel(program, "sum"); }}
    void apply(const std::vector<float> &host);
private:
    cl::Kernel scale_, sum_;
    cl::Buffer values_;
}};
//- filter.cpp
#include "filter.hpp"
void Filter::apply(const std::vector<float> &host) {{
    scale_.setArg(0, values_);
    scale_.setArg(1, 0.5); //~ host-argument-size: `double`
    scale_.setArg(2, host.size()); //~ host-argument-size
    sum_.setArg(0, values_);
    sum_.setArg(1, cl::Local(256));
    sum_.setArg(2, values_);
}}
void cast(cl::Program &program, cl::Buffer &values, const std::vector<float> &host, double factor) {{
    cl::Kernel kernel(program, "scale");
    kernel.setArg(0, values);
    kernel.setArg<cl_float>(1, factor);
    kernel.setArg(2, static_cast<cl_int>(host.size()));
}}
void functors(cl::Program &program) {{
    cl::KernelFunctor<cl::Buffer, float, int> good(program, "scale");
    cl::KernelFunctor<cl::Buffer, float> few(program, "scale"); //~ host-argument-count: takes 3 arguments, and this gives 2
    auto wide = cl::KernelFunctor<cl::Buffer, float, size_t>(program, "scale"); //~ host-argument-size
    cl::KernelFunctor<cl::Buffer, cl::LocalSpaceArg, cl::Buffer> sum(program, "sum");
}}
"#
    ));
}

#[test]
fn a_parameter_that_another_build_changes_is_not_checked() {
    check(
        r#"
//- debug.h
#define MORE , global int *trace
//- k.cl
#ifdef WIDE
typedef double real;
#else
typedef float real;
#endif
#ifdef TRACE
#include "debug.h"
#else
#define MORE
#endif
kernel void typed(global real *values, real factor) { values[0] = factor; }
kernel void optional(global float *values
#ifdef TRACE
    , int step
#endif
) { values[0] = 0; }
kernel void extended(global float *values MORE) { values[0] = 0; }
//- main.c
#include <CL/cl.h>
void run(cl_program program, cl_mem buffer, double factor, int step) {
    cl_kernel typed = clCreateKernel(program, "typed", NULL), optional = clCreateKernel(program, "optional", NULL);
    clSetKernelArg(typed, 1, sizeof(double), &factor);
    clSetKernelArg(typed, 2, sizeof(double), &factor); //~ host-argument-index
    clSetKernelArg(optional, 1, sizeof(int), &step);
    clSetKernelArg(clCreateKernel(program, "extended", NULL), 1, sizeof(cl_mem), &buffer);
    clSetKernelArg(clCreateKernel(program, "extended", NULL), 2, sizeof(cl_mem), &buffer); //~ host-argument-index
}
"#,
    );
}

#[test]
fn a_new_parameter_gets_a_fix_that_renumbers_the_calls() {
    let mut fixture = Fixture::new(&in_c(&format!(
        "{KERNEL}
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clSetKernelArg(kernel, 1, sizeof(float), &factor);
    clSetKernelArg(kernel, 2, sizeof(int), &count);
    {LAUNCH}"
    )));
    fixture.check();
    fixture.edit("scale.cl", "float factor", "int stride, float factor");
    let diagnostics = fixture.diagnostics("main.c");
    let [fix] = &diagnostics[0].fixes[..] else { panic!("{diagnostics:#?}") };
    assert_eq!(fix.title, "Renumber the arguments after the new parameter `stride`");
    let edits = Vec::from_iter(fix.edits.iter().map(|it| (it.span.text(), &*it.text)));
    assert_eq!(edits, [("1", "2"), ("2", "3")]);
}
