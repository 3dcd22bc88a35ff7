use crate::fixture::check;

#[test]
fn undefined_uses_of_images_and_samplers() {
    check(
        r#"
//- whole=uint
kernel void k(read_only image2d_t real, read_only image2d_t whole, write_only image2d_t out) {
    const sampler_t clamp = CLK_ADDRESS_CLAMP, none = CLK_ADDRESS_NONE, linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP;
    int2 at = (int2)(get_global_id(0), 0);
    read_imagef(real, clamp, at);
    read_imagef(real, linear, convert_float2(at));
    read_imagef(real, none, at); //~ out-of-bounds Work-item 4 reads the pixel `real(4, 0)`, but `real` has 4 × 4 pixels
    read_imagef(real, at - 1); //~ out-of-bounds
    read_imagef(real, linear, at); //~ image-misuse integer coordinates and a linear filter
    read_imageui(whole, linear, (float2)1); //~ image-misuse integers cannot be blended
    read_imagef(real, CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP, at); //~ image-misuse normalized
    read_imagef(real, CLK_ADDRESS_REPEAT, (float2)1); //~ image-misuse repeats
    read_imagei(whole, clamp, at); //~ image-misuse Use `read_imageui`
    write_imageui(out, at.yx % 4 + (int2)(at.x / 4, 0), 0); //~ image-misuse Use `write_imagef`
    write_imagef(out, at + (int2)(4, 3), 0); //~ out-of-bounds writes the pixel
}"#,
    );
}

#[test]
fn pixels_race_and_have_shadows() {
    check(
        r#"
//- global=4 unset=uninitialized
kernel void k(read_write image2d_t both, read_only image2d_t unset, global float *out) {
    int i = get_global_id(0);
    write_imagef(both, (int2)(i, 0), i);
    read_imagef(both, (int2)(3 - i, 0)); //~ data-race `both(3, 0)`
    write_imagef(both, (int2)(i, 1), i);
    barrier(CLK_IMAGE_MEM_FENCE);
    read_imagef(both, (int2)(3 - i, 1));
    out[i] = read_imagef(unset, (int2)i).x; //~ uninitialized `unset(0, 0)`
}"#,
    );
}
