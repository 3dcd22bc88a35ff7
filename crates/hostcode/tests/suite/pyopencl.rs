//! Launches with pyopencl.

use crate::fixture::{SCALE, check};

/// The statements follow a build of [`SCALE`] as `program`, at the top level of a script.
#[track_caller]
fn check_script(statements: &str) {
    check(&format!(
        r#"{SCALE}//- main.py
import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from pathlib import Path

context = cl.create_some_context()
queue = cl.CommandQueue(context)
host = np.random.rand(64).astype(np.float32)
values = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host)
with open(Path(__file__).parent / "scale.cl") as file:
    program = cl.Program(context, file.read()).build()
{statements}
"#
    ));
}

#[test]
fn right_calls() {
    check_script(
        "
program.scale(queue, host.shape, None, values, np.float32(2), np.int32(len(host)))
program.scale(queue, (64,), (16,), values, cl.cltypes.float(2), np.uint32(64), wait_for=[]).wait()
program.scale(queue, (64,), None, cl_array.to_device(queue, host).data, host.dtype.type(2), count())
program.sum(queue, (64,), (16,), values, cl.LocalMemory(64), values)
program.scale(queue, (64,), None, *arguments())
print(program.get_info(cl.program_info.SOURCE), program.all_kernels(), program.binaries, program.kernel_names)
kernel = cl.Kernel(program, 'scale')
kernel.set_args(values, np.float32(2), np.int32(64))
cl.enqueue_nd_range_kernel(queue, kernel, (64,), None)",
    );
}

#[test]
fn wrong_calls() {
    check_script(
        "
two, count = np.float32(2), np.int32(64)
program.scael(queue, (64,), None, values, two, count) #~ host-kernel-name: Did you mean `scale`?
program.scale(queue, (64,), None, values, 2.0, count) #~ host-argument-type: write `numpy.float32(...)`
program.scale(queue, (64,), None, values, two, len(host)) #~ host-argument-type: `numpy.int32(...)`
program.scale(queue, (64,), None, values, two, np.int64(64)) #~ host-argument-size: Pass a `numpy.int32`.
program.scale(queue, (64,), None, values, two) #~ host-argument-count: It takes `values`, `factor`, `count`.
program.scale(queue, (64,), None, values, count, two) #~ host-argument-type: `float factor` #~ host-argument-type: `int count`
program.scale(queue, (64,), None, host, two, count) #~ host-argument-type: `cl.Buffer`
program.scale(queue, (64,), None, cl_array.to_device(queue, host), two, count) #~ host-argument-type: `.data`
program.scale(queue, (64,), (12,), values, two, count) #~ host-local-size
program.scale(queue, (64, 64), None, values, two, count) #~ host-dimensions
program.sum(queue, (64,), (16,), values, values, values) #~ host-argument-type: `cl.LocalMemory`
doubles = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.random.rand(64))
program.scale(queue, (64,), None, doubles, two, count) #~ host-struct-layout: `astype`
kernel = program.scale
kernel.set_arg(3, count) #~ host-argument-index",
    );
}

#[test]
fn declared_types_convert_plain_numbers() {
    check_script(
        "
kernel = program.scale
kernel.set_scalar_arg_dtypes([None, np.float32, np.int32])
kernel(queue, (64,), None, values, 2.0, 64)",
    );
}

#[test]
fn a_kernel_in_a_string_and_a_member() {
    check(
        r#"
//- main.py
import numpy
import pyopencl

SOURCE = """
kernel void fill(global int *out, int value) { out[get_global_id(0)] = value; }
"""

class Filler:
    def __init__(self, context):
        self.program = pyopencl.Program(context, SOURCE).build()
        self.kernel = self.program.fill

    def run(self, queue, out, value):
        self.kernel(queue, (8,), None, out, value)
        self.kernel(queue, (8,), None, out, numpy.float32(value)) #~ host-argument-type
        self.program.fil(queue, (8,), None, out, numpy.int32(value)) #~ host-kernel-name
"#,
    );
}
