#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 16 };

/* The device that the variable DEVICE names. Without one, the program ends. */
static cl_device_id named_device(void) {
    const char *wanted = getenv("DEVICE");
    cl_platform_id platforms[MOST] = {0};
    clGetPlatformIDs(MOST, platforms, NULL);
    for (int p = 0; wanted && p < MOST && platforms[p]; p++) {
        cl_device_id devices[MOST] = {0};
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, NULL);
        for (int d = 0; d < MOST && devices[d]; d++) {
            char name[1024] = "";
            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
            if (strstr(name, wanted)) return devices[d];
        }
    }
    exit(1);
}
