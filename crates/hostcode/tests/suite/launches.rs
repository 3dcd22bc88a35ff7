//! The sizes and dimensions of launches.

use crate::fixture::check;

const KERNELS: &str = "
//- k.cl
kernel void line(global float *v) { v[get_global_id(0)] = 0; }
kernel void plane(global float *v) { v[get_global_id(1) * 64 + get_global_id(0)] = 0; }
__attribute__((reqd_work_group_size(16, 1, 1)))
kernel void fixed(global float *v) { v[get_global_id(0)] = 0; }
";

#[track_caller]
fn check_launch(kernel: &str, dimensions: u32, global: &str, local: &str, expected: &str) {
    let marker = if expected.is_empty() { "" } else { " //~ " };
    check(&format!(
        r#"{KERNELS}//- main.c
#include <CL/cl.h>
#define TILE 16
void run(cl_program program, cl_command_queue queue, cl_mem buffer, size_t given) {{
    cl_kernel kernel = clCreateKernel(program, "{kernel}", NULL);
    const int width = 1000;
    size_t global[] = {{ {global} }}, local[3] = {{ {local} }};
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clEnqueueNDRangeKernel(queue, kernel, {dimensions}, NULL, global, local, 0, NULL, NULL);{marker}{expected}
}}
"#
    ));
}

#[test]
fn the_local_size_divides_the_global_one() {
    check_launch("line", 1, "width", "TILE", "host-local-size: Round the global size up to 1008");
    check_launch("plane", 2, "64, width", "TILE, TILE", "host-local-size: in dimension 1");
    check_launch("line", 1, "(width + TILE - 1) / TILE * TILE", "TILE", "");
    check_launch("line", 1, "given", "TILE", "");
}

#[test]
fn the_local_size_is_the_required_one() {
    check_launch("fixed", 1, "64", "32", "host-local-size: `reqd_work_group_size(16, 1, 1)`");
    check_launch("fixed", 1, "64", "TILE", "");
    check_launch("fixed", 1, "64", "given", "");
}

#[test]
fn the_dimensions_are_those_that_the_kernel_uses() {
    check_launch("plane", 1, "64", "TILE", "host-dimensions: always 0");
    check_launch("line", 2, "64, 64", "TILE, 1", "host-dimensions: all do the same");
    check_launch("line", 2, "64, 1", "TILE, 1", "");
}

#[test]
fn a_size_that_other_code_may_change_is_not_known() {
    check(&format!(
        r#"{KERNELS}//- main.c
#include <CL/cl.h>
size_t count = 1000;
void configure(int argc, char **argv) {{ count = atoi(argv[1]); }}
void run(cl_program program, cl_command_queue queue, cl_mem buffer) {{
    cl_kernel kernel = clCreateKernel(program, "line", NULL);
    size_t global = 1000, local = 64, other = 64;
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &local, 0, NULL, NULL);
    clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof(other), &other, NULL);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &other, 0, NULL, NULL);
    while (global % local) global++;
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);
}}
"#
    ));
}

#[test]
fn ranges_of_opencl_hpp() {
    check(&format!(
        r#"{KERNELS}//- main.cpp
#include <CL/opencl.hpp>
void run(cl::Program &program, cl::CommandQueue &queue, cl::Buffer &buffer) {{
    cl::Kernel kernel(program, "plane");
    kernel.setArg(0, buffer);
    cl::NDRange global(64, 60);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, cl::NullRange);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, cl::NDRange(8, 8)); //~ host-local-size
    cl::Kernel other(program, "plane");
    other.setArg(0, buffer);
    queue.enqueueNDRangeKernel(other, cl::NullRange, cl::NDRange(64)); //~ host-dimensions
    cl::KernelFunctor<cl::Buffer> line(program, "line");
    line(cl::EnqueueArgs(queue, cl::NDRange(100), cl::NDRange(64)), buffer); //~ host-local-size
}}
"#
    ));
}
