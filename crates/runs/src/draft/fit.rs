//! Fits a guessed entry to what its kernel does in the simulator.
//!
//! Memory that the kernel reaches past grows. If the launch is then slow or large, the global size shrinks, and with
//! it the parameters that are named like sizes. Other local sizes, and other values for the remaining integers, are
//! tried until one gives no error.

use arrays::{Array, Fill, Type};
use base::Check;
use driver::ImageFormat;
use serde_json::{Map, Value, json};
use simulator::{Argument, Buffer, Contents, Image, Launch, Memory, NdRange};

use super::{Sizes, guess};
use crate::{
    Kind, Parameter, Signature,
    limits::product,
    simulation::{Kernel, Pass, SUB_GROUP_SIZE, sample_alone, sampler_bits},
};

const MAX_BUFFER_BYTES: u64 = 16 << 20;
/// Every device has this much.
const MAX_LOCAL_BYTES: u64 = 32 << 10;
const MAX_CONSTANT_BYTES: u64 = 64 << 10;
/// Data that was read out of bounds was 0, and the real data may lead further.
const MAX_GROWTHS: usize = 5;

/// For one to three dimensions, the usual one first.
const LOCAL_SIZES: [&[&[u64]]; 3] = [
    &[&[64], &[128], &[256], &[32], &[16], &[8]],
    &[&[16, 16], &[8, 8], &[64, 1], &[1, 64], &[4, 4], &[32, 32]],
    &[&[4, 4, 4], &[8, 8, 4], &[2, 2, 2]],
];

/// For an integer whose name says nothing: a switch or a radius, and else the side of a tile or a table.
const PLAIN_INTEGERS: [u64; 2] = [1, 16];
/// The search ends after about this much work, which is a few seconds'.
const MAX_WORK: u64 = 1 << 30;

type Arguments = Map<String, Value>;

struct Fitted {
    sizes: Sizes,
    arguments: Arguments,
    /// Whether an access is still out of bounds, and how many errors there are.
    faults: (bool, usize),
}

/// `None` if no size is quick and small enough.
pub(super) fn fit(
    kernel: &Kernel,
    signature: &Signature,
    usual: &Sizes,
) -> Option<(Sizes, Arguments)> {
    let locals = match usual.local {
        Some(_) => LOCAL_SIZES[usual.global.len() - 1].iter().map(|it| Some(it.to_vec())).collect(),
        None => vec![None],
    };
    let (mut best, mut work): (Option<Fitted>, u64) = (None, 0);
    for (plain_integer, local) in PLAIN_INTEGERS
        .into_iter()
        .flat_map(|it| locals.iter().map(move |local| (it, local.clone())))
    {
        // It begins with the global size that an earlier try has come to.
        let first =
            Sizes { local, plain_integer, ..best.as_ref().map_or(usual, |it| &it.sizes).clone() };
        let fitted = std::iter::successors(Some(first), |it| smaller(it, signature))
            .find_map(|it| grow(kernel, signature, it, &mut work));
        best = [best, fitted].into_iter().flatten().min_by_key(|it| it.faults);
        if work > MAX_WORK || best.as_ref().is_some_and(|it| it.faults.1 == 0) {
            break;
        }
    }
    best.map(|it| (it.sizes, it.arguments))
}

fn smaller(sizes: &Sizes, signature: &Signature) -> Option<Sizes> {
    let (group, divisor) = (sizes.group(signature), if sizes.global.len() == 1 { 4 } else { 2 });
    let global = Vec::from_iter(
        sizes
            .global
            .iter()
            .zip(group)
            .map(|(all, group)| (all / divisor).next_multiple_of(group).max(group)),
    );
    (product(&global) < product(&sizes.global)).then(|| Sizes { global, ..sizes.clone() })
}

fn grow(kernel: &Kernel, signature: &Signature, sizes: Sizes, work: &mut u64) -> Option<Fitted> {
    let mut arguments = guess(signature, &sizes);
    let items = product(&sizes.group(signature));
    // Until it is known what is read, everything has data.
    for (parameter, argument) in signature.parameters.iter().zip(arguments.values_mut()) {
        if matches!(parameter.kind, Kind::Global { .. }) {
            argument["fill"] = json!("random");
        }
    }
    for _ in 0..MAX_GROWTHS {
        let (pass, buffers) = simulate(kernel, signature, &sizes, &arguments)?;
        *work += pass.work;
        if pass.finished < pass.groups {
            return None;
        }
        let (tally, mut has_changed) = (&pass.tallies[0], false);
        for (position, (parameter, argument)) in
            signature.parameters.iter().zip(arguments.values_mut()).enumerate()
        {
            let before = argument.clone();
            if let Some(&bytes) = tally.reach.get(&position) {
                enlarge(parameter, argument, bytes, items)?;
            }
            // A counter or a histogram starts at 0.
            let buffer = buffers[position].map(|it| &pass.memory.buffers()[it]);
            if tally.uses_atomics() && buffer.is_some_and(|it| it.is_read() && it.is_written()) {
                argument["fill"] = json!(0);
            }
            has_changed |= *argument != before;
        }
        if has_changed {
            continue;
        }
        for ((parameter, argument), buffer) in
            signature.parameters.iter().zip(arguments.values_mut()).zip(buffers)
        {
            let is_unread = buffer.is_some_and(|it| !pass.memory.buffers()[it].is_read());
            if let (Kind::Global { writable: true, .. }, Some(keys), true) =
                (&parameter.kind, argument.as_object_mut(), is_unread)
            {
                keys.shift_remove("fill");
            }
        }
        let errors = || {
            pass.findings
                .iter()
                .map(|it| it.1.check)
                .filter(|it| it.severity() == base::Severity::Error)
        };
        return Some(Fitted {
            sizes,
            arguments,
            faults: (errors().any(|it| it == Check::OutOfBounds), errors().count()),
        });
    }
    None
}

/// Gives a parameter at least this many bytes. `None` if that is too many.
fn enlarge(
    parameter: &Parameter,
    argument: &mut Value,
    bytes: u64,
    items_in_group: u64,
) -> Option<()> {
    let (element, most) = match &parameter.kind {
        Kind::Global { element, .. } => (element, MAX_BUFFER_BYTES),
        Kind::Constant(element) => (element, MAX_CONSTANT_BYTES),
        Kind::Local(element) => (element, MAX_LOCAL_BYTES),
        _ => return Some(()),
    };
    let count = bytes.div_ceil(element.size().max(1) as u64);
    *argument = match parameter.kind {
        _ if bytes > most => return None,
        Kind::Local(_) if count.is_multiple_of(items_in_group) => {
            json!({ "perItem": count / items_in_group })
        }
        Kind::Local(_) => json!({ "count": count }),
        _ => json!({ "count": count, "fill": argument.get("fill").unwrap_or(&json!("random")) }),
    };
    Some(())
}

/// Also gives the buffer of each parameter that has one.
fn simulate(
    kernel: &Kernel,
    signature: &Signature,
    sizes: &Sizes,
    arguments: &Arguments,
) -> Option<(Pass, Vec<Option<usize>>)> {
    let (group, mut memory) = (sizes.group(signature), Memory::default());
    let mut bound = Vec::new();
    for (position, (parameter, value)) in
        signature.parameters.iter().zip(arguments.values()).enumerate()
    {
        let number = |key: &str| value[key].as_u64();
        let mut add = |element: &Type, count: u64, is_writable, image| {
            // The seed is the one that a run takes.
            let fill = if value["fill"] == "random" {
                Fill::Random { seed: position as u64, min: None, max: None }
            } else {
                Fill::Value(&json!(0))
            };
            let bytes = Array::filled(element, count as usize, fill).ok()?.bytes().to_vec();
            Some(Argument::Buffer(
                memory.add(Buffer::new(bytes, Contents::Given, is_writable, image)),
                0,
            ))
        };
        bound.push(match &parameter.kind {
            Kind::Value(ty) => Argument::Value(ty.encode(value).ok()?),
            Kind::Global { element, writable } => add(element, number("count")?, *writable, None)?,
            Kind::Constant(element) => add(element, number("count")?, false, None)?,
            Kind::Local(element) => Argument::Local(
                number("count").or(number("perItem").map(|it| it * product(&group)))?
                    * element.size() as u64,
            ),
            Kind::Image { shape, writable } => {
                let (format, size) = (
                    ImageFormat::from_name(value["format"].as_str()?)?,
                    ["width", "height", "depth"].map(|it| number(it).unwrap_or(1)),
                );
                let (scalar, channels) = format.pixel()?;
                add(
                    &Type::of(scalar, channels),
                    product(&size),
                    *writable,
                    Image::new(*shape, size, format.0, format.1),
                )?
            }
            Kind::Sampler => {
                Argument::Sampler(sampler_bits(serde_json::from_value(value.clone()).ok()?))
            }
            Kind::Unsupported => return None,
        });
    }
    let range = NdRange::new(&sizes.global, &group, &[], SUB_GROUP_SIZE);
    let launch = Launch::new(&kernel.module, kernel.index, &bound, range, &mut memory).ok()?;
    let buffers = bound
        .iter()
        .map(|it| if let Argument::Buffer(index, _) = it { Some(*index) } else { None });
    Some((sample_alone(memory, launch), buffers.collect()))
}
