use crate::fixture::check;

#[test]
fn a_barrier_orders_only_the_memory_of_its_flags() {
    check(
        r#"
kernel void k(global int *a) {
    local int one[4], two[4], three[4];
    int l = get_local_id(0), i = get_global_id(0);
    one[l] = l; //^ Work-item 3 writes it here
    int x = one[3 - l]; //~ data-race work-item 0 reads `one[3]`, which work-item 3 of the same work-group writes. Put `barrier(CLK_LOCAL_MEM_FENCE)`
    two[l] = l;
    barrier(CLK_GLOBAL_MEM_FENCE);
    x = two[3 - l]; //~ data-race The barrier between them lacks `CLK_LOCAL_MEM_FENCE`.
    three[l] = l;
    a[i] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    x = three[3 - l];
    x = a[i ^ 1]; //~ data-race lacks `CLK_GLOBAL_MEM_FENCE`
    three[l] = 0; //~ data-race writes `three[0]`, which work-item 3 of the same work-group reads
}"#,
    );
}

#[test]
fn a_write_races_with_another_reader_even_after_its_own_read() {
    check(
        r#"
//- global=4
kernel void k(global int *a) {
    int x = a[0];
    if (get_global_id(0) == 0) a[0] = x + 1; //~ data-race
    x = a[1];
    if (get_global_id(0) == 3) a[1] = x + 1; //~ data-race
}"#,
    );
}

#[test]
fn bytes_components_and_members_of_one_word_do_not_race() {
    check(
        r#"
kernel void k(global uchar *bytes, global short2 *pairs, global int *words) {
    local uchar shared[4];
    int i = get_global_id(0);
    bytes[i ^ 5] = shared[i % 4] = i;
    if (i % 2) pairs[i / 2].x = i; else pairs[i / 2].y = i;
    if (i == 0) words[0] = i;
    if (i == 1) ((global uchar *)words)[3] = i; //~ data-race
}"#,
    );
}

#[test]
fn equal_values_are_a_race_unless_they_are_equal_whatever_the_data() {
    check(
        r#"
//- in=zeros
int twice(int n) { return 2 * n; }
kernel void k(global const int *in, global int *a, int n) {
    local int group;
    int i = get_global_id(0), chosen = 0;
    if (in[i] == 0) a[0] = 1;
    a[1] = twice(n) + get_global_size(0) + in[0];
    group = get_group_id(0);
    a[2 + get_group_id(0)] = get_group_id(0);
    a[4] = in[i]; //~ data-race same work-group //~ data-race between work-groups
    if (in[i]) chosen = 1;
    a[5] = chosen; //~ data-race //~ data-race
    a[6] = get_group_id(0) / 8; //~ data-race between work-groups
    if (i < 4) a[7] = 1;
    else a[7] = 2; //~ data-race between work-groups
}"#,
    );
}

#[test]
fn no_barrier_helps_between_groups() {
    check(
        r#"
kernel void k(global int *a, global int *b) {
    int i = get_global_id(0);
    a[i] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    b[i] = a[i ^ 1];
    if (i == 7) b[i] = a[0]; //~ data-race between work-groups: work-item 7 reads `a[0]`, which another work-group writes. No barrier helps
}"#,
    );
}

#[test]
fn atomics_race_only_with_plain_accesses_and_across_their_scope() {
    let run = check(
        r#"
//- a=zeros c=zeros
kernel void k(global int *a, global atomic_int *c) {
    local int count;
    int l = get_local_id(0);
    if (l == 0) count = 0;
    atomic_inc(&count); //~ data-race Make both atomic
    atomic_add(a, 2);
    volatile global int *v = a + 1;
    int old;
    do old = *v; while (atomic_cmpxchg(v, old, old + 3) != old);
    atomic_fetch_add_explicit(c, 1, memory_order_relaxed, memory_scope_work_group); //~ data-race between work-groups
}"#,
    );
    assert_eq!(run.ints(0)[..2], [16, 24]);
}

#[test]
fn release_and_acquire_order_what_relaxed_atomics_do_not() {
    let text = |reader: u32, store: &str, load: &str, mark: &str| {
        format!(
            r#"
//- flag=zeros
kernel void k(global atomic_int *flag, global int *data) {{
    int i = get_global_id(0);
    if (i == 0) {{ data[0] = 5; atomic_store_explicit(flag, 1, memory_order_{store}); }}
    if (i == {reader} && atomic_load_explicit(flag, memory_order_{load})) data[1] = data[0]; {mark}
}}"#
        )
    };
    for reader in [1, 5] {
        assert_eq!(check(&text(reader, "release", "acquire", "")).ints(1)[1], 5);
        check(&text(reader, "relaxed", "acquire", "//~ data-race"));
        check(&text(reader, "release", "relaxed", "//~ data-race"));
    }
}

#[test]
fn the_last_group_may_sum_what_the_others_fenced() {
    let text = |fence: &str, mark: &str| {
        format!(
            r#"
//- global=16 done=zeros
kernel void k(global int *done, global int *parts) {{
    local int is_last;
    if (get_local_id(0) == 0) {{
        parts[get_group_id(0)] = 10;
        {fence}
        is_last = atomic_inc(done) == 3;
    }}
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_last && get_local_id(0) == 1) parts[8] = parts[0] + parts[1] + parts[2]; {mark}
}}"#
        )
    };
    assert_eq!(check(&text("mem_fence(CLK_GLOBAL_MEM_FENCE);", "")).ints(1)[8], 30);
    check(&text("mem_fence(CLK_LOCAL_MEM_FENCE);", &"//~ data-race ".repeat(3)));
}

#[test]
fn work_items_take_turns_on_a_lock() {
    let run = check(
        r#"
//- lock=zeros
void take(global int *lock) { while (atomic_cmpxchg(lock, 0, 1)) {} }
kernel void k(global int *lock, global int *sum) {
    take(lock);
    *sum += get_global_id(0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
}"#,
    );
    assert_eq!(run.ints(1)[0], 28);
}

#[test]
fn a_sub_group_barrier_orders_its_sub_group_alone() {
    check(
        r#"
//- local=8
kernel void k() {
    local int a[8], b[8];
    int l = get_local_id(0);
    a[l] = b[l] = l;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    int x = a[l ^ 1];
    x = b[l ^ 4]; //~ data-race
}"#,
    );
}
