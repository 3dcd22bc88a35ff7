//! A first entry for a kernel, guessed from its signature and then fitted in the simulator.
//!
//! In the guess, every buffer has an element for each work-item, and a parameter that is named like a size gets the
//! matching one.

mod fit;

use arrays::Type;
use project::manifest::{free_name, run::Run};
use serde_json::{Map, Value, json};

use workspace::{ManifestEdit, Snapshot, Unit};

use crate::{
    Kind, Parameter, Pixels, Signature,
    limits::{default_local_size, product},
    simulation::Kernel,
};

const GLOBAL_SIZES: [&[u64]; 3] = [&[16384], &[256, 256], &[32, 32, 32]];
const LOCAL_SIZES: [&[u64]; 3] = [&[64], &[16, 16], &[4, 4, 4]];

/// Every device with images takes this.
const MAX_1D_WIDTH: u64 = 2048;

const TOTALS: [&str; 9] =
    ["count", "size", "length", "len", "num", "total", "elements", "items", "pixels"];
const SIDES: [&str; 20] = [
    "width", "height", "depth", "w", "h", "rows", "cols", "columns", "stride", "pitch", "dim",
    "side", "m", "k", "nx", "ny", "nz", "lda", "ldb", "ldc",
];
const ZEROS: [&str; 5] = ["offset", "start", "first", "begin", "base"];
const OUTPUTS: [&str; 9] =
    ["out", "output", "result", "results", "res", "dst", "dest", "sum", "total"];

#[derive(Clone)]
struct Sizes {
    global: Vec<u64>,
    /// `None` if the entry need not give one.
    local: Option<Vec<u64>>,
    /// The value of an integer whose name says nothing.
    plain_integer: u64,
}

impl Sizes {
    /// The size of the groups that it is simulated in.
    fn group(&self, signature: &Signature) -> Vec<u64> {
        let required = signature.required_work_group.map(|it| it[..self.global.len()].to_vec());
        self.local
            .clone()
            .or(required)
            .unwrap_or_else(|| default_local_size(&self.global, u64::MAX))
    }
}

/// The name of a new run for a kernel, and the edit that adds it to the kernel's `opencl.json`, or makes that file.
pub fn draft_edit(
    unit: &Unit,
    signature: &Signature,
    snapshot: &Snapshot,
) -> Result<(String, ManifestEdit), String> {
    let manifest = snapshot.manifest(unit.kernel.directory())?;
    let file = manifest
        .as_ref()
        .map_or_else(|| snapshot.new_manifest(unit.kernel.path()), |it| it.file.clone());
    let existing = manifest.as_ref().map_or(&[][..], |it| &it.contents.runs);
    let entry = draft(
        unit,
        signature,
        &project::relative_path(file.directory(), unit.kernel.path()),
        existing,
    );
    let edit = ManifestEdit::add_run(&file, manifest.as_ref().is_none_or(|it| !it.exists), &entry)?;
    Ok((entry["name"].as_str().unwrap_or_default().to_owned(), edit))
}

/// `file` is the kernel's, as the manifest writes it. The name is one that `existing` lacks.
pub fn draft(
    unit: &Unit,
    signature: &Signature,
    file: &str,
    existing: &[Run],
) -> Map<String, Value> {
    let has = |is_it: fn(&Kind) -> bool| signature.parameters.iter().any(|it| is_it(&it.kind));
    let required = signature.required_work_group.unwrap_or([1; 3]);
    let dimensions = (signature.dimensions)
        .max(signature.parameters.iter().map(|it| image_dimensions(&it.kind)).max().unwrap_or(1))
        .max(required.iter().rposition(|it| *it > 1).map_or(1, |it| it + 1))
        .min(3);
    let has_1d_image = dimensions == 1 && has(|it| matches!(it, Kind::Image { .. }));
    let sizes = if has_1d_image { &[MAX_1D_WIDTH][..] } else { GLOBAL_SIZES[dimensions - 1] };
    let global: Vec<u64> = (sizes.iter().zip(required))
        .map(|(size, group)| size.next_multiple_of(group.max(1)))
        .collect();
    let needs_groups = signature.uses_groups || has(|it| matches!(it, Kind::Local(_)));
    let local = (needs_groups && signature.required_work_group.is_none())
        .then(|| LOCAL_SIZES[dimensions - 1].to_vec());
    let (usual, kernel) = (Sizes { global, local, plain_integer: 1 }, &signature.name);
    let fitted = Kernel::compile(unit, &[kernel], false)
        .ok()
        .and_then(|it| fit::fit(&it[0], signature, &usual));
    let (sizes, arguments) = fitted.unwrap_or_else(|| (usual.clone(), guess(signature, &usual)));

    let name = free_name(kernel, |name| existing.iter().any(|it| it.name == name));
    let fields = [
        ("name", json!(name)),
        ("file", json!(file)),
        ("kernel", json!(kernel)),
        ("global", json!(sizes.global)),
    ];
    let local = sizes.local.map(|it| ("local", json!(it)));
    fields
        .into_iter()
        .chain(local)
        .chain([("args", arguments.into())])
        .map(|(key, it)| (key.into(), it))
        .collect()
}

fn guess(signature: &Signature, sizes: &Sizes) -> Map<String, Value> {
    signature
        .parameters
        .iter()
        .map(|it| (it.name.clone(), argument(signature, it, &sizes.global, sizes.plain_integer)))
        .collect()
}

pub(crate) fn argument(
    signature: &Signature,
    parameter: &Parameter,
    global: &[u64],
    plain_integer: u64,
) -> Value {
    let count = product(global);
    let is_input = |kind: &Kind| {
        matches!(kind, Kind::Global { writable: false, .. } | Kind::Image { writable: false, .. })
    };
    let has_input = signature.parameters.iter().any(|it| is_input(&it.kind));
    // An entry that is still being written may have no sizes yet.
    let is_flat = global.len() <= 1;
    let has_sides = signature.parameters.iter().any(|it| is_named(&it.name, &SIDES));
    let side = if is_flat { count.isqrt() } else { global[0] };
    let format = match parameter.pixels {
        Pixels::Real => "rgba8",
        Pixels::Signed => "rgba8i",
        Pixels::Unsigned => "rgba8ui",
    };
    match &parameter.kind {
        Kind::Value(ty) => value(
            &parameter.name,
            ty,
            count,
            (!is_flat || has_sides).then_some(side),
            plain_integer,
        ),
        Kind::Global { writable: true, .. } if has_input || is_named(&parameter.name, &OUTPUTS) => {
            json!({ "count": count })
        }
        Kind::Global { .. } => json!({ "count": count, "fill": "random" }),
        // Every device has 64 KiB for a constant buffer.
        Kind::Constant(element) => {
            let most = (64 << 10) / element.size().max(1) as u64;
            json!({ "count": count.min(most).max(1), "fill": "random" })
        }
        Kind::Local(_) => json!({ "perItem": 1 }),
        Kind::Image { shape, writable } => {
            let sides = if shape.dimensions() == 1 && is_flat {
                vec![count.min(MAX_1D_WIDTH)]
            } else {
                vec![side; shape.dimensions()]
            };
            let sides = ["width", "height", "depth"]
                .into_iter()
                .zip(sides)
                .map(|(key, it)| (key, json!(it)));
            sides
                .chain([("format", json!(format))])
                .chain((!writable).then(|| ("fill", json!("random"))))
                .collect()
        }
        Kind::Sampler => {
            json!({ "normalized": false, "addressing": "clampToEdge", "filter": "nearest" })
        }
        Kind::Unsupported => Value::Null,
    }
}

fn image_dimensions(kind: &Kind) -> usize {
    if let Kind::Image { shape, .. } = kind { shape.dimensions() } else { 1 }
}

/// `side` is there if the data seems to be a grid.
fn value(name: &str, ty: &Type, count: u64, side: Option<u64>, plain_integer: u64) -> Value {
    match ty {
        Type::Scalar(scalar) if scalar.is_float() => json!(1.0),
        Type::Scalar(scalar) => {
            let number = match side {
                _ if is_named(name, &ZEROS) => 0,
                Some(side) if is_named(name, &SIDES) || name.eq_ignore_ascii_case("n") => side,
                _ if is_named(name, &TOTALS) || is_named(name, &["n"]) => count,
                _ => plain_integer,
            };
            json!(number.min(*scalar.range().end() as u64))
        }
        Type::Vector(scalar, length) => {
            let count = side.unwrap_or(count);
            json!(vec![value(name, &Type::Scalar(*scalar), count, side, plain_integer); *length])
        }
        Type::Array(..) => json!(1),
        Type::Record(record) => (record.fields.iter())
            .take(if record.is_union { 1 } else { usize::MAX })
            .map(|it| (it.name.clone(), value(&it.name, &it.ty, count, side, plain_integer)))
            .collect(),
    }
}

/// Whether a word of a name in snake case or camel case is one of these.
fn is_named(name: &str, words: &[&str]) -> bool {
    let mut snake = String::new();
    for (previous, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        snake.extend((previous.is_lowercase() && letter.is_uppercase()).then_some('_'));
        snake.extend(letter.to_lowercase());
    }
    snake.split('_').any(|it| words.contains(&it))
}
