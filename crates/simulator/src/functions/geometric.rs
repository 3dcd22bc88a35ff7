//! The built-ins that combine the components of vectors. Each takes all components of its first argument, and then
//! those of the next.

use base::Scalar;
use ir::Type;

use super::{
    Function,
    number::{Bits, from_real, real, to_real},
    variadic,
};

/// The function for one component of the result. `ty` is the first argument's.
pub(crate) fn by_name(name: &str, ty: Type, result: Scalar, component: usize) -> Option<Function> {
    let (scalar, width, sign) = (ty.scalar, usize::from(ty.width), Bits::of(ty.scalar).top());
    let name = name.strip_prefix("fast_").unwrap_or(name);
    let vector = move |operands: &[u64]| -> [f64; 4] {
        std::array::from_fn(|it| if it < width { to_real(scalar, operands[it]) } else { 0.0 })
    };
    Some(match (name, width) {
        ("any", _) => variadic(move |all| all.iter().any(|it| it & sign != 0).into()),
        ("all", _) => variadic(move |all| all.iter().all(|it| it & sign != 0).into()),
        ("dot" | "dot_acc_sat", _) if !scalar.is_float() => variadic(move |all| {
            let products: i64 = (0..4).map(|it| all[it] as i64 * all[4 + it] as i64).sum();
            Bits::of(result).saturate((products + all.get(8).map_or(0, |it| *it as i64)).into())
        }),
        ("dot", 1) => real(scalar, |[a, b]| a * b),
        ("dot", 2) => real(scalar, |[a, b, p, q]| a * p + b * q),
        ("dot", 3) => real(scalar, |[a, b, c, p, q, r]| a * p + b * q + c * r),
        ("dot", _) => real(scalar, |[a, b, c, d, p, q, r, s]| a * p + b * q + c * r + d * s),
        ("length", _) => variadic(move |all| from_real(scalar, length(vector(all)))),
        ("distance", _) => variadic(move |all| {
            let (a, b) = (vector(all), vector(&all[width..]));
            from_real(scalar, length(std::array::from_fn(|it| a[it] - b[it])))
        }),
        ("normalize", _) => {
            variadic(move |all| from_real(scalar, normalized(vector(all))[component]))
        }
        _ => return None,
    })
}

/// `a * b - c * d`: a component of a cross product.
pub(crate) fn determinant(scalar: Scalar) -> Function {
    real(scalar, |[a, b, c, d]| a * b - c * d)
}

/// Of all components of the sources, and then one of the mask.
pub(crate) fn shuffle() -> Function {
    variadic(|all| {
        let count = all.len() - 1;
        all[all[count] as usize % count]
    })
}

fn length(vector: [f64; 4]) -> f64 {
    let squares: f64 = vector.iter().map(|it| it * it).sum();
    // `hypot` is slow, but neither overflows nor underflows.
    if (1e-290..1e290).contains(&squares) {
        squares.sqrt()
    } else {
        vector.into_iter().fold(0.0, libm::hypot)
    }
}

fn normalized(vector: [f64; 4]) -> [f64; 4] {
    match length(vector) {
        _ if vector.iter().any(|it| it.is_nan()) => [f64::NAN; 4],
        0.0 => vector,
        _ if vector.iter().any(|it| it.is_infinite()) => {
            normalized(vector.map(|it| f64::from(it.is_infinite()).copysign(it)))
        }
        f64::INFINITY => normalized(vector.map(|it| it / 4.0)),
        length => vector.map(|it| it / length),
    }
}
