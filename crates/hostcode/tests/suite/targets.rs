//! Kernels for a device that is not installed.

use crate::fixture::check;

#[track_caller]
fn check_for(target: &str, files: &str) {
    check(&format!(
        "//- opencl.json\n{{ \"configurations\": [{{ \"name\": \"far\", \"target\": \"{target}\" }}] }}\n{files}"
    ));
}

#[test]
fn a_vendor_gives_its_macros_extensions_and_names() {
    check_for(
        "Adreno",
        r#"//- k.cl
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#ifndef cl_qcom_dot_product8
#error "No dot product"
#endif
__attribute__((qcom_reqd_sub_group_size("half")))
kernel void k(global half *h, global int *out, read_only image2d_t image) {
    out[0] = qcom_dot8_acc(out[1], out[2], sub_group_reduce_add(out[3]));
    h[0] = read_imageh(image, (int2)(0)).x;
    out[1] = amd_bfe(1u, 2u, 3u); //~ needs-extension: the target lacks
    double wide = 0; //~ needs-extension: cl_khr_fp64
}
"#,
    );
    check_for("nvidia", "//- k.cl\n#if !__NV_CL_C_VERSION || defined(__APPLE__)\n#error\n#endif\n");
}

#[test]
fn a_vendors_pragma_enables_its_names() {
    check(
        "//- k.cl
#pragma OPENCL EXTENSION cl_amd_media_ops : enable
kernel void k(global uint *out) {
    out[0] = amd_bitalign(1u, 2u, 3u);
    out[1] = bitalign(1u, 2u, 3u); //~ unknown-name
}
",
    );
}
