// A kernel, and a host that passes it a `size_t` for an `int`.

export const KERNEL = `kernel void blur(global const REAL *input, global REAL *output, int width) {
    int x = get_global_id(0);
    REAL sum = 0;
    for (int offset = -RADIUS; offset <= RADIUS; offset++)
        sum += input[clamp(x + offset, 0, width - 1)];
    output[x] = sum / (2 * RADIUS + 1);
}
`;

export const HOST = `#include <CL/cl.h>

void blur(cl_context context, cl_command_queue queue, cl_mem in, cl_mem out, int radius) {
    const char *source = read_file("blur.cl");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    char options[64];
    sprintf(options, "-DREAL=float -DRADIUS=%d", radius);
    clBuildProgram(program, 0, NULL, options, NULL, NULL);

    size_t width = 1920;
    cl_kernel kernel = clCreateKernel(program, "blur", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &in);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &out);
    clSetKernelArg(kernel, 2, sizeof(width), &width);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &width, NULL, 0, NULL, NULL);
}
`;
