use crate::fixture::check;

#[test]
fn a_barrier_that_some_miss_is_divergent() {
    check(
        r#"
void wait(void) { barrier(CLK_LOCAL_MEM_FENCE); } //~ divergent-barrier
kernel void k() {
    int l = get_local_id(0);
    if (l < 3) //^ Work-item 3 goes another way here
        barrier(CLK_LOCAL_MEM_FENCE); //~ divergent-barrier Only 3 of the 4 work-items of a work-group reach this barrier
    for (int i = 0; i < 4; i++) if (i == l) barrier(CLK_LOCAL_MEM_FENCE); //~ divergent-barrier
    if (l % 2) wait(); else wait();
    barrier(l % 2 + 1); //~ group-function-misuse different fence flags
    if (l) sub_group_reduce_add(1); //~ divergent-barrier `sub_group_reduce_add`
    if (l == 2) return;
    work_group_any(1); //~ divergent-barrier
}"#,
    );
}

#[test]
fn paths_that_join_before_a_barrier_are_not_divergent() {
    check(
        r#"
//- local=8
int find(int l) { for (int i = 0; ; i++) if (i == l) return i; }
kernel void k() {
    int l = get_local_id(0), turns = 0;
    for (int i = 0; i < 3; i++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l & 1) continue;
        switch (l) { case 0: find(l); case 2: break; default: continue; }
    }
    if (l < 9 || find(l)) barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_id() == 1) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
again:
    barrier(CLK_LOCAL_MEM_FENCE);
    if (++turns > 2) return;
    if (l & 1) goto again;
    find(l);
    goto again;
}"#,
    );
}

#[test]
fn collectives_combine_their_team() {
    let run = check(
        r#"
//- global=6 local=6
kernel void k() {
    int l = get_local_id(0), down = sub_group_shuffle_down(l, 1u), has_next = get_sub_group_local_id() + 1 < get_sub_group_size();
    printf("%d %d %d %d %d|%d %d %d %d %d|%d %d %d %x %d\n",
        work_group_reduce_add(l), work_group_scan_exclusive_min(l + 1) == INT_MAX, work_group_broadcast(l * 2, 4),
        work_group_all(l), work_group_scan_inclusive_mul(l + 1),
        sub_group_scan_inclusive_add(l), sub_group_reduce_max(l), has_next ? down : -1, sub_group_shuffle_xor(l, 1u),
        sub_group_clustered_reduce_add(l, 2u),
        l % 2 ? sub_group_non_uniform_reduce_add(l) : 0, l % 4 ? sub_group_elect() : 0, sub_group_broadcast_first(l),
        sub_group_ballot(l != 1).x, sub_group_ballot_exclusive_scan(sub_group_ballot(l != 1)));
}"#,
    );
    expect_test::expect![[r#"
        15 1 8 0 1|0 3 1 1 1|0 0 0 d 0
        15 0 8 0 2|1 3 2 0 1|4 1 0 d 1
        15 0 8 0 6|3 3 3 3 5|0 0 0 d 1
        15 0 8 0 24|6 3 -1 2 5|4 0 0 d 2
        15 0 8 0 120|4 5 5 5 9|0 0 4 3 0
        15 0 8 0 720|9 5 -1 4 9|5 1 4 3 1
    "#]]
    .assert_eq(&run.printed);
}

#[test]
fn a_collective_must_name_a_member() {
    check(
        r#"
kernel void k(global int *a) {
    int l = get_local_id(0);
    work_group_broadcast(l, 4); //~ group-function-misuse not in its group
    sub_group_broadcast(l, l); //~ group-function-misuse different indices
    a[get_global_id(0)] = sub_group_shuffle_up(l, 1u); //~ uninitialized `sub_group_shuffle_up`
}"#,
    );
}

#[test]
fn ids_follow_the_offset_and_a_smaller_last_group() {
    let run = check(
        r#"
//- global=3x2 local=2x2 offset=10x20
kernel void k() {
    printf("%lu,%lu %lu %lu/%lu %lu %lu %lu\n", get_global_id(0), get_global_id(1), get_global_linear_id(), get_local_size(0),
        get_enqueued_local_size(0), get_local_linear_id(), get_num_groups(0), get_global_size(7) + get_local_id(7));
}"#,
    );
    assert_eq!(
        run.printed,
        "10,20 0 2/2 0 2 1\n11,20 1 2/2 1 2 1\n10,21 3 2/2 2 2 1\n11,21 4 2/2 3 2 1\n12,20 2 1/2 0 2 1\n12,21 5 1/2 1 2 1\n"
    );
}

#[test]
fn an_asynchronous_copy_is_in_flight_until_it_is_awaited() {
    let run = check(
        r#"
//- in=16
kernel void k(global const int *in, global int *out) {
    local int tile[4], early[4];
    int l = get_local_id(0), first = 4 * get_group_id(0);
    event_t events[2];
    events[0] = async_work_group_strided_copy(tile, in + first, 2, 2, 0);
    async_work_group_copy(tile + 2, in + 8, 2, events[0]);
    events[1] = async_work_group_copy(early, in, 4, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    int x = early[l]; //~ data-race Call `wait_group_events`
    wait_group_events(2, events);
    tile[l] += 100;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t back = async_work_group_copy(out + first, tile, 4, 0);
    wait_group_events(1, &back);
}"#,
    );
    assert_eq!(run.ints(1), [100, 102, 108, 109, 104, 106, 108, 109]);
}

#[test]
fn an_asynchronous_copy_can_be_misused() {
    check(
        r#"
kernel void k(global const int *in) {
    local int a[4], b[4], c[4], d[4];
    event_t event = async_work_group_copy(a, in, get_local_id(0), 0); //~ group-function-misuse different arguments
    event = async_work_group_copy(b, in, 5, event); //~ out-of-bounds An asynchronous copy writes `b[4]`
    c[get_local_id(0)] = 1;
    event = async_work_group_copy(c, in, 4, event); //~ data-race
    wait_group_events(1, &event);
    wait_group_events(1, &event); //~ async-copy-misuse wait for it once
    event_t unset;
    wait_group_events(1, &unset); //~ uninitialized
    async_work_group_copy(d, in, 4, 0); //~ async-copy-misuse Give its event to `wait_group_events`
}"#,
    );
}

#[test]
fn the_loop_that_does_not_end_is_named() {
    check(
        r#"
kernel void k(global int *a) {
    for (int i = 0; i < 1000; i++) a[get_global_id(0)] = i;
    for (int outer = 0; outer < 2; outer++)
        while (get_global_id(0) == 2) //~ endless-loop work-item 2 was stopped in it
            for (int inner = 0; inner < 1000; inner++) {}
}"#,
    );
    check(
        r#"
//- arrived=zeros
kernel void k(global int *arrived) {
    atomic_inc(arrived);
    while (atomic_add(arrived, 0) < 8) {} //~ endless-loop a later work-group
}"#,
    );
}
