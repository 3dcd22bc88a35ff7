//! What an edit costs in a host file, small and large, beside clangd.

use std::{fs, path::Path, thread, time::Duration};

use anyhow::Result;
use serde_json::json;

use crate::{
    samples::Samples,
    server::{Program, Server},
};

const ARGUMENTS: usize = 5;
const BETWEEN_KEYS: Duration = Duration::from_millis(100);
const EDITED_LINE: &str = "    // The edited line";

pub fn run(ours: &Path, edits: usize) -> Result<()> {
    println!(
        "| `clSetKernelArg` calls | Edit to its error | 99th | clangd | Ratio | Peak memory |"
    );
    println!("|--:|--:|--:|--:|--:|--:|");
    for kernels in [7, 655] {
        let folder = tempfile::tempdir()?;
        let (path, text) = (folder.path().join("main.c"), host(kernels));
        fs::write(&path, &text)?;
        fs::write(folder.path().join("all.cl"), String::from_iter((0..kernels).map(kernel)))?;
        let line = text.lines().position(|it| it == EDITED_LINE).unwrap_or_default();

        let (mut times, mut memory) = ([Samples::default(), Samples::default()], Vec::new());
        for (program, times) in [Program::Ours(ours), Program::Clangd].into_iter().zip(&mut times) {
            let mut server = Server::start(program, folder.path(), json!({}))?;
            server.open(&path, &text)?;
            for edit in 0..=edits {
                // We report the index, and clangd the name.
                let index = 1000 + edit;
                let call = format!("clSetKernelArg(kernel, {index}, 4, &mistake_{index});");
                server.set_line(&path, line, &call, true)?;
                let end = server.wait_for_error(&index.to_string())?;
                if edit > 0 {
                    times.add(server.last_change, end);
                }
                thread::sleep(BETWEEN_KEYS);
            }
            memory.push(server.memory("VmHWM"));
        }
        let [us, them] = times.each_ref().map(Samples::median);
        println!(
            "| {} | {us:.1} ms | {:.1} ms | {them:.1} ms | {:.1} | {:.0} MB |",
            kernels * ARGUMENTS,
            times[0].percentile(99),
            them / us,
            memory[0]
        );
    }
    Ok(())
}

fn kernel(index: usize) -> String {
    format!(
        "kernel void step{index}(global const float *in, global float *out, int width, int height, float gain) {{
    if (get_global_id(0) < width * height) out[get_global_id(0)] = gain * in[get_global_id(0)];
}}\n"
    )
}

/// One function for each kernel.
fn host(kernels: usize) -> String {
    let function = |index: usize| {
        format!(
            "cl_int step{index}(cl_command_queue queue, cl_mem in, cl_mem out, int width, int height, float gain) {{
    cl_kernel kernel = clCreateKernel(program, \"step{index}\", NULL);
    size_t size = (size_t)width * height;
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &in);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &out);
    clSetKernelArg(kernel, 2, sizeof(int), &width);
    clSetKernelArg(kernel, 3, sizeof(int), &height);
    clSetKernelArg(kernel, 4, sizeof(float), &gain);
{}
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
}}\n",
            if index == kernels / 2 { EDITED_LINE } else { "" }
        )
    };
    format!(
        "#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
const char *read_file(const char *path);
static cl_program program;
void build(cl_context context) {{
    const char *source = read_file(\"all.cl\");
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}}
{}",
        String::from_iter((0..kernels).map(function))
    )
}
