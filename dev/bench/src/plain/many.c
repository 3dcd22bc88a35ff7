/* Makes 10,000 short launches, and prints the milliseconds that all but the first took: many WAIT_EVERY. */
#define _POSIX_C_SOURCE 199309L
#include "device.h"
#include <time.h>

enum { LAUNCHES = 10000, COUNT = 1024 };

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int count, char **arguments) {
    cl_device_id device = named_device();
    if (count != 2) return 1;
    const char *source = "kernel void k(global int *a, int n) { a[get_global_id(0)] += n; }";
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL)) return 1;
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, COUNT * sizeof(int), (int[COUNT]){0}, NULL);

    double start = 0;
    for (int i = 0, every = atoi(arguments[1]); i <= LAUNCHES; i++) {
        if (clSetKernelArg(kernel, 0, sizeof buffer, &buffer) || clSetKernelArg(kernel, 1, sizeof i, &i) ||
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL) ||
            (i % every == 0 && clFinish(queue))) return 1;
        if (i == 0) start = milliseconds();
    }
    printf("%f\n", milliseconds() - start);
    return 0;
}
