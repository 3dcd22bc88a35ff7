//! The names of types, keywords, attributes, extensions and features.

use std::sync::LazyLock;

use super::needs::{Needs, Version};
use super::types::{AddressSized, Base, Image, Opaque, Scalar};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeName {
    pub name: String,
    pub base: Base,
    pub needs: Needs,
}

/// A one-word type: `float4`, `image2d_t`, `atomic_int`, `size_t`, and C's own such as `int`.
pub fn type_name(name: &str) -> Option<&'static TypeName> {
    // Most identifiers are not types, and this rules them out without a search.
    Base::from_name(name)?;
    type_names().iter().find(|it| it.name == name)
}

pub fn type_names() -> &'static [TypeName] {
    static NAMES: LazyLock<Vec<TypeName>> = LazyLock::new(|| {
        let mut names = vec!["void".to_owned()];
        let scalars = Scalar::ALL
            .map(Scalar::name)
            .into_iter()
            .chain(AddressSized::ALL.map(AddressSized::name));
        for scalar in scalars.clone() {
            names.extend(["", "2", "3", "4", "8", "16"].map(|width| format!("{scalar}{width}")));
        }
        names.extend(scalars.map(|scalar| format!("atomic_{scalar}")));
        names.extend(Image::ALL.iter().map(|it| it.name().to_owned()));
        names.extend(Opaque::ALL.iter().map(|it| it.name().to_owned()));
        let entry = |name: String| {
            let base = Base::from_name(&name)?;
            // A pointer to `half` needs no extension, so its name is always known.
            let needs = if name == "half" { Needs::NOTHING } else { base.needs() };
            Some(TypeName { name, base, needs })
        };
        names.into_iter().filter_map(entry).collect()
    });
    &NAMES
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keyword {
    pub name: &'static str,
    pub kind: KeywordKind,
    pub since: Version,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeywordKind {
    Control,
    /// `struct`, `typedef`, `unsigned` and kin. One-word types are [`TypeName`]s.
    Declaration,
    /// Storage classes and type qualifiers.
    Modifier,
    Kernel,
    AddressSpace,
    Access,
    /// `sizeof` and kin.
    Operator,
    Literal,
}

macro_rules! keywords {
    ($($kind:ident $since:literal: $($name:literal)*;)*) => {
        &[$($(Keyword { name: $name, kind: KeywordKind::$kind, since: $since },)*)*]
    };
}

pub const KEYWORDS: &[Keyword] = keywords! {
    Control 100: "break" "case" "continue" "default" "do" "else" "for" "goto" "if" "return" "switch"
        "while";
    Declaration 100: "enum" "struct" "union" "typedef" "signed" "unsigned";
    Declaration 200: "pipe";
    Modifier 100: "const" "inline" "restrict" "volatile";
    Modifier 120: "extern" "static";
    Kernel 100: "kernel" "__kernel";
    AddressSpace 100: "global" "__global" "local" "__local" "constant" "__constant" "private"
        "__private";
    AddressSpace 200: "generic" "__generic";
    Access 100: "read_only" "__read_only" "write_only" "__write_only";
    Access 200: "read_write" "__read_write";
    Operator 100: "sizeof" "__attribute__";
    Operator 110: "vec_step";
    Literal 100: "true" "false";
};

/// What may stand in `__attribute__((...))`, with its parameters if it has any.
pub const ATTRIBUTES: &[(&str, &str)] = &[
    ("reqd_work_group_size", "(X, Y, Z)"),
    ("work_group_size_hint", "(X, Y, Z)"),
    ("vec_type_hint", "(type)"),
    ("aligned", "(bytes)"),
    ("packed", ""),
    ("endian", "(host|device)"),
    ("nosvm", ""),
    ("opencl_unroll_hint", "(count)"),
    ("intel_reqd_sub_group_size", "(size)"),
    ("overloadable", ""),
    ("always_inline", ""),
    ("noinline", ""),
    ("unused", ""),
    ("ext_vector_type", "(width)"),
];

/// The Khronos extensions that change the kernel language. Each is also a macro.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_ext_float_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_gl_msaa_sharing",
    "cl_khr_mipmap_image",
    "cl_khr_mipmap_image_writes",
    "cl_khr_srgb_image_writes",
    "cl_khr_subgroups",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_rotate",
    "cl_khr_work_group_uniform_arithmetic",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
];

/// The macros by which an OpenCL C 3.0 compiler announces its optional features.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];
