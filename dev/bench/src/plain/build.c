/* Prints the milliseconds of COUNT plain clBuildProgram calls: build COUNT FILE OPTIONS. */
#include "device.h"
#include <time.h>

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int count, char **arguments) {
    static char source[1 << 22];
    FILE *file = count == 4 ? fopen(arguments[2], "rb") : NULL;
    cl_device_id device = named_device();
    if (!file || !fread(source, 1, sizeof source - 1, file)) return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    for (int i = 0; i < atoi(arguments[1]); i++) {
        char salt[64];
        snprintf(salt, sizeof salt, "\nconstant int salt = %d;\n", i);
        cl_program program = clCreateProgramWithSource(context, 2, (const char *[]){source, salt}, NULL, NULL);
        double start = milliseconds();
        if (clBuildProgram(program, 1, &device, arguments[3], NULL, NULL)) return 1;
        printf("%f\n", milliseconds() - start);
        clReleaseProgram(program);
    }
    return 0;
}
