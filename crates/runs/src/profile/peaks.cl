// The kernels that measure a device's peaks. All take the same arguments, and only `fill` writes what is read later.

#define PARAMETERS global float4 *data, int rounds

// Stores under a condition that never holds, so that the work cannot be removed.
#define KEEP(number) if ((number) == -1.2345e30f) data[0].x = 0

kernel void nothing(PARAMETERS) {}

kernel void fill(PARAMETERS) {
    for (int i = 0; i < 16; i++)
        data[i * get_global_size(0) + get_global_id(0)] = (float4)(get_global_id(0) % 977, i, 1, 2);
}

// Each work-item reads 16 vectors. A GPU wants its neighbours beside it.
kernel void read_across(PARAMETERS) {
    size_t first = get_group_id(0) * get_local_size(0) * 16 + get_local_id(0);
    float4 sum = 0;
#pragma unroll
    for (int i = 0; i < 16; i++) sum += data[first + i * get_local_size(0)];
    KEEP(sum.x + sum.y + sum.z + sum.w);
}

// A CPU wants long vectors, from a few streams.
kernel void read_streams(PARAMETERS) {
    global float16 *wide = (global float16 *)data;
    float16 sum = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) sum += wide[i * get_global_size(0) + get_global_id(0)];
    float4 folded = sum.lo.lo + sum.lo.hi + sum.hi.lo + sum.hi.hi;
    KEEP(folded.x + folded.y + folded.z + folded.w);
}

// In each round, a work-item reads 32 words.
kernel void read_local(PARAMETERS) {
    local float words[512];
    for (size_t i = get_local_id(0); i < 512; i += get_local_size(0)) words[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    volatile local float *own = words + get_local_id(0);
    float even = 0, odd = 0;
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < 32; i += 2) even += own[i], odd += own[i + 1];
    }
    KEEP(even + odd);
}

// In each round, a work-item makes 128 multiply-adds of its type, in 8 chains that do not wait for each other.
#define MULTIPLY_ADD(name, Type, Scalar, sum_of_lanes) \
    kernel void name(PARAMETERS) { \
        Type factor = (Type)(data[0].z / 2), chains[8]; \
        for (int i = 0; i < 8; i++) chains[i] = ((global Type *)data)[i] + (Scalar)get_local_id(0); \
        for (int round = 0; round < rounds; round++) { \
            _Pragma("unroll") for (int i = 0; i < 128; i++) chains[i % 8] = chains[i % 8] * factor + factor; \
        } \
        Type all = chains[0] + chains[1] + chains[2] + chains[3] + chains[4] + chains[5] + chains[6] + chains[7]; \
        KEEP(sum_of_lanes); \
    }

#define SUM_OF_4(v) (v.x + v.y + v.z + v.w)

MULTIPLY_ADD(floats_1, float, float, all)
MULTIPLY_ADD(floats_8, float8, float, SUM_OF_4((all.lo + all.hi)))
MULTIPLY_ADD(floats_16, float16, float, SUM_OF_4((all.lo.lo + all.lo.hi + all.hi.lo + all.hi.hi)))

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
MULTIPLY_ADD(doubles_1, double, double, all)
MULTIPLY_ADD(doubles_4, double4, double, SUM_OF_4(all))
MULTIPLY_ADD(doubles_8, double8, double, SUM_OF_4((all.lo + all.hi)))
#endif
