// A host program for the tests of `record`. Its argument names what it does. It prints a checksum of each output.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SET(kernel, index, value) clSetKernelArg(kernel, index, sizeof(value), &(value))

static cl_device_id device;
static _Thread_local cl_context context;
static _Thread_local cl_command_queue queue;
static _Thread_local cl_program program;
static const char *options = "-I include -D SCALE=3";
/// Small numbers, so that they make sense as any type.
static unsigned char noise[1 << 14];

static char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    char *text = calloc(1, 1 << 22);
    *size = file ? fread(text, 1, 1 << 22, file) : 0;
    return text;
}

static void open_queue(cl_command_queue_properties flags) {
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, flags, NULL);
}

/// A generated line, a prelude and the kernels, as three strings.
static cl_int build(void) {
    size_t size;
    const char *strings[] = {"#define REAL float\n", read_file("common.cl", &size), read_file("kernels.cl", &size)};
    program = clCreateProgramWithSource(context, 3, strings, NULL, NULL);
    return clBuildProgram(program, 1, &device, options, NULL, NULL);
}

static cl_mem buffer(size_t size, cl_mem_flags flags) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR | flags, size, noise, NULL);
}

static cl_mem part(cl_mem whole, size_t start, size_t size) {
    return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){start, size}, NULL);
}

static cl_int launch(cl_kernel kernel, size_t global, size_t local) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, 0, NULL, NULL);
}

static void print(const void *bytes, size_t size) {
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 31 + ((const unsigned char *)bytes)[i];
    printf("%u\n", sum);
    fflush(stdout);
}

static void show(cl_mem memory, size_t size) {
    void *bytes = clEnqueueMapBuffer(queue, memory, CL_TRUE, CL_MAP_READ, 0, size, 0, NULL, NULL, NULL);
    print(bytes, size);
    clEnqueueUnmapMemObject(queue, memory, bytes, 0, NULL, NULL);
    clFinish(queue);
}

static cl_kernel step_up(cl_mem *counts) {
    cl_kernel kernel = clCreateKernel(program, "step_up", NULL);
    *counts = buffer(256, 0);
    SET(kernel, 0, *counts);
    return kernel;
}

static void plain(void) {
    cl_mem counts, out = buffer(256, 0);
    cl_kernel clear = clCreateKernel(program, "clear", NULL), step = step_up(&counts);
    cl_int width = 5, count = 2;
    SET(clear, 0, out), SET(clear, 1, width), SET(clear, 2, count);
    launch(clear, 64, 16);
    for (int i = 0; i < 10; i++)
        launch(step, 64, 0);
    show(out, 256), show(counts, 256);
}

static void values(void) {
    struct { cl_char tag; cl_float3 at; cl_long big; } item = {7, {{1.5f, 2.5f, 0.1f}}, 1L << 60};
    cl_ulong either = 0x1122334455667788;
    cl_uint odd = 0x7fc12345; // A NaN that no number in JSON stands for.
    cl_short3 vector = {{1, 2, -3}};
    cl_mem items = buffer(8 * sizeof item, 0), eithers = buffer(64, 0), absent = NULL;
    cl_mem table = buffer(35, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
    static _Alignas(4096) cl_long host[8];
    cl_mem out = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof host, host, NULL);
    cl_kernel kernel = clCreateKernel(program, "values", NULL);
    SET(kernel, 0, item), SET(kernel, 1, either), SET(kernel, 2, odd), SET(kernel, 3, vector), SET(kernel, 4, items);
    SET(kernel, 5, eithers), SET(kernel, 6, table), SET(kernel, 7, absent), SET(kernel, 9, out);
    clSetKernelArg(kernel, 8, 4, NULL);
    clEnqueueNDRangeKernel(queue, kernel, 1, &(size_t){100}, &(size_t){8}, &(size_t){4}, 0, NULL, NULL);
    show(out, sizeof host);
}

/// The same buffer twice, a buffer and its part, two parts that overlap, and two that do not.
static void aliases(void) {
    cl_mem whole = buffer(8192, 0);
    cl_mem low = part(whole, 1024, 2048), middle = part(whole, 2048, 2048), high = part(whole, 4096, 2048);
    cl_mem pairs[4][2] = {{whole, whole}, {whole, low}, {middle, low}, {low, high}};
    cl_kernel kernel = clCreateKernel(program, "overlap", NULL);
    for (int i = 0; i < 4; i++) {
        SET(kernel, 0, pairs[i][0]), SET(kernel, 1, pairs[i][1]);
        clEnqueueTask(queue, kernel, 0, NULL, NULL);
    }
    show(whole, 8192);
}

static void svm(void) {
    cl_int *numbers = clSVMAlloc(context, CL_MEM_READ_WRITE, 256, 0);
    clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, numbers, 256, 0, NULL, NULL);
    memcpy(numbers, noise, 256);
    clEnqueueSVMUnmap(queue, numbers, 0, NULL, NULL);
    cl_kernel step = clCreateKernel(program, "step_up", NULL), back = clCreateKernel(program, "look_back", NULL);
    clSetKernelArgSVMPointer(step, 0, numbers), clSetKernelArgSVMPointer(back, 0, numbers + 9);
    launch(step, 64, 0), launch(back, 8, 0);
    clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, numbers, 256, 0, NULL, NULL);
    print(numbers, 256);
}

static cl_mem image(cl_channel_order order, cl_channel_type type, cl_image_desc shape) {
    cl_mem_flags flags = shape.buffer ? 0 : CL_MEM_COPY_HOST_PTR;
    return clCreateImage(context, flags, &(cl_image_format){order, type}, &shape, flags ? noise : NULL, NULL);
}

static void images(void) {
    cl_mem all[] = {
        image(CL_R, CL_UNORM_INT16, (cl_image_desc){CL_MEM_OBJECT_IMAGE1D, 8}),
        image(CL_RGBA, CL_UNORM_INT8, (cl_image_desc){CL_MEM_OBJECT_IMAGE1D_BUFFER, 8, .buffer = buffer(32, 0)}),
        image(CL_RGBA, CL_SNORM_INT8, (cl_image_desc){CL_MEM_OBJECT_IMAGE1D_ARRAY, 8, .image_array_size = 4}),
        image(CL_BGRA, CL_UNORM_INT8, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D_ARRAY, 8, 4, .image_array_size = 3}),
        image(CL_RGBA, CL_UNORM_INT8, (cl_image_desc){CL_MEM_OBJECT_IMAGE3D, 5, 6, 7}),
        image(CL_RGBA, CL_FLOAT, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 8, 4}),
    };
    cl_sampler sampler = clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, NULL);
    cl_kernel kernel = clCreateKernel(program, "images", NULL);
    for (int i = 0; i < 6; i++)
        SET(kernel, i < 5 ? i : 6, all[i]);
    SET(kernel, 5, sampler);
    size_t origin[3] = {0}, region[3] = {8, 4, 1};
    clEnqueueNDRangeKernel(queue, kernel, 2, NULL, region, NULL, 0, NULL, NULL);
    cl_float pixels[8 * 4 * 4] = {0};
    clEnqueueReadImage(queue, all[5], CL_TRUE, origin, region, 0, 0, pixels, 0, NULL, NULL);
    print(pixels, sizeof pixels);
}

/// The first launch waits for an event that this thread completes only afterwards.
static void user_event(void) {
    open_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), build();
    cl_mem counts;
    cl_kernel step = step_up(&counts);
    cl_event gate = clCreateUserEvent(context, NULL), first, second;
    clEnqueueNDRangeKernel(queue, step, 1, NULL, &(size_t){64}, NULL, 1, &gate, &first);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clEnqueueNDRangeKernel(queue, step, 1, NULL, &(size_t){64}, NULL, 1, &first, &second);
    clWaitForEvents(1, &second);
    show(counts, 256);
    // Neither may show that the queue profiles.
    cl_command_queue_properties flags;
    cl_ulong end;
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    printf("%d %d\n", (int)flags, clGetEventProfilingInfo(second, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
}

static void *in_own_context(void *unused) {
    open_queue(0), build(), plain();
    return unused;
}

static void threads(void) {
    for (int round = 0; round < 2; round++) {
        pthread_t both[2];
        for (int i = 0; i < 2; i++)
            pthread_create(&both[i], NULL, in_own_context, NULL);
        for (int i = 0; i < 2; i++)
            pthread_join(both[i], NULL);
        options = "-I include -DSCALE=4";
    }
}

static void mistakes(void) {
    cl_mem out = buffer(256, 0);
    cl_long wide = 5;
    cl_int narrow = 5;
    cl_kernel clear = clCreateKernel(program, "clear", NULL);
    clCreateKernel(program, "clean", NULL);
    SET(clear, 0, out), SET(clear, 1, wide), SET(clear, 1, narrow), SET(clear, 3, narrow);
    launch(clear, 64, 16);
    SET(clear, 2, narrow);
    launch(clear, 64, 12);
    clEnqueueReadBuffer(queue, out, CL_TRUE, 8, 256, noise, 0, NULL, NULL);
    launch(clear, 64, 16);
    show(out, 256);
}

static void crash(void) {
    plain();
    cl_mem out = buffer(256, 0);
    cl_ulong far = 1UL << 44;
    cl_kernel kernel = clCreateKernel(program, "crash", NULL);
    SET(kernel, 0, out), SET(kernel, 1, far);
    launch(kernel, 1, 1), clFinish(queue);
}

static void unrepeatable(void) {
    cl_mem out = buffer(8, 0);
    cl_kernel kernel = clCreateKernel(program, "address", NULL);
    SET(kernel, 0, out);
    launch(kernel, 1, 1), clFinish(queue);
}

/// Builds from source only if cache.bin does not exist, and runs from that binary in any case.
static void cached(void) {
    size_t size;
    unsigned char *binary = (unsigned char *)read_file("cache.bin", &size);
    if (size == 0) {
        build();
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
        FILE *file = fopen("cache.bin", "wb");
        fwrite(binary, 1, size, file), fclose(file);
    }
    program = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    plain();
}

/// Generated source, with a header that exists only in memory.
static void linked(void) {
    const char *text = "#include \"amount.h\"\nkernel void step_up(global int *a) { a[get_global_id(0)] += AMOUNT; }";
    char source[256];
    snprintf(source, sizeof source, "constant int unused = %d;\n%s", 1, text);
    const char *strings[] = {source, "#define AMOUNT 7\n"}, *name = "amount.h";
    cl_program object = clCreateProgramWithSource(context, 1, &strings[0], NULL, NULL);
    cl_program header = clCreateProgramWithSource(context, 1, &strings[1], NULL, NULL);
    clCompileProgram(object, 1, &device, "", 1, &header, &name, NULL, NULL);
    program = clLinkProgram(context, 1, &device, "", 1, &object, NULL, NULL, NULL);
    cl_mem counts;
    launch(step_up(&counts), 64, 0);
    show(counts, 256);
}

static void many(void) {
    cl_mem counts;
    cl_kernel step = step_up(&counts);
    for (int i = 0; i < 10000; i++)
        launch(step, 64, 0);
    show(counts, 256);
}

static void forever(void) {
    plain();
    puts("waiting"), fflush(stdout);
    pause();
}

int main(int count, char **words) {
    const struct { const char *name; void (*run)(void); int builds_itself; } all[] = {
        {"plain", plain}, {"values", values}, {"aliases", aliases}, {"svm", svm}, {"images", images},
        {"mistakes", mistakes}, {"crash", crash}, {"unrepeatable", unrepeatable}, {"forever", forever}, {"many", many},
        {"user_event", user_event, 1}, {"threads", threads, 1}, {"cached", cached, 1}, {"linked", linked, 1},
    };
    cl_platform_id platform;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 9;
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (i * i + i / 3) % 61;
    open_queue(0);
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        if (strcmp(words[1], all[i].name) == 0) {
            if (!all[i].builds_itself && build() != CL_SUCCESS)
                return 8;
            all[i].run();
        }
    }
    return count > 2 ? atoi(words[2]) : 0;
}
