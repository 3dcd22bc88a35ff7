// A prefix sum in three launches: each work-group sums its own part, one work-item sums the
// groups' totals, and each group then adds what came before it. scan.c is the host program.
kernel void scan_groups(global uint *values, global uint *totals, local uint *part) {
    size_t item = get_local_id(0), size = get_local_size(0);
    part[item] = values[get_global_id(0)];
    for (size_t step = 1; step < size; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint earlier = item >= step ? part[item - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        part[item] += earlier;
    }
    values[get_global_id(0)] = part[item];
    if (item == size - 1)
        totals[get_group_id(0)] = part[item];
}

kernel void scan_totals(global uint *totals, uint count) {
    uint before = 0;
    for (uint i = 0; i < count; i++) {
        uint own = totals[i];
        totals[i] = before;
        before += own;
    }
}

kernel void add_totals(global uint *values, global const uint *totals) {
    values[get_global_id(0)] += totals[get_group_id(0)];
}

// The same in one work-item: slow, and plainly right.
kernel void scan_serial(global uint *values, uint count) {
    for (uint i = 1; i < count; i++)
        values[i] += values[i - 1];
}
