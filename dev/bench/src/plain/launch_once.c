// Launches the kernel `k` of k.cl once: launch_once GLOBAL_X GLOBAL_Y LOCAL_X LOCAL_Y ARGUMENT...
// An argument is a letter and a number: `i` an int, `b` a buffer of that many floats, and `r` or `w` a square image of
// floats to read or to write. Each float holds its index.

#include "device.h"

int main(int count, char **words) {
    cl_device_id device = named_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    static char text[1 << 16];
    const char *source = text;
    if (!fread(text, 1, sizeof text - 1, fopen("k.cl", "r"))) return 1;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, "", NULL, NULL)) return 1;
    cl_kernel kernel = clCreateKernel(program, "k", NULL);

    for (int i = 5; i < count; i++) {
        char kind = words[i][0];
        int number = atoi(words[i] + 1);
        if (kind == 'i') {
            clSetKernelArg(kernel, i - 5, sizeof number, &number);
            continue;
        }
        size_t floats = kind == 'b' ? number : 4 * number * number;
        float *data = malloc(floats * sizeof *data);
        for (size_t n = 0; n < floats; n++) data[n] = n;
        cl_image_format format = {CL_RGBA, CL_FLOAT};
        cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, number, number};
        cl_mem memory = kind == 'b' ? clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, floats * sizeof *data, data, NULL)
                                    : clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, data, NULL);
        clSetKernelArg(kernel, i - 5, sizeof memory, &memory);
    }
    size_t global[2] = {atoi(words[1]), atoi(words[2])}, local[2] = {atoi(words[3]), atoi(words[4])};
    return clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL) || clFinish(queue);
}
