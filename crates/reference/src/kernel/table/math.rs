//! Math, integer, common, geometric and relational functions.

use super::Feature::*;
use super::*;

const GEOMETRIC: &[u8] = &[1, 2, 3, 4];
const SHUFFLED: &[u8] = &[2, 4, 8, 16];

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    row("{,a}{sin,cos,tan}{,h,pi} cbrt ceil erf erfc exp{,2,10,m1} fabs floor lgamma log{,2,10,1p,b} \
         rint round rsqrt sqrt tgamma trunc sign",
        &[generic("gentype (gentype x)", FLOATS, ANY_WIDTH)]),
    row("atan2 atan2pi", &[generic("gentype (gentype y, gentype x)", FLOATS, ANY_WIDTH)]),
    row("copysign fdim fmax fmin fmod hypot nextafter pow powr remainder",
        &[generic("gentype (gentype x, gentype y)", FLOATS, ANY_WIDTH)]),
    row("maxmag minmag", &[generic("gentype (gentype x, gentype y)", FLOATS, ANY_WIDTH)]).since(110),
    row("fmax fmin", &[generic("gentype (gentype x, sgentype y)", FLOATS, VECTORS)]),
    row("fma mad", &[generic("gentype (gentype a, gentype b, gentype c)", FLOATS, ANY_WIDTH)]),
    row("fract modf", &[generic("gentype (gentype x, global|local|private|generic gentype *whole)", FLOATS, ANY_WIDTH)]).id(BuiltIn::Store),
    row("sincos", &[generic("gentype (gentype x, global|local|private|generic gentype *cosine)", FLOATS, ANY_WIDTH)]).id(BuiltIn::Store),
    row("frexp", &[generic("gentype (gentype x, global|local|private|generic intn *exponent)", FLOATS, ANY_WIDTH)]).id(BuiltIn::Store),
    row("lgamma_r", &[generic("gentype (gentype x, global|local|private|generic intn *sign)", FLOATS, ANY_WIDTH)]).id(BuiltIn::Store),
    row("remquo", &[generic("gentype (gentype x, gentype y, global|local|private|generic intn *quotient)", FLOATS, ANY_WIDTH)]).id(BuiltIn::Store),
    row("ilogb", &[generic("intn (gentype x)", FLOATS, ANY_WIDTH)]),
    row("ldexp", &[
        generic("gentype (gentype x, intn k)", FLOATS, ANY_WIDTH),
        generic("gentype (gentype x, int k)", FLOATS, VECTORS),
    ]),
    row("pown rootn", &[generic("gentype (gentype x, intn y)", FLOATS, ANY_WIDTH)]),
    row("nan", &[generic("gentype (ugentype code)", FLOATS, ANY_WIDTH)]),
    row("{half,native}_{cos,exp,exp2,exp10,log,log2,log10,recip,rsqrt,sin,sqrt,tan}",
        &[generic("gentype (gentype x)", &[Float], ANY_WIDTH)]),
    row("{half,native}_{divide,powr}", &[generic("gentype (gentype x, gentype y)", &[Float], ANY_WIDTH)]),

    row("abs", &[generic("ugentype (gentype x)", INTEGERS, ANY_WIDTH)]),
    row("abs_diff", &[generic("ugentype (gentype x, gentype y)", INTEGERS, ANY_WIDTH)]),
    row("add_sat sub_sat hadd rhadd mul_hi", &[generic("gentype (gentype x, gentype y)", INTEGERS, ANY_WIDTH)]),
    row("rotate", &[generic("gentype (gentype x, gentype bits)", INTEGERS, ANY_WIDTH)]),
    row("clz", &[generic("gentype (gentype x)", INTEGERS, ANY_WIDTH)]),
    row("popcount", &[generic("gentype (gentype x)", INTEGERS, ANY_WIDTH)]).since(120),
    row("ctz", &[generic("gentype (gentype x)", INTEGERS, ANY_WIDTH)]).since(200),
    row("mad_hi mad_sat", &[generic("gentype (gentype a, gentype b, gentype c)", INTEGERS, ANY_WIDTH)]),
    row("mad24", &[generic("gentype (gentype x, gentype y, gentype z)", &[Int, UInt], ANY_WIDTH)]).id(BuiltIn::Multiply24),
    row("mul24", &[generic("gentype (gentype x, gentype y)", &[Int, UInt], ANY_WIDTH)]).id(BuiltIn::Multiply24),
    row("upsample", &[
        generic("shortn (charn hi, ucharn lo)", &[], ANY_WIDTH),
        generic("ushortn (ucharn hi, ucharn lo)", &[], ANY_WIDTH),
        generic("intn (shortn hi, ushortn lo)", &[], ANY_WIDTH),
        generic("uintn (ushortn hi, ushortn lo)", &[], ANY_WIDTH),
        generic("longn (intn hi, uintn lo)", &[], ANY_WIDTH),
        generic("ulongn (uintn hi, uintn lo)", &[], ANY_WIDTH),
    ]),
    row("bitfield_insert", &[generic("gentype (gentype base, gentype insert, uint offset, uint count)", INTEGERS, ANY_WIDTH)]).with(ExtendedBitOps),
    row("bitfield_extract_signed", &[generic("igentype (gentype base, uint offset, uint count)", INTEGERS, ANY_WIDTH)]).with(ExtendedBitOps),
    row("bitfield_extract_unsigned", &[generic("ugentype (gentype base, uint offset, uint count)", INTEGERS, ANY_WIDTH)]).with(ExtendedBitOps),
    row("bit_reverse", &[generic("gentype (gentype base)", INTEGERS, ANY_WIDTH)]).with(ExtendedBitOps),

    row("clamp", &[
        generic("gentype (gentype x, gentype low, gentype high)", NUMBERS, ANY_WIDTH),
        generic("gentype (gentype x, sgentype low, sgentype high)", NUMBERS, VECTORS),
    ]),
    row("max min", &[
        generic("gentype (gentype x, gentype y)", NUMBERS, ANY_WIDTH),
        generic("gentype (gentype x, sgentype y)", NUMBERS, VECTORS),
    ]),
    row("degrees", &[generic("gentype (gentype radians)", FLOATS, ANY_WIDTH)]),
    row("radians", &[generic("gentype (gentype degrees)", FLOATS, ANY_WIDTH)]),
    row("mix", &[
        generic("gentype (gentype x, gentype y, gentype a)", FLOATS, ANY_WIDTH),
        generic("gentype (gentype x, gentype y, sgentype a)", FLOATS, VECTORS),
    ]),
    row("step", &[
        generic("gentype (gentype edge, gentype x)", FLOATS, ANY_WIDTH),
        generic("gentype (sgentype edge, gentype x)", FLOATS, VECTORS),
    ]),
    row("smoothstep", &[
        generic("gentype (gentype edge0, gentype edge1, gentype x)", FLOATS, ANY_WIDTH),
        generic("gentype (sgentype edge0, sgentype edge1, gentype x)", FLOATS, VECTORS),
    ]),

    row("cross", &[generic("gentype (gentype a, gentype b)", FLOATS, &[3, 4])]),
    row("dot distance", &[generic("sgentype (gentype a, gentype b)", FLOATS, GEOMETRIC)]),
    row("length", &[generic("sgentype (gentype p)", FLOATS, GEOMETRIC)]),
    row("normalize", &[generic("gentype (gentype p)", FLOATS, GEOMETRIC)]),
    row("fast_distance", &[generic("float (gentype a, gentype b)", &[Float], GEOMETRIC)]),
    row("fast_length", &[generic("float (gentype p)", &[Float], GEOMETRIC)]),
    row("fast_normalize", &[generic("gentype (gentype p)", &[Float], GEOMETRIC)]),
    row("dot", &[
        plain("uint (uchar4 a, uchar4 b)"),
        plain("int (char4 a, char4|uchar4 b)"),
        plain("int (uchar4 a, char4 b)"),
    ]).with(DotProduct),
    row("dot_acc_sat", &[
        plain("uint (uchar4 a, uchar4 b, uint sum)"),
        plain("int (char4 a, char4|uchar4 b, int sum)"),
        plain("int (uchar4 a, char4 b, int sum)"),
    ]).with(DotProduct),
    row("dot_4x8packed_uu_uint", &[plain("uint (uint a, uint b)")]).with(DotProductPacked),
    row("dot_4x8packed_{ss,us,su}_int", &[plain("int (uint a, uint b)")]).with(DotProductPacked),
    row("dot_acc_sat_4x8packed_uu_uint", &[plain("uint (uint a, uint b, uint sum)")]).with(DotProductPacked),
    row("dot_acc_sat_4x8packed_{ss,us,su}_int", &[plain("int (uint a, uint b, int sum)")]).with(DotProductPacked),

    row("is{equal,notequal,greater,greaterequal,less,lessequal,lessgreater,ordered,unordered}", &[
        generic("int (gentype x, gentype y)", FLOATS, SCALAR),
        generic("igentype (gentype x, gentype y)", FLOATS, VECTORS),
    ]),
    row("is{finite,inf,nan,normal} signbit", &[
        generic("int (gentype x)", FLOATS, SCALAR),
        generic("igentype (gentype x)", FLOATS, VECTORS),
    ]),
    row("any all", &[generic("int (gentype x)", &[Char, Short, Int, Long], ANY_WIDTH)]),
    row("bitselect", &[generic("gentype (gentype a, gentype b, gentype mask)", NUMBERS, ANY_WIDTH)]),
    row("select", &[generic("gentype (gentype if_false, gentype if_true, igentype|ugentype condition)", NUMBERS, ANY_WIDTH)]),

    row("shuffle", &[generic("gentype (gentype2|gentype4|gentype8|gentype16 x, ugentype mask)", NUMBERS, SHUFFLED)]).since(110),
    row("shuffle2", &[generic("gentype (gentype# x, gentype# y, ugentype mask)", NUMBERS, SHUFFLED)])
        .widths(&["2", "4", "8", "16"]).since(110),
];
