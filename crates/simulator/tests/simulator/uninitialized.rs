use crate::fixture::check;

#[test]
fn a_use_is_told_with_its_origin() {
    check(
        r#"
//- unset=uninitialized
int forgets(int i) { if (i) return 1; } //^ ends without a `return`
kernel void k(global int *a, global int *unset) {
    local int tile[4];
    int i = get_global_id(0), own[2], index, shown;
    int sum; //^ `sum` is declared here
    if (i > 2) sum = 0;
    int more = sum + 1;
    a[i] = more; //~ uninitialized Work-item 0 stores an uninitialised value in `a[0]`. It comes from `sum`, which nothing has set. Give it a value first. ×3
    if (tile[i % 4]) a[i] = 0; //~ uninitialized Local memory does not start as zeros
    own[0] = 1;
    a[i] = own[i & 1]; //~ uninitialized `own[1]`
    a[index] = 1; //~ uninitialized through an uninitialised pointer or index
    printf("%d", shown); //~ uninitialized prints
    atomic_inc(unset + i); //~ uninitialized atomically updates
    a[i] = forgets(i); //~ uninitialized `forgets()`
}"#,
    );
}

#[test]
fn a_variable_is_new_in_each_turn_and_after_a_jump_past_it() {
    check(
        r#"
kernel void k(global int *a) {
    int i = get_global_id(0);
    for (int turn = 0; turn < 2; turn++) {
        int x;
        if (turn == 0) x = 1;
        a[i] = x; //~ uninitialized ×8
    }
    if (i) goto skip;
    int y = 1;
skip:
    a[i] = y; //~ uninitialized ×7
}"#,
    );
}

#[test]
fn copying_padding_and_unused_components_is_no_use() {
    check(
        r#"
//- out=128 vectors=32 words=128
typedef struct { char tag; float3 position; union { char small; long big; } u; } Body;
kernel void k(global Body *out, global float4 *vectors, global int *words) {
    int i = get_global_id(0);
    Body b, copy;
    b.tag = 1, b.position = 2, b.u.small = 3;
    copy = b;
    out[i] = copy;
    for (int n = 0; n < sizeof b / 4; n++) ((global int *)(out + i))[n] = ((int *)&b)[n];
    float4 v, unused;
    v.xyz = 1;
    unused += 1;
    vectors[i] = v;
    words[i] = (v * 2).x + dot(v.xyz, v.xyz);
    vectors[i] = v * 2;
    vectors[i] = v.wzyx;
    vectors[i] = v.wzyx * 2; //~ uninitialized `vectors[0].x`. It comes from `v.w`
    Body half_set;
    half_set.position = 0, half_set.u.big = 0;
    out[i] = half_set; //~ uninitialized `half_set.tag`
}"#,
    );
}

#[test]
fn bits_that_are_masked_away_do_not_count() {
    check(
        r#"
kernel void k(global uint *a) {
    uint i = get_global_id(0), x, y, z, w;
    x = x & 0xffff0000 | 7;
    a[i] = (x & 0xff) + (ushort)x + (x << 16) + y * 0 + (y | ~0u) + select(z, i, 1) + bitselect(z, i, ~0u);
    a[i] = as_uchar4(x).x + (i < 100 ? 1 : w);
    a[i] = x >> 1; //~ uninitialized
}"#,
    );
}

#[test]
fn the_zeros_of_an_output_are_a_note_and_those_of_an_input_are_nothing() {
    check(
        r#"
//- out=blank in=blank later=blank
kernel void k(global int *out, global int *in, global int *later) {
    int i = get_global_id(0);
    out[i] += in[i]; //~ reads-zeros `out[0]`
    later[i] = 1;
    later[i] += 1;
}"#,
    );
}
