//! Built-in macros and enumerators. Where the specification leaves a value or its spelling to the
//! compiler, it is clang's, which nearly every driver is built on.

use super::needs::{Feature, Needs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    pub name: &'static str,
    /// The type as source spells it; empty for a macro with parameters.
    pub ty: &'static str,
    pub definition: Definition,
    pub needs: Needs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Macro {
        parameters: Option<&'static [&'static str]>,
        replacement: &'static str,
    },
    Enumerator(u32),
    /// The device, the build options or the place in the source decide its value, and whether it exists.
    ByCompiler,
}

pub fn constant(name: &str) -> Option<&'static Constant> {
    CONSTANTS.iter().find(|it| it.name == name)
}

const ALWAYS: Needs = Needs::NOTHING;
const FP16: Needs = Needs::NOTHING.with(Feature::Fp16);
const SINCE_2_0: Needs = Needs::since(200);
const SINCE_3_0: Needs = Needs::since(300);

const KERNEL_EXEC: &str =
    "__kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(typen)))";

#[rustfmt::skip]
pub const CONSTANTS: &[Constant] = &[
    define("NULL", "void *", "((void*)0)", ALWAYS),
    define("MAXFLOAT", "float", "0x1.fffffep127f", ALWAYS),
    define("HUGE_VALF", "float", "(__builtin_huge_valf())", ALWAYS),
    define("HUGE_VAL", "double", "(__builtin_huge_val())", ALWAYS),
    define("INFINITY", "float", "(__builtin_inff())", ALWAYS),
    define("NAN", "float", "as_float(INT_MAX)", ALWAYS),
    define("FP_ILOGB0", "int", "INT_MIN", ALWAYS),
    define("FP_ILOGBNAN", "int", "INT_MAX", ALWAYS),
    define("FLT_DIG", "int", "6", ALWAYS),
    define("FLT_MANT_DIG", "int", "24", ALWAYS),
    define("FLT_MAX_10_EXP", "int", "+38", ALWAYS),
    define("FLT_MAX_EXP", "int", "+128", ALWAYS),
    define("FLT_MIN_10_EXP", "int", "-37", ALWAYS),
    define("FLT_MIN_EXP", "int", "-125", ALWAYS),
    define("FLT_RADIX", "int", "2", ALWAYS),
    define("FLT_MAX", "float", "0x1.fffffep127f", ALWAYS),
    define("FLT_MIN", "float", "0x1.0p-126f", ALWAYS),
    define("FLT_EPSILON", "float", "0x1.0p-23f", ALWAYS),
    define("M_E_F", "float", "2.71828182845904523536028747135266250f", ALWAYS),
    define("M_LOG2E_F", "float", "1.44269504088896340735992468100189214f", ALWAYS),
    define("M_LOG10E_F", "float", "0.434294481903251827651128918916605082f", ALWAYS),
    define("M_LN2_F", "float", "0.693147180559945309417232121458176568f", ALWAYS),
    define("M_LN10_F", "float", "2.30258509299404568401799145468436421f", ALWAYS),
    define("M_PI_F", "float", "3.14159265358979323846264338327950288f", ALWAYS),
    define("M_PI_2_F", "float", "1.57079632679489661923132169163975144f", ALWAYS),
    define("M_PI_4_F", "float", "0.785398163397448309615660845819875721f", ALWAYS),
    define("M_1_PI_F", "float", "0.318309886183790671537767526745028724f", ALWAYS),
    define("M_2_PI_F", "float", "0.636619772367581343075535053490057448f", ALWAYS),
    define("M_2_SQRTPI_F", "float", "1.12837916709551257389615890312154517f", ALWAYS),
    define("M_SQRT2_F", "float", "1.41421356237309504880168872420969808f", ALWAYS),
    define("M_SQRT1_2_F", "float", "0.707106781186547524400844362104849039f", ALWAYS),
    define("DBL_DIG", "int", "15", ALWAYS),
    define("DBL_MANT_DIG", "int", "53", ALWAYS),
    define("DBL_MAX_10_EXP", "int", "+308", ALWAYS),
    define("DBL_MAX_EXP", "int", "+1024", ALWAYS),
    define("DBL_MIN_10_EXP", "int", "-307", ALWAYS),
    define("DBL_MIN_EXP", "int", "-1021", ALWAYS),
    define("DBL_RADIX", "int", "2", ALWAYS),
    define("DBL_MAX", "double", "0x1.fffffffffffffp1023", ALWAYS),
    define("DBL_MIN", "double", "0x1.0p-1022", ALWAYS),
    define("DBL_EPSILON", "double", "0x1.0p-52", ALWAYS),
    define("M_E", "double", "0x1.5bf0a8b145769p+1", ALWAYS),
    define("M_LOG2E", "double", "0x1.71547652b82fep+0", ALWAYS),
    define("M_LOG10E", "double", "0x1.bcb7b1526e50ep-2", ALWAYS),
    define("M_LN2", "double", "0x1.62e42fefa39efp-1", ALWAYS),
    define("M_LN10", "double", "0x1.26bb1bbb55516p+1", ALWAYS),
    define("M_PI", "double", "0x1.921fb54442d18p+1", ALWAYS),
    define("M_PI_2", "double", "0x1.921fb54442d18p+0", ALWAYS),
    define("M_PI_4", "double", "0x1.921fb54442d18p-1", ALWAYS),
    define("M_1_PI", "double", "0x1.45f306dc9c883p-2", ALWAYS),
    define("M_2_PI", "double", "0x1.45f306dc9c883p-1", ALWAYS),
    define("M_2_SQRTPI", "double", "0x1.20dd750429b6dp+0", ALWAYS),
    define("M_SQRT2", "double", "0x1.6a09e667f3bcdp+0", ALWAYS),
    define("M_SQRT1_2", "double", "0x1.6a09e667f3bcdp-1", ALWAYS),
    define("HALF_DIG", "int", "3", FP16),
    define("HALF_MANT_DIG", "int", "11", FP16),
    define("HALF_MAX_10_EXP", "int", "+4", FP16),
    define("HALF_MAX_EXP", "int", "+16", FP16),
    define("HALF_MIN_10_EXP", "int", "-4", FP16),
    define("HALF_MIN_EXP", "int", "-13", FP16),
    define("HALF_RADIX", "int", "2", FP16),
    define("HALF_MAX", "half", "((0x1.ffcp15h))", FP16),
    define("HALF_MIN", "half", "((0x1.0p-14h))", FP16),
    define("HALF_EPSILON", "half", "((0x1.0p-10h))", FP16),
    define("M_E_H", "half", "2.71828182845904523536028747135266250h", FP16),
    define("M_LOG2E_H", "half", "1.44269504088896340735992468100189214h", FP16),
    define("M_LOG10E_H", "half", "0.434294481903251827651128918916605082h", FP16),
    define("M_LN2_H", "half", "0.693147180559945309417232121458176568h", FP16),
    define("M_LN10_H", "half", "2.30258509299404568401799145468436421h", FP16),
    define("M_PI_H", "half", "3.14159265358979323846264338327950288h", FP16),
    define("M_PI_2_H", "half", "1.57079632679489661923132169163975144h", FP16),
    define("M_PI_4_H", "half", "0.785398163397448309615660845819875721h", FP16),
    define("M_1_PI_H", "half", "0.318309886183790671537767526745028724h", FP16),
    define("M_2_PI_H", "half", "0.636619772367581343075535053490057448h", FP16),
    define("M_2_SQRTPI_H", "half", "1.12837916709551257389615890312154517h", FP16),
    define("M_SQRT2_H", "half", "1.41421356237309504880168872420969808h", FP16),
    define("M_SQRT1_2_H", "half", "0.707106781186547524400844362104849039h", FP16),
    define("CHAR_BIT", "int", "8", ALWAYS),
    define("SCHAR_MAX", "int", "127", ALWAYS),
    define("SCHAR_MIN", "int", "(-128)", ALWAYS),
    define("UCHAR_MAX", "int", "255", ALWAYS),
    define("CHAR_MAX", "int", "SCHAR_MAX", ALWAYS),
    define("CHAR_MIN", "int", "SCHAR_MIN", ALWAYS),
    define("USHRT_MAX", "int", "65535", ALWAYS),
    define("SHRT_MAX", "int", "32767", ALWAYS),
    define("SHRT_MIN", "int", "(-32768)", ALWAYS),
    define("UINT_MAX", "uint", "0xffffffff", ALWAYS),
    define("INT_MAX", "int", "2147483647", ALWAYS),
    define("INT_MIN", "int", "(-2147483647-1)", ALWAYS),
    define("ULONG_MAX", "ulong", "0xffffffffffffffffUL", ALWAYS),
    define("LONG_MAX", "long", "0x7fffffffffffffffL", ALWAYS),
    define("LONG_MIN", "long", "(-0x7fffffffffffffffL-1)", ALWAYS),
    define("CLK_LOCAL_MEM_FENCE", "int", "0x01", ALWAYS),
    define("CLK_GLOBAL_MEM_FENCE", "int", "0x02", ALWAYS),
    define("CLK_IMAGE_MEM_FENCE", "int", "0x04", SINCE_2_0),
    define("ATOMIC_FLAG_INIT", "int", "0", SINCE_2_0),
    define("CLK_ADDRESS_NONE", "int", "0", ALWAYS),
    define("CLK_ADDRESS_CLAMP_TO_EDGE", "int", "2", ALWAYS),
    define("CLK_ADDRESS_CLAMP", "int", "4", ALWAYS),
    define("CLK_ADDRESS_REPEAT", "int", "6", ALWAYS),
    define("CLK_ADDRESS_MIRRORED_REPEAT", "int", "8", ALWAYS),
    define("CLK_NORMALIZED_COORDS_FALSE", "int", "0", ALWAYS),
    define("CLK_NORMALIZED_COORDS_TRUE", "int", "1", ALWAYS),
    define("CLK_FILTER_NEAREST", "int", "0x10", ALWAYS),
    define("CLK_FILTER_LINEAR", "int", "0x20", ALWAYS),
    define("CLK_SNORM_INT8", "int", "0x10D0", ALWAYS),
    define("CLK_SNORM_INT16", "int", "0x10D1", ALWAYS),
    define("CLK_UNORM_INT8", "int", "0x10D2", ALWAYS),
    define("CLK_UNORM_INT16", "int", "0x10D3", ALWAYS),
    define("CLK_UNORM_SHORT_565", "int", "0x10D4", ALWAYS),
    define("CLK_UNORM_SHORT_555", "int", "0x10D5", ALWAYS),
    define("CLK_UNORM_INT_101010", "int", "0x10D6", ALWAYS),
    define("CLK_SIGNED_INT8", "int", "0x10D7", ALWAYS),
    define("CLK_SIGNED_INT16", "int", "0x10D8", ALWAYS),
    define("CLK_SIGNED_INT32", "int", "0x10D9", ALWAYS),
    define("CLK_UNSIGNED_INT8", "int", "0x10DA", ALWAYS),
    define("CLK_UNSIGNED_INT16", "int", "0x10DB", ALWAYS),
    define("CLK_UNSIGNED_INT32", "int", "0x10DC", ALWAYS),
    define("CLK_HALF_FLOAT", "int", "0x10DD", ALWAYS),
    define("CLK_FLOAT", "int", "0x10DE", ALWAYS),
    define("CLK_UNORM_INT24", "int", "0x10DF", ALWAYS),
    define("CLK_UNORM_INT_101010_2", "int", "0x10E0", SINCE_3_0),
    define("CLK_R", "int", "0x10B0", ALWAYS),
    define("CLK_A", "int", "0x10B1", ALWAYS),
    define("CLK_RG", "int", "0x10B2", ALWAYS),
    define("CLK_RA", "int", "0x10B3", ALWAYS),
    define("CLK_RGB", "int", "0x10B4", ALWAYS),
    define("CLK_RGBA", "int", "0x10B5", ALWAYS),
    define("CLK_BGRA", "int", "0x10B6", ALWAYS),
    define("CLK_ARGB", "int", "0x10B7", ALWAYS),
    define("CLK_INTENSITY", "int", "0x10B8", ALWAYS),
    define("CLK_LUMINANCE", "int", "0x10B9", ALWAYS),
    define("CLK_Rx", "int", "0x10BA", ALWAYS),
    define("CLK_RGx", "int", "0x10BB", ALWAYS),
    define("CLK_RGBx", "int", "0x10BC", ALWAYS),
    define("CLK_DEPTH", "int", "0x10BD", ALWAYS),
    define("CLK_DEPTH_STENCIL", "int", "0x10BE", ALWAYS),
    define("CLK_sRGB", "int", "0x10BF", SINCE_2_0),
    define("CLK_sRGBx", "int", "0x10C0", SINCE_2_0),
    define("CLK_sRGBA", "int", "0x10C1", SINCE_2_0),
    define("CLK_sBGRA", "int", "0x10C2", SINCE_2_0),
    define("CLK_ABGR", "int", "0x10C3", SINCE_2_0),
    define("CLK_NULL_RESERVE_ID", "reserve_id_t", "(__builtin_astype(((void*)(__SIZE_MAX__)), reserve_id_t))", SINCE_2_0),
    define("CL_COMPLETE", "int", "0x0", SINCE_2_0),
    define("CL_RUNNING", "int", "0x1", SINCE_2_0),
    define("CL_SUBMITTED", "int", "0x2", SINCE_2_0),
    define("CL_QUEUED", "int", "0x3", SINCE_2_0),
    define("CLK_SUCCESS", "int", "0", SINCE_2_0),
    define("CLK_ENQUEUE_FAILURE", "int", "-101", SINCE_2_0),
    define("CLK_INVALID_QUEUE", "int", "-102", SINCE_2_0),
    define("CLK_INVALID_NDRANGE", "int", "-160", SINCE_2_0),
    define("CLK_INVALID_EVENT_WAIT_LIST", "int", "-57", SINCE_2_0),
    define("CLK_DEVICE_QUEUE_FULL", "int", "-161", SINCE_2_0),
    define("CLK_INVALID_ARG_SIZE", "int", "-51", SINCE_2_0),
    define("CLK_EVENT_ALLOCATION_FAILURE", "int", "-100", SINCE_2_0),
    define("CLK_OUT_OF_RESOURCES", "int", "-5", SINCE_2_0),
    define("CLK_NULL_QUEUE", "queue_t", "0", SINCE_2_0),
    define("CLK_NULL_EVENT", "clk_event_t", "(__builtin_astype(((__SIZE_MAX__)), clk_event_t))", SINCE_2_0),
    define("CLK_ENQUEUE_FLAGS_NO_WAIT", "int", "0x0", SINCE_2_0),
    define("CLK_ENQUEUE_FLAGS_WAIT_KERNEL", "int", "0x1", SINCE_2_0),
    define("CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP", "int", "0x2", SINCE_2_0),
    define("CLK_PROFILING_COMMAND_EXEC_TIME", "int", "0x1", SINCE_2_0),
    define("CL_VERSION_1_0", "int", "100", ALWAYS),
    define("CL_VERSION_1_1", "int", "110", ALWAYS),
    define("CL_VERSION_1_2", "int", "120", ALWAYS),
    define("CL_VERSION_2_0", "int", "200", ALWAYS),
    define("CL_VERSION_3_0", "int", "300", ALWAYS),
    define("CL_VERSION_3_1", "int", "310", ALWAYS),
    function_like("ATOMIC_VAR_INIT", &["x"], "(x)", SINCE_2_0),
    function_like("kernel_exec", &["X", "typen"], KERNEL_EXEC, ALWAYS),
    function_like("__kernel_exec", &["X", "typen"], KERNEL_EXEC, ALWAYS),
    enumerator("memory_order_relaxed", "memory_order", 0, SINCE_2_0),
    enumerator("memory_order_acquire", "memory_order", 2, SINCE_2_0),
    enumerator("memory_order_release", "memory_order", 3, SINCE_2_0),
    enumerator("memory_order_acq_rel", "memory_order", 4, SINCE_2_0),
    enumerator("memory_order_seq_cst", "memory_order", 5, SINCE_2_0.with(Feature::AtomicOrderSeqCst)),
    enumerator("memory_scope_work_item", "memory_scope", 0, SINCE_2_0),
    enumerator("memory_scope_work_group", "memory_scope", 1, SINCE_2_0),
    enumerator("memory_scope_device", "memory_scope", 2, SINCE_2_0),
    enumerator("memory_scope_all_svm_devices", "memory_scope", 3, SINCE_2_0.with(Feature::AtomicScopeAllDevices)),
    enumerator("memory_scope_all_devices", "memory_scope", 3, SINCE_3_0.with(Feature::AtomicScopeAllDevices)),
    enumerator("memory_scope_sub_group", "memory_scope", 4, SINCE_2_0.with(Feature::Subgroups)),
    by_compiler("__OPENCL_VERSION__", "int"),
    by_compiler("__OPENCL_C_VERSION__", "int"),
    by_compiler("__OPENCL_CPP_VERSION__", "int"),
    by_compiler("__ENDIAN_LITTLE__", "int"),
    by_compiler("__IMAGE_SUPPORT__", "int"),
    by_compiler("__EMBEDDED_PROFILE__", "int"),
    by_compiler("__FAST_RELAXED_MATH__", "int"),
    by_compiler("FP_FAST_FMA", "int"),
    by_compiler("FP_FAST_FMAF", "int"),
    by_compiler("FP_FAST_FMA_HALF", "int"),
    by_compiler("__LINE__", "int"),
    by_compiler("__FILE__", "constant char *"),
    by_compiler("__func__", "constant char *"),
];

type Text = &'static str;

const fn define(name: Text, ty: Text, replacement: Text, needs: Needs) -> Constant {
    Constant { name, ty, definition: Definition::Macro { parameters: None, replacement }, needs }
}

const fn function_like(
    name: Text,
    parameters: &'static [Text],
    replacement: Text,
    needs: Needs,
) -> Constant {
    let definition = Definition::Macro { parameters: Some(parameters), replacement };
    Constant { name, ty: "", definition, needs }
}

const fn enumerator(name: Text, ty: Text, value: u32, needs: Needs) -> Constant {
    Constant { name, ty, definition: Definition::Enumerator(value), needs }
}

const fn by_compiler(name: Text, ty: Text) -> Constant {
    Constant { name, ty, definition: Definition::ByCompiler, needs: ALWAYS }
}
