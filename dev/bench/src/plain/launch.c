/* Prints the milliseconds of 100 launches of kernel `k`, whose arguments are three buffers of COUNT
 * floats: launch SOURCE COUNT LOCAL. */
#include "device.h"

enum { WARM_UPS = 10, LAUNCHES = 100 };

int main(int count, char **arguments) {
    cl_device_id device = named_device();
    if (count != 4) return 1;
    size_t global = atol(arguments[2]), local = atol(arguments[3]);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, (const char *[]){arguments[1]}, NULL, NULL);
    float *ones = malloc(global * sizeof(float));
    if (!ones || clBuildProgram(program, 1, &device, "", NULL, NULL)) return 1;
    for (size_t i = 0; i < global; i++) ones[i] = 1;

    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    for (int i = 0; i < 3; i++) {
        cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, global * sizeof(float), ones, NULL);
        if (clSetKernelArg(kernel, i, sizeof buffer, &buffer)) return 1;
    }
    for (int i = -WARM_UPS; i < LAUNCHES; i++) {
        cl_event event;
        cl_ulong start, end;
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, &event) ||
            clWaitForEvents(1, &event) ||
            clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) ||
            clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL)) return 1;
        clReleaseEvent(event);
        if (i >= 0) printf("%f\n", (end - start) / 1e6);
    }
    return 0;
}
