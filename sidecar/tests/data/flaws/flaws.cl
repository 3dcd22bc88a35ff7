// Each kernel does the same amount of work with FLAW as without, but has one flaw.

#ifndef N
#define N 256
#endif

#define X get_global_id(0)
#define Y get_global_id(1)

kernel void copy(global const float *a, global float *b) {
    size_t i = FLAW ? X * N + Y : Y * N + X;
    if (X < N - 3) b[i] = 2 * a[i];
}

kernel void row_sums(global const float *a, global float *b) {
    float sum = 0;
    for (int i = 0; i < 32; i++) sum += a[FLAW ? X * 32 + i : i * get_global_size(0) + X];
    b[X] = sum;
}

typedef struct {
    float position[3], velocity[3], mass, charge;
} Body;

kernel void weigh(global const float *a, global float *b) {
    b[X] = 9.81f * (FLAW ? ((global const Body *)a)[X].mass : a[X]);
}

kernel void gather(global const float *a, global float *b) {
    b[X] = a[FLAW ? (uint)X * 2654435761u % (N * N) : X];
}

kernel void transpose(global const float *a, global float *b) {
    local float tile[32][FLAW ? 32 : 33];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = a[Y * N + X];
    barrier(CLK_LOCAL_MEM_FENCE);
    b[(get_group_id(0) * 32 + y) * N + get_group_id(1) * 32 + x] = tile[x][y];
}

kernel void own_bins(global const float *a, global float *b) {
    local float bins[16 * 256];
#define BIN(i) bins[FLAW ? get_local_id(0) * 16 + (i) : (i) * 256 + get_local_id(0)]
    for (int i = 0; i < 16; i++) BIN(i) = i;
    int first = a[get_group_id(0)] * 16;
    for (int i = 0; i < 32; i++) BIN((first + i) & 15) += 1;
    b[X] = BIN(first & 15);
}

kernel void reduce_in_banks(global const float *a, global float *b) {
    local float part[256];
    int l = get_local_id(0);
    part[l] = a[X];
    for (int step = 1; step < 256; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int count = 128 / step, i = FLAW ? 2 * step * l : l;
        if (l < count) part[i] += part[i + (FLAW ? step : count)];
    }
    if (l == 0) b[get_group_id(0)] = part[0];
}

kernel void reduce_in_warps(global const float *a, global float *b) {
    local float part[256];
    int l = get_local_id(0);
    part[l] = a[X];
    for (int step = 1; step < 256; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int count = 128 / step;
        if (FLAW ? l % (2 * step) == 0 : l < count) part[l] += part[l + (FLAW ? step : count)];
    }
    if (l == 0) b[get_group_id(0)] = part[0];
}

kernel void two_ways(global const float *a, global float *b) {
    float x = a[X];
    if ((FLAW ? X : X / 64) % 2) {
        for (int i = 0; i < 16; i++) x = sin(x) + 1;
    } else {
        for (int i = 0; i < 16; i++) x = cos(x) * 2;
    }
    b[X] = x;
}

kernel void uneven_loop(global const float *a, global float *b) {
    float x = a[X];
    int turns = 2 * ((FLAW ? X : X / 64) % 32);
    for (int i = 0; i < turns; i++) x = sqrt(x + 1);
    b[X] = x;
}

kernel void product(global const float *a, global float *b) {
    size_t row = FLAW ? X : Y, column = FLAW ? Y : X;
    float sum = 0;
    for (int k = 0; k < 32; k++) sum += a[row * N + k] * a[k * N + column];
    b[row * N + column] = sum;
}
