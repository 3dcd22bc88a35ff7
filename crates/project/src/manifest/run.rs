//! An entry of `runs`.
//!
//! What an argument means depends on its parameter's type, so arguments stay plain JSON until the
//! kernel is known. [`Manifest::read_part`] then reads one as a [`Memory`] or a [`Sampler`].

mod edit;

use std::path::PathBuf;

pub use edit::{add_run, keep_setup, set_tuned_defines};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use serde_path_to_error::Segment;

use super::{Manifest, recorded::Recorded};
use crate::{Diagnostic, Severity, normalize};

/// One launch of a kernel, or several in `steps`, with their sizes and their data.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(extend("required" = ["name"])))]
#[serde(default, expecting = "an object with \"name\", \"file\", \"kernel\" and \"global\"")]
pub struct Run {
    /// Shown in the results, and given to the `run` command.
    pub name: String,
    /// The name of an earlier or a recorded run, which gives every key and argument that this one leaves out.
    pub extends: Option<String>,
    /// The kernel's file.
    pub file: String,
    /// The kernel's name.
    pub kernel: String,
    /// The configuration to build with. Without this, it is the one that the file is checked with.
    pub configuration: Option<String>,
    /// Build options, after those of the configuration.
    pub options: Vec<String>,
    /// The number of work-items in each of one to three dimensions.
    pub global: Vec<Size>,
    /// The size of a work-group. Without this, the driver chooses.
    pub local: Option<Vec<Size>>,
    /// The first global ID in each dimension.
    pub offset: Option<Vec<u64>>,
    /// The arguments, by the names of the parameters.
    #[cfg_attr(test, schemars(with = "std::collections::BTreeMap<String, Argument>"))]
    pub args: Map<String, Value>,
    /// Buffers and images that several arguments share, by name.
    #[cfg_attr(test, schemars(with = "std::collections::BTreeMap<String, Memory>"))]
    pub buffers: Map<String, Value>,
    /// Launches that follow each other, in place of `kernel`, `global` and `args`.
    pub steps: Vec<Step>,
    /// How many launches are timed. Without this, up to 100 in about half a second.
    pub repeat: Option<u32>,
    /// The seconds after which a launch is stopped: 30 without this, or 60 under Sanitize.
    pub timeout: Option<f64>,
    /// What Tune tries. Without this, it tries the sensible local sizes.
    pub tune: Option<Tune>,
    /// Set by `record`.
    #[cfg_attr(test, schemars(skip))]
    pub recorded: Option<Recorded>,
}

/// One launch among several, or with `steps` of its own a group of them.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, expecting = "an object with \"kernel\" and \"global\", or with \"steps\"")]
pub struct Step {
    /// The kernel's file. Without this, it is the run's.
    pub file: Option<String>,
    /// The kernel's name.
    pub kernel: String,
    /// Build options, after those of the run.
    pub options: Vec<String>,
    /// The number of work-items in each of one to three dimensions.
    pub global: Vec<Size>,
    /// The size of a work-group. Without this, the driver chooses.
    pub local: Option<Vec<Size>>,
    /// The first global ID in each dimension.
    pub offset: Option<Vec<u64>>,
    /// The arguments, by the names of the parameters.
    #[cfg_attr(test, schemars(with = "std::collections::BTreeMap<String, Argument>"))]
    pub args: Map<String, Value>,
    /// How many times it is done in a row.
    pub times: Option<u32>,
    /// The steps of a group.
    pub steps: Vec<Step>,
}

/// A whole number, or an integer expression in C over the defines, such as `"4096 / TILE"`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "it must be a whole number, or a string with an expression")]
pub enum Size {
    Number(u64),
    Expression(String),
}

/// Every combination of these is tried, or as many as the budget allows.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, expecting = "an object with \"local\" or \"defines\"")]
pub struct Tune {
    /// Local sizes, such as `[[64], [128]]`.
    pub local: Vec<Vec<Size>>,
    /// The values of each macro, such as `{ "UNROLL": [1, 4] }`.
    #[cfg_attr(test, schemars(with = "std::collections::BTreeMap<String, Vec<Value>>"))]
    pub defines: Map<String, Value>,
    /// Integer expressions in C over the defines, such as `"TILE % UNROLL == 0"`. A variant must make each of them true.
    pub constraints: Vec<String>,
    /// Where the tune ends, if it cannot try every variant before.
    pub budget: Budget,
    /// Chooses the random variants that a search begins with.
    pub seed: u64,
    /// How far an output that has no `expect` may differ between variants. Without this, reals may
    /// differ by 1e-5 and integers not at all.
    pub tolerance: Option<f64>,
    /// A distance by which any number of such an output may differ, whatever its size.
    #[serde(rename = "absoluteTolerance")]
    pub absolute_tolerance: f64,
}

/// Whichever is reached first ends the tune.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, expecting = "an object with \"seconds\" or \"variants\"")]
pub struct Budget {
    /// No further variants are built after this time.
    pub seconds: Option<f64>,
    /// How many variants are built, beside the entry as it stands.
    pub variants: Option<usize>,
}

/// A number, a list for a vector, an object for a struct, a buffer, an image, local memory, a
/// sampler, the name of one of `buffers`, or null for a null pointer.
#[cfg(test)]
#[derive(schemars::JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes the schema")]
enum Argument {
    Memory(Box<Memory>),
    Shared(Shared),
    Sampler(Sampler),
    Value(Value),
}

/// One of the run's `buffers`, or a part of it.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Shared {
    /// Its name in `buffers`.
    pub buffer: String,
    /// The first element of the part, counted in the shared buffer's type.
    #[serde(default)]
    pub offset: u64,
    /// The elements of the part. Without this, it runs to the end.
    #[cfg_attr(test, schemars(with = "Option<Size>"))]
    pub count: Option<u64>,
}

/// A buffer, an image or local memory.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[serde(expecting = "an object such as { \"count\": 1024, \"fill\": \"random\" }")]
pub struct Memory {
    /// The number of elements. Without this, the data decides, or else the global size.
    #[cfg_attr(test, schemars(with = "Option<Size>"))]
    pub count: Option<u64>,
    /// The type of the elements, where it is not the one that the parameter points to.
    #[serde(rename = "type")]
    #[cfg_attr(test, schemars(extend("examples" = ["float", "half", "uint4"])))]
    pub element: Option<String>,
    /// Whether it is shared virtual memory, to any element of which an argument may point.
    pub svm: bool,
    /// For local memory, the elements for each work-item of a group.
    #[cfg_attr(test, schemars(with = "Option<Size>"))]
    pub per_item: Option<u64>,
    /// The elements or pixels in a row. A buffer that has a width is shown as a picture.
    pub width: Option<u64>,
    /// The number of rows.
    pub height: Option<u64>,
    /// The slices of a 3D image, or the layers of an array of 2D images.
    pub depth: Option<u64>,
    /// An image's channels and their type. Without this, its file decides, or else it is `rgba8`.
    #[cfg_attr(test, schemars(extend("examples" = ["rgba8", "rgba32f", "r32f", "rgba8ui"])))]
    pub format: Option<String>,
    /// The value of every element (0 without this), or `"index"`, `"random"` or `"uninitialized"`.
    #[cfg_attr(test, schemars(extend("examples" = [0, "index", "random", "uninitialized"])))]
    pub fill: Option<Value>,
    /// Chooses the random numbers. Without this, it is the parameter's position, from 0.
    pub seed: Option<u64>,
    /// The least random number: 0 without this.
    pub min: Option<f64>,
    /// Where the random numbers end: without this, at 1 for reals and at 255 for integers.
    pub max: Option<f64>,
    /// The elements, written out.
    pub values: Option<Vec<Value>>,
    /// A `.npy`, `.png`, `.csv` or `.tsv` file, or one of raw bytes such as a `.bin`.
    pub file: Option<String>,
    /// What it must hold after one launch.
    pub expect: Option<Expect>,
    /// A `.npy`, `.png`, `.csv`, `.tsv` or raw file to write it to after one launch.
    pub save: Option<String>,
    /// The values that are black and white in a saved `.png`. Those beyond them are clipped.
    pub range: Option<[f64; 2]>,
}

/// One of `file`, `values`, `fill`, `kernel` and `run`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "an object with \"file\", \"values\" or \"fill\""
)]
pub struct Expect {
    /// A `.npy`, `.png`, `.csv` or `.tsv` file, or one of raw bytes such as a `.bin`.
    pub file: Option<String>,
    /// The elements, written out.
    pub values: Option<Vec<Value>>,
    /// The value of every element, or `"index"`.
    pub fill: Option<Value>,
    /// Another kernel of the same file, whose output for the same sizes and arguments is expected.
    pub kernel: Option<String>,
    /// Another run, whose output is expected.
    pub run: Option<String>,
    /// The name of that kernel's or run's output, if it is not this one's.
    pub buffer: Option<String>,
    /// How far a number may be off. For a real it is a share of the expected number, or of the data's typical size.
    pub tolerance: f64,
    /// A distance by which any number may be off, whatever its size.
    #[serde(rename = "absoluteTolerance")]
    pub absolute_tolerance: f64,
}

/// How an image is read.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "an object such as { \"filter\": \"linear\" }")]
pub struct Sampler {
    /// Whether coordinates run from 0 to 1 and do not count pixels.
    pub normalized: bool,
    /// What lies outside the image: `clampToEdge` without this.
    pub addressing: Addressing,
    /// How pixels are blended: `nearest` without this.
    pub filter: Filter,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Addressing {
    None,
    #[default]
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Filter {
    #[default]
    Nearest,
    Linear,
}

/// The keys of an argument whose value may be a [`Size::Expression`].
pub const SIZE_KEYS: [&str; 2] = ["count", "perItem"];

impl Run {
    /// What the recording says of it, unless it is a written run, even one that extends a recorded one.
    pub fn as_recorded(&self) -> Option<&Recorded> {
        self.recorded.as_ref().filter(|_| self.extends.is_none())
    }

    /// What the run says of each buffer, image and other argument, wherever in it that stands.
    pub fn all_arguments(&self) -> Vec<&Value> {
        let mut all: Vec<&Value> = self.args.values().chain(self.buffers.values()).collect();
        self.all_steps().iter().for_each(|it| all.extend(it.args.values()));
        all
    }

    /// The kernel files that it names.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.all_steps().into_iter().filter_map(|it| it.file.as_ref()).chain([&self.file])
    }

    fn all_steps(&self) -> Vec<&Step> {
        let (mut all, mut done): (Vec<&Step>, _) = (self.steps.iter().collect(), 0);
        while let Some(&step) = all.get(done) {
            all.extend(&step.steps);
            done += 1;
        }
        all
    }

    /// This run with what it leaves out taken from `base`.
    fn extending(self, base: &Run) -> Run {
        let base = base.clone();
        let or_base = |own: String, base| if own.is_empty() { base } else { own };
        Run {
            name: self.name,
            extends: self.extends,
            file: or_base(self.file, base.file),
            kernel: or_base(self.kernel, base.kernel),
            configuration: self.configuration.or(base.configuration),
            options: [base.options, self.options].concat(),
            global: if self.global.is_empty() { base.global } else { self.global },
            local: self.local.or(base.local),
            offset: self.offset.or(base.offset),
            args: base.args.into_iter().chain(self.args).collect(),
            buffers: base.buffers.into_iter().chain(self.buffers).collect(),
            steps: if self.steps.is_empty() { base.steps } else { self.steps },
            repeat: self.repeat.or(base.repeat),
            timeout: self.timeout.or(base.timeout),
            tune: self.tune.or(base.tune),
            recorded: base.recorded,
        }
    }
}

/// Fills in each run from the one that it extends.
pub(super) fn apply_extends(manifest: &mut Manifest) {
    for index in 0..manifest.contents.runs.len() {
        if let Some(base) = manifest.base_of_run(index) {
            let runs = &mut manifest.contents.runs;
            runs[index] = std::mem::take(&mut runs[index]).extending(&runs[base]);
        }
    }
}

impl Manifest {
    /// The index of the run that this one extends, if there is such an earlier or recorded one.
    pub fn base_of_run(&self, index: usize) -> Option<usize> {
        let runs = &self.contents.runs;
        let name = runs[index].extends.as_ref()?;
        (0..index)
            .chain(self.written.runs..runs.len())
            .find(|it| runs[*it].name == *name && *it != index)
    }

    /// The index of the first run with this name.
    pub fn find_run(&self, name: &str) -> Option<usize> {
        self.contents.runs.iter().position(|it| it.name == name)
    }

    /// Where a path that the manifest holds leads.
    pub fn resolve(&self, path: &str) -> PathBuf {
        normalize(&self.directory().join(path.replace('\\', "/")))
    }

    /// Deserializes `value`, the JSON object at `path` in this entry. An error calls it `name`, and points at the key
    /// that is wrong.
    pub fn read_part<T: DeserializeOwned>(
        &self,
        path: &[String],
        name: &str,
        value: &Value,
    ) -> Result<T, Diagnostic> {
        // Serde would take a list's items for the fields in their order.
        if value.is_array() {
            let message =
                format!("{name} must be an object. A buffer's list goes under \"values\".");
            return Err(Diagnostic::error(self.place(path), message));
        }
        serde_path_to_error::deserialize(value).map_err(|error| {
            let step = |segment: &Segment| match segment {
                Segment::Seq { index } => index.to_string(),
                other => other.to_string(),
            };
            let path = Vec::from_iter(path.iter().cloned().chain(error.path().iter().map(step)));
            let reason = error.inner().to_string().replace("a sequence", "a list");
            let reason = reason.replace("u64", "a whole number").replace("f64", "a number");
            Diagnostic::error(self.place(&path), format!("{name} is wrong: {reason}."))
        })
    }
}

/// Only warnings: a run that is half written must not take the configurations out of force.
pub(super) fn check(manifest: &Manifest) -> Vec<Diagnostic> {
    let runs = manifest.contents.runs[..manifest.written.runs].iter().enumerate();
    let mut names = rustc_hash::FxHashSet::default();
    let repeats = runs.filter(|(_, run)| !names.insert(&run.name));
    let diagnostic = |(index, run): (usize, &Run)| {
        let message = format!("The name {:?} is used twice. Give this run another.", run.name);
        let place = manifest.place(&["runs", &index.to_string(), "name"]);
        Diagnostic::new(Severity::Warning, place, message)
    };
    repeats.map(diagnostic).collect()
}
