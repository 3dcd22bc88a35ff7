// The host program of scan.cl, to try recording with:
//
//     cc scan.c -lOpenCL -o scan
//     opencl-language-server record -- ./scan
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 16, GROUP = 64, ROUNDS = 20 };

static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with status %d\n", what, status);
        exit(1);
    }
}

static cl_program build(cl_context context, const char *path) {
    static char text[1 << 16];
    const char *source = text;
    FILE *file = fopen(path, "r");
    check(!file || !fread(text, 1, sizeof text - 1, file), "Reading the kernels");
    fclose(file);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "The build");
    return program;
}

static void launch(cl_command_queue queue, cl_kernel kernel, size_t global, size_t local) {
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "A launch");
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "Finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "Finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = build(context, "scan.cl");

    static cl_uint numbers[COUNT];
    cl_uint groups = COUNT / GROUP;
    cl_mem values = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof numbers, NULL, NULL);
    cl_mem totals = clCreateBuffer(context, CL_MEM_READ_WRITE, groups * sizeof(cl_uint), NULL, NULL);

    cl_kernel scan_groups = clCreateKernel(program, "scan_groups", NULL);
    clSetKernelArg(scan_groups, 0, sizeof values, &values);
    clSetKernelArg(scan_groups, 1, sizeof totals, &totals);
    clSetKernelArg(scan_groups, 2, GROUP * sizeof(cl_uint), NULL);
    cl_kernel scan_totals = clCreateKernel(program, "scan_totals", NULL);
    clSetKernelArg(scan_totals, 0, sizeof totals, &totals);
    clSetKernelArg(scan_totals, 1, sizeof groups, &groups);
    cl_kernel add_totals = clCreateKernel(program, "add_totals", NULL);
    clSetKernelArg(add_totals, 0, sizeof values, &values);
    clSetKernelArg(add_totals, 1, sizeof totals, &totals);

    for (int round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++)
            numbers[i] = (i + round) % 7;
        check(clEnqueueWriteBuffer(queue, values, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL), "The upload");
        launch(queue, scan_groups, COUNT, GROUP);
        launch(queue, scan_totals, 1, 1);
        launch(queue, add_totals, COUNT, GROUP);
        check(clEnqueueReadBuffer(queue, values, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL), "The download");
    }
    printf("The sum is %u.\n", numbers[COUNT - 1]);
    return 0;
}
