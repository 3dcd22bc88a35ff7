//! Image reads, writes and queries. `$` is the type of a texel's channel.

use super::Feature::*;
use super::*;

#[rustfmt::skip]
const READ: &[Form] = &[
    plain("$4 (read_only image2d_t image, sampler_t sampler, int2|float2 coord)"),
    plain("$4 (read_only|read_write image2d_t|image1d_array_t image, int2 coord)").since(120),
    plain("$4 (read_only image3d_t|image2d_array_t image, sampler_t sampler, int4|float4 coord)"),
    plain("$4 (read_only|read_write image3d_t|image2d_array_t image, int4 coord)").since(120),
    plain("$4 (read_only image1d_t image, sampler_t sampler, int|float coord)"),
    plain("$4 (read_only|read_write image1d_t|image1d_buffer_t image, int coord)"),
    plain("$4 (read_only image1d_array_t image, sampler_t sampler, int2|float2 coord)"),
];

#[rustfmt::skip]
const READ_EXTENDED: &[Form] = &[
    plain("$4 (read_only|read_write image2d_msaa_t image, int2 coord, int sample)"),
    plain("$4 (read_only|read_write image2d_array_msaa_t image, int4 coord, int sample)"),
    mipmap("$4 (read_only|read_write image1d_t image, sampler_t sampler, float coord, float lod)"),
    mipmap("$4 (read_only|read_write image2d_t|image1d_array_t image, sampler_t sampler, float2 coord, float lod)"),
    mipmap("$4 (read_only|read_write image3d_t|image2d_array_t image, sampler_t sampler, float4 coord, float lod)"),
    mipmap("$4 (read_only|read_write image1d_t image, sampler_t sampler, float coord, float dx, float dy)"),
    mipmap("$4 (read_only|read_write image1d_array_t image, sampler_t sampler, float2 coord, float dx, float dy)"),
    mipmap("$4 (read_only|read_write image2d_t image, sampler_t sampler, float2 coord, float2 dx, float2 dy)"),
    mipmap("$4 (read_only|read_write image2d_array_t image, sampler_t sampler, float4 coord, float2 dx, float2 dy)"),
    mipmap("$4 (read_only|read_write image3d_t image, sampler_t sampler, float4 coord, float4 dx, float4 dy)"),
];

#[rustfmt::skip]
const READ_DEPTH: &[Form] = &[
    plain("float (read_only image2d_depth_t image, sampler_t sampler, int2|float2 coord)"),
    plain("float (read_only image2d_array_depth_t image, sampler_t sampler, int4|float4 coord)"),
    plain("float (read_only|read_write image2d_depth_t image, int2 coord)"),
    plain("float (read_only|read_write image2d_array_depth_t image, int4 coord)"),
    plain("float (read_only|read_write image2d_msaa_depth_t image, int2 coord, int sample)"),
    plain("float (read_only|read_write image2d_array_msaa_depth_t image, int4 coord, int sample)"),
    mipmap("float (read_only|read_write image2d_depth_t image, sampler_t sampler, float2 coord, float lod)"),
    mipmap("float (read_only|read_write image2d_array_depth_t image, sampler_t sampler, float4 coord, float lod)"),
    mipmap("float (read_only|read_write image2d_depth_t image, sampler_t sampler, float2 coord, float2 dx, float2 dy)"),
    mipmap("float (read_only|read_write image2d_array_depth_t image, sampler_t sampler, float4 coord, float2 dx, float2 dy)"),
];

#[rustfmt::skip]
const WRITE: &[Form] = &[
    plain("void (write_only|read_write image2d_t|image1d_array_t image, int2 coord, $4 color)"),
    plain("void (write_only|read_write image3d_t|image2d_array_t image, int4 coord, $4 color)"),
    plain("void (write_only|read_write image1d_t|image1d_buffer_t image, int coord, $4 color)"),
];

#[rustfmt::skip]
const WRITE_MIPMAP: &[Form] = &[
    mipmap_write("void (write_only|read_write image2d_t|image1d_array_t image, int2 coord, int lod, $4 color)"),
    mipmap_write("void (write_only|read_write image3d_t|image2d_array_t image, int4 coord, int lod, $4 color)"),
    mipmap_write("void (write_only|read_write image1d_t image, int coord, int lod, $4 color)"),
];

#[rustfmt::skip]
const WRITE_DEPTH: &[Form] = &[
    plain("void (write_only|read_write image2d_depth_t image, int2 coord, float depth)"),
    plain("void (write_only|read_write image2d_array_depth_t image, int4 coord, float depth)"),
    mipmap_write("void (write_only|read_write image2d_depth_t image, int2 coord, int lod, float depth)"),
    mipmap_write("void (write_only|read_write image2d_array_depth_t image, int4 coord, int lod, float depth)"),
];

macro_rules! query {
    ($result:literal, $images:literal) => {
        plain(concat!($result, " (read_only|write_only|read_write ", $images, " image)"))
    };
}

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    row("read_imagef", READ).elements(&["float"]).id(BuiltIn::ReadImage(Float)),
    row("read_imagef", READ_EXTENDED).elements(&["float"]).id(BuiltIn::ReadImage(Float)),
    row("read_imagef", READ_DEPTH).id(BuiltIn::ReadImage(Float)),
    row("read_imagei", READ).elements(&["int"]).id(BuiltIn::ReadImage(Int)),
    row("read_imagei", READ_EXTENDED).elements(&["int"]).id(BuiltIn::ReadImage(Int)),
    row("read_imageui", READ).elements(&["uint"]).id(BuiltIn::ReadImage(UInt)),
    row("read_imageui", READ_EXTENDED).elements(&["uint"]).id(BuiltIn::ReadImage(UInt)),
    row("read_imageh", READ).elements(&["half"]).with(Fp16).id(BuiltIn::ReadImage(Half)),
    row("write_imagef", WRITE).elements(&["float"]).id(BuiltIn::WriteImage(Float)),
    row("write_imagef", WRITE_MIPMAP).elements(&["float"]).id(BuiltIn::WriteImage(Float)),
    row("write_imagef", WRITE_DEPTH).id(BuiltIn::WriteImage(Float)),
    row("write_imagei", WRITE).elements(&["int"]).id(BuiltIn::WriteImage(Int)),
    row("write_imagei", WRITE_MIPMAP).elements(&["int"]).id(BuiltIn::WriteImage(Int)),
    row("write_imageui", WRITE).elements(&["uint"]).id(BuiltIn::WriteImage(UInt)),
    row("write_imageui", WRITE_MIPMAP).elements(&["uint"]).id(BuiltIn::WriteImage(UInt)),
    row("write_imageh", WRITE).elements(&["half"]).with(Fp16).id(BuiltIn::WriteImage(Half)),

    row("get_image_{width,height,channel_data_type,channel_order}", &[
        query!("int", "image2d_t|image2d_array_t|image3d_t"),
        query!("int", "image2d_depth_t|image2d_array_depth_t"),
        query!("int", "image2d_msaa_t|image2d_array_msaa_t|image2d_msaa_depth_t|image2d_array_msaa_depth_t"),
    ]),
    row("get_image_{width,channel_data_type,channel_order}", &[query!("int", "image1d_t|image1d_buffer_t|image1d_array_t")]),
    row("get_image_depth", &[query!("int", "image3d_t")]),
    row("get_image_dim", &[
        query!("int2", "image2d_t|image2d_array_t"),
        query!("int4", "image3d_t"),
        query!("int2", "image2d_depth_t|image2d_array_depth_t"),
        query!("int2", "image2d_msaa_t|image2d_array_msaa_t|image2d_msaa_depth_t|image2d_array_msaa_depth_t"),
    ]),
    row("get_image_array_size", &[
        query!("size_t", "image1d_array_t|image2d_array_t"),
        query!("size_t", "image2d_array_depth_t"),
        query!("size_t", "image2d_array_msaa_t|image2d_array_msaa_depth_t"),
    ]).since(120),
    row("get_image_num_samples", &[
        query!("int", "image2d_msaa_t|image2d_array_msaa_t|image2d_msaa_depth_t|image2d_array_msaa_depth_t"),
    ]).with(MsaaImages),
    row("get_image_num_mip_levels", &[
        query!("int", "image1d_t|image1d_array_t|image2d_t|image2d_array_t|image3d_t"),
        query!("int", "image2d_depth_t|image2d_array_depth_t"),
    ]).since(200).with(Mipmaps),
];

const fn mipmap(text: &'static str) -> Form {
    plain(text).since(200).with(Mipmaps)
}

const fn mipmap_write(text: &'static str) -> Form {
    plain(text).since(200).with(MipmapWrites)
}
