//! Structs and arrays that lie otherwise in the host's memory than in the kernel's.

use crate::fixture::check;

const KERNELS: &str = "
//- k.cl
typedef struct { float3 position; float mass; } Body;
kernel void one(Body body, global float *out) { *out = body.mass; }
kernel void many(global Body *bodies) { bodies[get_global_id(0)].mass = 1; }
kernel void points(global float3 *points) { points[get_global_id(0)] = 0; }
";

#[track_caller]
fn check_body(members: &str, expected: &str) {
    let marker = if expected.is_empty() {
        String::new()
    } else {
        format!(" //~ host-struct-layout: {expected}")
    };
    check(&format!(
        r#"{KERNELS}//- main.c
#include <CL/cl.h>
typedef struct {{ {members} }} Body;
void run(cl_context context, cl_program program, Body body, Body *bodies, int count) {{
    clSetKernelArg(clCreateKernel(program, "one", NULL), 0, sizeof(Body), &body);{marker}
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(Body), bodies, NULL);
    clSetKernelArg(clCreateKernel(program, "many", NULL), 0, sizeof(cl_mem), &buffer);{marker}
}}
"#
    ));
}

#[test]
fn a_struct_in_c() {
    check_body("cl_float3 position; cl_float mass;", "");
    check_body("float position[4]; float mass; float padding[3];", "");
    check_body(
        "float position[3]; float mass;",
        "`mass` starts at byte 12 there, and at byte 16 in the kernel",
    );
    check_body("float position[4]; float mass;", "it takes 20 bytes there, and 32 in the kernel");
    check_body(
        "cl_float3 position; double mass;",
        "`mass` takes 8 bytes there, and 4 in the kernel",
    );
    check_body("Vector position; float mass;", "");
}

#[test]
fn a_bool_differs_and_a_packed_struct_is_not_judged() {
    check(
        r#"
//- k.cl
typedef struct { int is_on; float level; } Lamp;
typedef struct { uchar kind; float size; } Part;
kernel void light(Lamp lamp, Part part, global float *out) { *out = lamp.level + part.size; }
//- main.cpp
#include <CL/opencl.hpp>
struct Lamp { bool is_on; float level; };
#pragma pack(push, 1)
struct Part { cl_uchar kind; float size; };
#pragma pack(pop)
void run(cl::Program &program, Lamp lamp, Part part) {
    cl::Kernel kernel(program, "light");
    kernel.setArg(0, lamp); //~ host-struct-layout: `is_on` takes 1 byte there, and 4 in the kernel
    kernel.setArg(1, part);
}
"#,
    );
}

#[test]
fn numpy_types() {
    check(&format!(
        r#"{KERNELS}//- main.py
import numpy as np
import pyopencl as cl
import pyopencl.cltypes

def run(context, queue):
    program = cl.Program(context, open("k.cl").read()).build()
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    tight = np.dtype([("position", np.float32, 3), ("mass", np.float32)])
    padded = np.dtype([("position", np.float32, 4), ("mass", np.float32), ("pad", np.float32, 3)])
    program.many(queue, (8,), None, cl.Buffer(context, flags, hostbuf=np.zeros(8, dtype=padded)))
    program.many(queue, (8,), None, cl.Buffer(context, flags, hostbuf=np.zeros(8, dtype=tight))) #~ host-struct-layout: `mass` starts at byte 12
    triples = cl.Buffer(context, flags, hostbuf=np.zeros((8, 3), dtype=np.float32))
    program.points(queue, (8,), None, triples) #~ host-struct-layout: `vload3`
    program.points(queue, (8,), None, cl.Buffer(context, flags, hostbuf=np.zeros((8, 4), np.float32)))
    program.points(queue, (8,), None, cl.Buffer(context, flags, hostbuf=np.zeros(8, cl.cltypes.float3)))
"#
    ));
}
