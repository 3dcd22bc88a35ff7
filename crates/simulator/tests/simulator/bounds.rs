use crate::fixture::check;

#[test]
fn every_address_space_has_bounds() {
    check(
        r#"
constant int table[3] = { 1, 2, 3 };
global int lasting[2];
kernel void k(global int *totals, local int *scratch) {
    local int tile[4];
    int own[2] = { 0 }, i = get_global_id(0), l = get_local_id(0), alone = 0;
    totals[i + 1] = 0;        //~ out-of-bounds Work-item 7 writes `totals[8]`, but `totals` has 8 elements.
    tile[l - 1] = 0;          //~ out-of-bounds `tile[-1]`, before the start of `tile`. ×2
    scratch[l + 5] = 0;       //~ out-of-bounds `scratch[8]`
    own[0] = own[l];          //~ out-of-bounds reads `own[2]`
    own[1] = table[l];        //~ out-of-bounds `table[3]`
    own[1] = lasting[l];      //~ out-of-bounds `lasting[2]`
    own[1] = (&alone)[l];     //~ out-of-bounds `(&alone)[1]`, but `alone` has 4 bytes
    totals[(uint)l - 9u] = 0; //~ out-of-bounds may have gone below 0
    totals[1L << 50] = 0;     //~ out-of-bounds far outside `totals`
}"#,
    );
}

#[test]
fn a_member_and_a_row_have_bounds_of_their_own() {
    check(
        r#"
//- a=64
typedef struct { int ids[2]; int after; int tail[1]; } Body;
kernel void k(global Body *a) {
    int l = get_local_id(0), grid[2][2] = { 0 };
    Body b = { 0 }, *p = &b;
    int sum = p->ids[l];  //~ out-of-bounds `p->ids[2]`, but `p->ids` has 2 elements
    sum += a[1].ids[l];   //~ out-of-bounds
    sum += grid[l / 4][l]; //~ out-of-bounds `grid[l / 4][2]`
    sum += grid[0][l] + a->tail[l];
    int *end = &b.ids[2];
    float4 v = 0;
    sum += v[l + 1];      //~ out-of-bounds `v[4]`
}"#,
    );
}

#[test]
fn a_pointer_keeps_its_allocation_through_memory_integers_and_calls() {
    check(
        r#"
void put(int *p, int i) { p[i] = 1; } //~ out-of-bounds `a[8]`
void pass(int *p, int i) { put(p, i); } //^ `put` is called here
kernel void k(global int *a, global int *b) {
    struct { global int *p; } holder = { (global int *)((ulong)a + 4) };
    pass(holder.p, get_global_id(0)); //^ `pass` is called here
}"#,
    );
}

#[test]
fn null_wild_misaligned_and_read_only() {
    check(
        r#"
//- none=null f=12
typedef struct __attribute__((packed)) { char c; int i; } Packed;
kernel void k(global int *none, global const float *f, global const uchar3 *rgb) {
    int i = get_global_id(0);
    int x = none ? *none : 0;
    none[i] = 1;                            //~ invalid-pointer through a null pointer
    x = *(global int *)0x7fff12345678abc0;  //~ invalid-pointer points to no variable
    float4 w = *(global const float4 *)(f + i); //~ misaligned Use `vload4`
    w = vload4(0, f + i);
    x = ((global const Packed *)f)[i].i;
    x = *(global const int *)((global const char *)f + 1); //~ misaligned 1 byte into `f`
    ((global float *)f)[i] = 0;             //~ read-only-write `f` is read-only
    x = rgb[i + 1].x;                       //~ out-of-bounds A `uchar3` takes 4 bytes, not 3.
}"#,
    );
}
