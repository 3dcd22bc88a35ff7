use crate::fixture::check;

#[test]
fn undefined_arithmetic() {
    check(
        r#"
kernel void k(int one) {
    int i = get_global_id(0);
    int x = 7 / i; //~ division-by-zero work-item 0 computes 7 / 0
    uint y = 7u % (uint)i; //~ division-by-zero
    x = INT_MAX - 3 + i; //~ signed-overflow work-item 4 computes 2147483644 + 4
    x = -(INT_MIN + i); //~ signed-overflow ×1
    x = (INT_MIN + i) / -one; //~ signed-overflow ×1
    long z = LONG_MAX * i; //~ signed-overflow `long`
    y = 0xffffffffu * i + (1 << 31 - i) + (char)(127 + i) + ((char2)127 + (char)i).x;
    uchar c = 37.0f * i; //~ conversion-out-of-range converts 259.0 to `uchar`
    c = convert_uchar_sat(37.0f * i) + (uchar)(i * -0.1f);
    x = convert_int(NAN * one); //~ conversion-out-of-range NaN
}"#,
    );
}

#[test]
fn a_nan_of_an_output_is_traced_to_where_it_arose() {
    check(
        r#"
typedef struct { float value; } Box;
float root(float x) { return sqrt(x); } //~ non-finite Work-item 0 makes a NaN here, of -1.0. It is why `out[0]` is not
kernel void k(global float *out, global float *meant, global float *replaced, global Box *boxes) {
    local float tile[4];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = root(i - 1); //^ `root` is called here
    float harmless = fmin(1.0f / i, 1.0f);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[0] * 2 + harmless; //^ `out[0]` is written here
    meant[i] = i ? INFINITY : -INFINITY * harmless;
    replaced[i] = log(0.0f * i);
    replaced[i] = 0;
    Box box = { exp(100.0f * i) }; //~ non-finite an infinity
    boxes[i] = box;
}"#,
    );
}

#[test]
fn a_dimension_that_is_never_asked_for() {
    check(
        r#"
//- global=4x2 local=4x1
kernel void k(global int *a) { //~ unused-dimension 2 work-items along dimension 1
    a[get_global_id(0)] = get_global_size(1);
}"#,
    );
}
