// Needs `real` and SCALE from the host program.
typedef struct { char tag; float3 at; long big; } Item;
typedef union { uchar small; ulong large; } Either;

kernel void clear(global real *out, int width, uint count) {
    out[get_global_id(0)] = width * SCALE + count;
}

kernel void step_up(global int *counts) { counts[get_global_id(0)] += 1; }

kernel void values(Item item, Either either, float odd, short3 vector, global Item *items, global Either *eithers,
                   constant int *table, global int *absent, local char *scratch, global long *out) {
    size_t i = get_global_id(0) - get_global_offset(0);
    scratch[get_local_id(0)] = item.tag;
    barrier(CLK_LOCAL_MEM_FENCE);
    items[i].big += item.big + scratch[0];
    eithers[i].large = either.large + i;
    out[i] = as_int(odd) + vector.z + table[i] + (absent == 0) + (long)item.at.y + get_global_id(0);
}

// What it gives depends on how the two overlap.
kernel void overlap(global int *first, global int *second) {
    for (int i = 0; i < 512; i++) {
        first[i] += 1;
        second[i] *= 2;
    }
}

kernel void look_back(global int *middle) { middle[get_global_id(0)] = middle[(long)get_global_id(0) - 9]; }

kernel void images(read_only image1d_t line, read_only image1d_buffer_t linear, read_only image1d_array_t lines,
                   read_only image2d_array_t layers, read_only image3d_t volume, sampler_t sampler,
                   write_only image2d_t out) {
    int x = get_global_id(0), y = get_global_id(1);
    float4 sum = read_imagef(line, x) + read_imagef(linear, x) + read_imagef(lines, (int2)(x, y));
    sum += read_imagef(layers, (int4)(x, y, 2, 0)) + read_imagef(volume, sampler, (float4)(x * 0.3f, y * 0.3f, 0.6f, 0));
    write_imagef(out, (int2)(x, y), sum / 5);
}

kernel void address(global ulong *out) { out[0] = (ulong)out; }

kernel void crash(global int *out, ulong far) { out[far] = 1; }
