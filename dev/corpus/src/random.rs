//! Random kernels whose results are fully defined, so that every device must give the same.
//!
//! A kernel is `k(global const uint *in, global ulong *out)`, for groups of [`GROUP_SIZE`]. `in` has [`INPUTS`]
//! elements, and `out` one for each work-item: a hash of all its variables.

use std::fmt::Write;

use fastrand::Rng;

pub const GROUP_SIZE: u64 = 16;
pub const INPUTS: u64 = 64;

const INTEGERS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];

const PRELUDE: &str = "\
#pragma OPENCL FP_CONTRACT OFF
typedef struct { char c; uint4 v; short row[3]; struct { ulong big; uchar small; } inner; } Mixed;
typedef union { ulong whole; uint halves[2]; uchar8 bytes; } Pun;
constant ushort table[2][4] = { { 3, 1 }, [1] = { 4, [2] = 15, 9 } };
Mixed turned(Mixed m, uint by) { m.v = m.v.wxyz + by; m.row[by % 3] ^= m.c; return m; }
void swap(uint *a, uint *b) { uint old = *a; *a = *b; *b = old; }
int first_set(uint bits) { for (int i = 0; i < 8; i++) if (bits >> i & 1) return i; return -1; }
kernel void k(global const uint *in, global ulong *out) {
local uint shared[16], counter;
uint id = get_global_id(0), own = get_local_id(0), array[4] = { id, in[id % 64] };
Mixed mixed = { id, (uint4)(in[own], 2, (uint2)id), { 7 }, .inner.small = 9 };
Pun pun = { in[own + 1] };
float real = id;
float4 reals = (float4)(0.5f, real, -3, 1e3f);
";

pub fn kernel(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), text: PRELUDE.to_owned(), names: 0 };
    for (index, ty) in INTEGERS.iter().enumerate() {
        _ = writeln!(
            generator.text,
            "{ty} {ty}_ = in[(id + {index}) % 64] * {}u;",
            generator.rng.u32(..)
        );
        _ = writeln!(generator.text, "{ty}4 {ty}4_ = ({ty}4)({ty}_, {index}, id, -1);");
    }
    for _ in 0..6 {
        generator.block(3, false);
        generator.exchange();
    }
    let vectors =
        INTEGERS.iter().flat_map(|ty| ["x", "y", "z", "w"].map(|it| format!("{ty}4_.{it}")));
    let others = "array[0] array[1] array[2] array[3] mixed.c mixed.v.x mixed.v.w mixed.row[1] mixed.inner.big pun.whole \
                  as_uint(real+0.0f) as_uint(reals.y+0.0f) as_uint(reals.w+0.0f)";
    generator.text += "ulong hash = 0;\n";
    for value in INTEGERS
        .map(|it| format!("{it}_"))
        .into_iter()
        .chain(vectors)
        .chain(others.split_whitespace().map(str::to_owned))
    {
        _ = writeln!(generator.text, "hash = hash * 1099511628211ul ^ {value};");
    }
    generator.text + "out[id] = hash;\n}\n"
}

struct Generator {
    rng: Rng,
    text: String,
    /// Counts the labels and loop counters.
    names: u32,
}

impl Generator {
    fn pick<'a>(&mut self, words: &'a str) -> &'a str {
        self.rng.choice(Vec::from_iter(words.split(' '))).unwrap_or_default()
    }

    fn ty(&mut self) -> &'static str {
        INTEGERS[self.rng.usize(..INTEGERS.len())]
    }

    /// The work-items of a group pass values around.
    fn exchange(&mut self) {
        let (value, step, barrier) =
            (self.scalar(2), self.rng.u32(1..16), "barrier(CLK_LOCAL_MEM_FENCE);");
        let atomic = self.pick("add xor max min or");
        _ = writeln!(self.text, "shared[own] = {value};\nif (own == 0) counter = 5;\n{barrier}");
        _ = writeln!(
            self.text,
            "uint_ ^= shared[(own + {step}) % 16];\natomic_{atomic}(&counter, uint_);\n{barrier}\nulong_ += counter;\n{barrier}"
        );
    }

    fn block(&mut self, depth: u32, is_in_loop: bool) {
        self.text += "{\n";
        (0..self.rng.u32(1..4)).for_each(|_| self.statement(depth, is_in_loop));
        self.text += "}\n";
    }

    fn statement(&mut self, depth: u32, is_in_loop: bool) {
        self.names += 1;
        let (name, ty, value, test) =
            (format!("n{}", self.names), self.ty(), self.scalar(3), self.scalar(2));
        let line = match self.rng.u32(..if depth == 0 { 10 } else { 16 }) {
            0 | 1 => format!("{} {} {value};", self.place(), self.pick("= = ^= |= &= >>=")),
            // With a `long` on the right, the operation would be signed and could overflow.
            2 => format!(
                "{} {} (ulong)({value});",
                self.pick("uint_ ulong_ mixed.v.y pun.whole"),
                self.pick("+= -= *= <<=")
            ),
            3 => format!("{ty}4_ = {};", self.vector(ty, 3)),
            4 => format!(
                "{ty}4_.{} = ({}).{};",
                self.pick("xy wy odd hi s30"),
                self.vector(ty, 2),
                self.pick("zz lo even yx")
            ),
            5 => format!("mixed = {test} ? turned(mixed, {value}) : mixed;"),
            6 => format!("swap(&array[(uint)({value}) % 4], array + (uint_++ & 3));"),
            7 => format!(
                "real = clamp(real {} convert_float{}({value}), -1e9f, 1e9f);",
                self.pick("+ - *"),
                self.pick("_rte _rtz _rtp _rtn")
            ),
            8 => format!(
                "reals = {}(clamp(reals.yzwx * 0.37f + real, -1e9f, 1e9f));",
                self.pick("fabs floor rint - trunc")
            ),
            9 if is_in_loop => format!("if ({test}) {};", self.pick("break continue")),
            9 => {
                format!("{}{};", self.pick("uchar_ uint_ short_ pun.halves[1]"), self.pick("++ --"))
            }
            10 | 11 => {
                _ = write!(self.text, "if (({test}) & 1) ");
                self.block(depth - 1, is_in_loop);
                self.text += "else ";
                return self.block(depth - 1, is_in_loop);
            }
            12 => {
                _ = write!(
                    self.text,
                    "for (uint {name} = (uint)({test}) % 4; {name} < 4; {name}++) "
                );
                return self.block(depth - 1, true);
            }
            13 => {
                _ = write!(self.text, "uint {name} = (uint)({test}) % 3;\ndo ");
                self.block(depth - 1, true);
                format!("while ({name}--);")
            }
            14 => {
                _ = writeln!(self.text, "switch (({test}) & 7) {{");
                for label in ["case 1", "default", "case 4: case 0", "case 6"] {
                    _ = write!(self.text, "{label}: ");
                    self.block(depth - 1, is_in_loop);
                    self.text += if self.rng.bool() { "break;\n" } else { "" };
                }
                "}".to_owned()
            }
            _ => {
                _ = write!(
                    self.text,
                    "uint {name} = own % 3;\nif (({test}) & 1) goto skip_{name};\nagain_{name}: "
                );
                self.block(depth - 1, is_in_loop);
                // PoCL 3.1 crashes on a jump into a loop.
                format!("if ({name}--) goto again_{name};\nskip_{name}:;")
            }
        };
        _ = writeln!(self.text, "{line}");
    }

    fn place(&mut self) -> String {
        let (ty, index) = (self.ty(), self.pick("id own 2u uint_ ulong4_.z"));
        match self.rng.u32(..8) {
            0..=2 => format!("{ty}_"),
            3 => format!("{ty}4_.{}", self.pick("x y s2 w hi.x")),
            4 => format!("array[{index} % 4]"),
            5 => format!("mixed.row[{index} % 3]"),
            6 => format!("(&mixed)->{}", self.pick("c v.z inner.big inner.small")),
            _ => format!("pun.{}", self.pick("whole halves[0] bytes.s5")),
        }
    }

    /// An integer of any type. Arithmetic that could overflow is done without a sign.
    fn scalar(&mut self, depth: u32) -> String {
        if depth == 0 {
            let constant = self
                .pick("0 1 7 -1 255 0x80000000 -128 65535u 0x123456789abcdefl 'a' sizeof(Mixed)");
            return if self.rng.u32(..4) == 0 { format!("({constant})") } else { self.place() };
        }
        let (a, b, ty) = (self.scalar(depth - 1), self.scalar(depth - 1), self.ty());
        match self.rng.u32(..14) {
            0 | 1 => {
                format!("(({0}){a} {1} ({0}){b})", self.pick("uint ulong"), self.pick("+ - * <<"))
            }
            2 | 3 => format!("({a} {} {b})", self.pick("& | ^ >> < >= == != && ||")),
            4 => format!("({a} {} ({b} & 63 | 1))", self.pick("/ %")),
            5 => format!("({}{a})", self.pick("~ ! +")),
            6 => format!("(({ty}){a})"),
            7 => format!("({a} ? {b} : {})", self.scalar(depth - 1)),
            8 => format!(
                "{}(({ty}){a}, ({ty}){b})",
                self.pick("min max add_sat sub_sat hadd rhadd mul_hi rotate")
            ),
            9 => format!("{}(({ty}){a})", self.pick("clz popcount")),
            10 => format!(
                "convert_{ty}_sat({})",
                if self.rng.bool() { format!("+{a}") } else { "reals.x".to_owned() }
            ),
            11 => format!("({}).{}", self.vector(ty, depth - 1), self.pick("x y z w")),
            12 => format!("table[{a} & 1][{b} & 3]"),
            _ => format!("(first_set({a}) + (vload3((uint){b} % 21, in).z & 9))"),
        }
    }

    fn vector(&mut self, ty: &str, depth: u32) -> String {
        if depth == 0 {
            return format!("{ty}4_.{}", self.pick("xyzw wzyx xxzy s0312"));
        }
        let (a, b, other) = (self.vector(ty, depth - 1), self.vector(ty, depth - 1), self.ty());
        let unsigned = format!("u{}", ty.trim_start_matches('u'));
        match self.rng.u32(..9) {
            0 => format!(
                "as_{ty}4(as_{unsigned}4({a}) {} as_{unsigned}4({b}))",
                self.pick("+ - * <<")
            ),
            1 => format!("({a} {} {b})", self.pick("& | ^ >>")),
            2 => format!("as_{ty}4({a} {} {b})", self.pick("< >= == && ||")),
            3 => format!(
                "convert_{ty}4{}({})",
                if self.rng.bool() { "_sat" } else { "" },
                self.vector(other, depth - 1)
            ),
            4 => format!("(({ty}4)(({a}).xy, ({ty}){}, ({b}).w))", self.scalar(depth - 1)),
            5 => format!("({a} > {b} ? {a} : ~{b})"),
            6 => format!("{}({a}, {b}, {ty}4_)", self.pick("select bitselect mad_sat mad_hi")),
            7 => format!("shuffle2({a}, {b}, as_{unsigned}4({ty}4_))"),
            _ => format!("({a} ^ ({ty}){})", self.scalar(depth - 1)),
        }
    }
}
