//! The maths, common and relational functions of reals.

use std::f64::consts::PI;

use base::Scalar;

use super::{
    Function,
    number::{Bits, from_real, next_real, of_reals, real, to_real},
    operator, total,
};

/// `truth` is what a relational function gives if it holds.
pub(crate) fn by_name(name: &str, scalar: Scalar, truth: u64) -> Option<Function> {
    let name = match name.split_once('_') {
        Some(("half" | "native", exact)) => exact,
        _ => name,
    };
    let sign = Bits::of(scalar).top();
    let with_integer = |function: fn(f64, i32) -> f64| {
        total(move |[x, n]| from_real(scalar, function(to_real(scalar, x), n as i32)))
    };
    Some(match name {
        "fabs" => total(move |[x]| x & !sign),
        "copysign" => total(move |[x, y]| x & !sign | y & sign),
        "sqrt" => real(scalar, |[x]| x.sqrt()),
        "rsqrt" => real(scalar, |[x]| 1.0 / x.sqrt()),
        "recip" => real(scalar, |[x]| 1.0 / x),
        "divide" => real(scalar, |[x, y]| x / y),
        "fmin" | "min" => operator::min(scalar),
        "fmax" | "max" => operator::max(scalar),
        "clamp" => real(scalar, |[x, low, high]| fmin(fmax(x, low), high)),
        "mad" => operator::multiply_add(scalar),
        "fma" if scalar == Scalar::Float => {
            real(scalar, |[a, b, c]| libm::fmaf(a as f32, b as f32, c as f32).into())
        }
        "fma" => real(scalar, |[a, b, c]| libm::fma(a, b, c)),
        "mix" => real(scalar, |[x, y, a]| x + (y - x) * a),
        "smoothstep" => real(scalar, |[low, high, x]| {
            let t = fmin(fmax((x - low) / (high - low), 0.0), 1.0);
            t * t * (3.0 - 2.0 * t)
        }),
        "nextafter" => {
            total(move |[x, y]| match to_real(scalar, x).partial_cmp(&to_real(scalar, y)) {
                None => from_real(scalar, f64::NAN),
                Some(order) if order.is_eq() => y,
                Some(order) => next_real(scalar, x, order.is_lt()),
            })
        }
        "fract" => {
            let below_one = to_real(scalar, next_real(scalar, from_real(scalar, 1.0), false));
            real(scalar, move |[x]| match x {
                _ if x == 0.0 || x.is_nan() => x,
                _ if x.is_infinite() => 0f64.copysign(x),
                _ => fmin(x - x.floor(), below_one),
            })
        }
        "nan" => total(move |[code]| from_real(scalar, f64::NAN) | code & !sign),
        "ilogb" => of_reals(scalar, |_, [x]| {
            i64::from(if x.is_nan() { i32::MAX } else { libm::ilogb(x) }) as u64
        }),
        "ldexp" => with_integer(libm::scalbn),
        "pown" => with_integer(|x, n| libm::pow(x, n.into())),
        "rootn" => with_integer(rootn),
        "signbit" => total(move |[x]| if x & sign != 0 { truth } else { 0 }),
        _ => {
            let told = move |holds: bool| if holds { truth } else { 0 };
            let smallest =
                to_real(scalar, 1 << [10, 23, 52][scalar as usize - Scalar::Half as usize]);
            match (unary(name), binary(name), relation(name), name) {
                (Some(function), ..) => real(scalar, move |[x]| function(x)),
                (_, Some(function), ..) => real(scalar, move |[x, y]| function(x, y)),
                (_, _, Some(holds), _) => of_reals(scalar, move |_, [x, y]| told(holds(x, y))),
                (.., "isfinite") => of_reals(scalar, move |_, [x]| told(x.is_finite())),
                (.., "isinf") => of_reals(scalar, move |_, [x]| told(x.is_infinite())),
                (.., "isnan") => of_reals(scalar, move |_, [x]| told(x.is_nan())),
                (.., "isnormal") => {
                    of_reals(scalar, move |_, [x]| told(x.is_finite() && x.abs() >= smallest))
                }
                _ => return None,
            }
        }
    })
}

/// What a function such as `sincos` stores through its pointer.
pub(crate) fn second_result(name: &str, scalar: Scalar) -> Option<Function> {
    let int = |value: i32| i64::from(value) as u64;
    Some(match name {
        "fract" => real(scalar, |[x]| x.floor()),
        "modf" => real(scalar, |[x]| x.trunc()),
        "sincos" => real(scalar, |[x]| libm::cos(x)),
        "frexp" => of_reals(scalar, move |_, [x]| int(libm::frexp(x).1)),
        "lgamma_r" => of_reals(scalar, move |_, [x]| {
            int(if x <= 0.0 && x == x.trunc() { 0 } else { libm::lgamma_r(x).1 })
        }),
        "remquo" => of_reals(scalar, move |_, [x, y]| int(libm::remquo(x, y).1 % 128)),
        _ => return None,
    })
}

fn unary(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "sin" | "sincos" => libm::sin,
        "cos" => libm::cos,
        "tan" => libm::tan,
        "sinh" => libm::sinh,
        "cosh" => libm::cosh,
        "tanh" => libm::tanh,
        "asin" => libm::asin,
        "acos" => libm::acos,
        "atan" => libm::atan,
        "asinh" => libm::asinh,
        "acosh" => libm::acosh,
        "atanh" => libm::atanh,
        "sinpi" => sinpi,
        "cospi" => cospi,
        "tanpi" => |x| sinpi(x) / cospi(x),
        "asinpi" => |x| libm::asin(x) / PI,
        "acospi" => |x| libm::acos(x) / PI,
        "atanpi" => |x| libm::atan(x) / PI,
        "cbrt" => libm::cbrt,
        "erf" => libm::erf,
        "erfc" => libm::erfc,
        "exp" => libm::exp,
        "exp2" => libm::exp2,
        "exp10" => |x| libm::pow(10.0, x),
        "expm1" => libm::expm1,
        "log" => libm::log,
        "log2" => libm::log2,
        "log10" => libm::log10,
        "log1p" => libm::log1p,
        "logb" => {
            |x| if x == 0.0 || !x.is_finite() { libm::log(x.abs()) } else { libm::ilogb(x).into() }
        }
        "lgamma" | "lgamma_r" => libm::lgamma,
        "tgamma" => libm::tgamma,
        "ceil" => f64::ceil,
        "floor" => f64::floor,
        "trunc" => f64::trunc,
        "round" => f64::round,
        "rint" => f64::round_ties_even,
        "modf" => |x| libm::modf(x).0,
        "frexp" => |x| libm::frexp(x).0,
        "sign" => |x| {
            if x.is_nan() {
                0.0
            } else if x == 0.0 {
                x
            } else {
                x.signum()
            }
        },
        "degrees" => f64::to_degrees,
        "radians" => f64::to_radians,
        _ => return None,
    })
}

fn binary(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "atan2" => libm::atan2,
        "atan2pi" => |y, x| libm::atan2(y, x) / PI,
        "fdim" => libm::fdim,
        "fmod" => libm::fmod,
        "remainder" | "remquo" => libm::remainder,
        "hypot" => libm::hypot,
        "pow" => libm::pow,
        "powr" => powr,
        "maxmag" => |x, y| {
            if x.abs() > y.abs() {
                x
            } else if y.abs() > x.abs() {
                y
            } else {
                fmax(x, y)
            }
        },
        "minmag" => |x, y| {
            if x.abs() < y.abs() {
                x
            } else if y.abs() < x.abs() {
                y
            } else {
                fmin(x, y)
            }
        },
        "step" => |edge, x| if x < edge { 0.0 } else { 1.0 },
        _ => return None,
    })
}

fn relation(name: &str) -> Option<fn(f64, f64) -> bool> {
    Some(match name {
        "isequal" => |x, y| x == y,
        "isnotequal" => |x, y| x != y,
        "isgreater" => |x, y| x > y,
        "isgreaterequal" => |x, y| x >= y,
        "isless" => |x, y| x < y,
        "islessequal" => |x, y| x <= y,
        "islessgreater" => |x, y| x.partial_cmp(&y).is_some_and(|it| it.is_ne()),
        "isordered" => |x, y| x.partial_cmp(&y).is_some(),
        "isunordered" => |x, y| x.partial_cmp(&y).is_none(),
        _ => return None,
    })
}

/// Unlike `f64::min`, it picks the same of two zeros on every machine.
#[inline]
pub(crate) fn fmin(x: f64, y: f64) -> f64 {
    if y < x || x.is_nan() { y } else { x }
}

#[inline]
pub(crate) fn fmax(x: f64, y: f64) -> f64 {
    if x < y || x.is_nan() { y } else { x }
}

/// The argument is reduced exactly to a quarter of a half turn before it is multiplied by π.
fn sinpi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    let half = turn % 1.0;
    let near = half.min(1.0 - half);
    let size = if near <= 0.25 { libm::sin(PI * near) } else { libm::cos(PI * (0.5 - near)) };
    (if turn > 1.0 { -size } else { size }) * 1f64.copysign(x)
}

fn cospi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    let half = turn.min(2.0 - turn);
    if half < 0.25 { libm::cos(PI * half) } else { sinpi(0.5 - half) }
}

/// `pow` as `exp(y * log(x))` would have it at the edges.
fn powr(x: f64, y: f64) -> f64 {
    let exponent = y * libm::log(x);
    if exponent.is_nan() { f64::NAN } else { libm::pow(x.abs(), y) }
}

fn rootn(x: f64, n: i32) -> f64 {
    let is_odd = n % 2 != 0;
    if n == 0 || x < 0.0 && !is_odd {
        return f64::NAN;
    }
    let (n, size) = (f64::from(n), x.abs());
    let root = libm::pow(size, 1.0 / n);
    // `1.0 / n` is rounded. This puts back what that took from the power.
    let correction = libm::fma(-n, 1.0 / n, 1.0) / n * libm::log(size);
    let root = if root.is_normal() { root + root * correction } else { root };
    if is_odd { root.copysign(x) } else { root }
}
