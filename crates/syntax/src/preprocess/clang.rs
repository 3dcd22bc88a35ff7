//! Clang's answers to `__has_builtin`, `__has_feature` and `__has_extension`, as far as they are the same on every
//! device. Anything else is taken to be missing, which sends portable code to its fallback.

/// What follows `__builtin_`.
const BUILTINS: &str = "add_overflow addc assume assume_aligned bitreverse8 bitreverse16 bitreverse32 bitreverse64 \
    bswap16 bswap32 bswap64 choose_expr constant_p convertvector debugtrap elementwise_abs elementwise_max \
    elementwise_min expect expect_with_probability isfinite isinf isnan isnormal memcpy memcpy_inline memmove memset \
    mul_overflow nontemporal_load nontemporal_store offsetof prefetch reduce_add reduce_max reduce_min rotateleft8 \
    rotateleft16 rotateleft32 rotateleft64 rotateright8 rotateright16 rotateright32 rotateright64 shufflevector \
    signbit sub_overflow subc trap types_compatible_p unpredictable unreachable";

/// Each also comes with `l` and `ll` after it.
const INTEGER_BUILTINS: &str = "clrsb clz ctz ffs parity popcount";

/// Each also comes with `f` and `l` after it.
const MATH_BUILTINS: &str = "acos asin atan atan2 canonicalize cbrt ceil copysign cos cosh exp exp2 fabs floor fma \
    fmax fmin fmod frexp huge_val hypot inf ldexp log log10 log2 nan nearbyint pow rint round sin sinh sqrt tan tanh \
    trunc";

pub(super) fn has_builtin(name: &str) -> bool {
    let Some(name) = name.strip_prefix("__builtin_") else { return false };
    let is_in = |stems: &str, suffixes: &[&str]| {
        stems
            .split(' ')
            .filter_map(|stem| name.strip_prefix(stem))
            .any(|rest| suffixes.contains(&rest))
    };
    is_in(BUILTINS, &[""])
        || is_in(INTEGER_BUILTINS, &["", "l", "ll"])
        || is_in(MATH_BUILTINS, &["", "f", "l"])
}

pub(super) fn has_feature(name: &str) -> bool {
    matches!(name.trim_matches('_'), "attribute_ext_vector_type" | "attribute_overloadable")
}

pub(super) fn has_extension(name: &str) -> bool {
    has_feature(name)
        || matches!(
            name.trim_matches('_'),
            "c_alignas" | "c_alignof" | "c_generic_selections" | "c_static_assert"
        )
}
