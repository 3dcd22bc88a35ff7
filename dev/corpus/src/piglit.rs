//! Runs piglit's OpenCL program tests in the simulator. Each states its kernel's arguments and the outputs it expects.

mod argument;

use std::{collections::HashMap, path::Path, sync::Arc};

use anyhow::{Context, Result, bail};
use simulator::{Launch, Memory, Module, NdRange, Tally};

use self::argument::Stated;
use crate::{Kernel, Set, front_end, in_parallel};

#[derive(Debug, Default)]
pub struct Results {
    pub tests: usize,
    /// Each test that does not give its values, with the reason.
    pub failures: Vec<String>,
    /// Each test that passes only because piglit accepts any value where it states a NaN.
    pub stated_nans: Vec<String>,
    /// The sanitizer's errors, once for each file. Some tests have true ones.
    pub findings: Vec<String>,
}

/// A `[config]` or a `[test]`: its lines, each as a key and a value.
type Section = Vec<(String, String)>;

pub fn run(jobs: usize) -> Result<Results> {
    let corpus = crate::fetch(Set::Piglit)?;
    let mut files = Vec::from_iter(corpus.kernels.iter().map(|it| it.path.clone()));
    for entry in corpus.folder.join("tests/cl/program/execute").read_dir()? {
        files.extend(
            Some(entry?.path()).filter(|it| it.extension().is_some_and(|it| it == "program_test")),
        );
    }
    // The two at the top only explain the format.
    files.retain(|it| !it.parent().is_some_and(|it| it.ends_with("tests/cl")));
    files.sort();
    let results = in_parallel(&files, jobs, |path| {
        run_file(path).with_context(|| path.display().to_string())
    })?;
    Ok(results.into_iter().fold(Results::default(), |all, it| Results {
        tests: all.tests + it.tests,
        failures: [all.failures, it.failures].concat(),
        stated_nans: [all.stated_nans, it.stated_nans].concat(),
        findings: [all.findings, it.findings].concat(),
    }))
}

fn run_file(path: &Path) -> Result<Results> {
    let text = front_end::read(path)?;
    let header = text.split_once("/*!").and_then(|it| it.1.split_once("!*/")).map(|it| it.0);
    let (sections, embedded) = sections(header.unwrap_or(&text));
    let (config, tests) = match &sections[..] {
        // piglit skips those for one vendor's devices.
        [config, tests @ ..] if value(config, "device_regex").is_none() => (config, tests),
        _ => return Ok(Results::default()),
    };
    let (mut results, name) = (
        Results { tests: tests.len(), ..Results::default() },
        path.file_name().unwrap_or_default().display(),
    );

    let file =
        value(config, "program_source_file").map_or(path.to_owned(), |it| path.with_file_name(it));
    let source = embedded.map_or_else(|| front_end::read(&file), Ok)?;
    let mut options = Vec::from_iter(
        value(config, "build_options")
            .unwrap_or_default()
            .replace("-D ", "-D")
            .split(' ')
            .map(str::to_owned),
    );
    options.extend(
        (value(config, "clc_version_min") == Some("20")).then(|| "-cl-std=CL2.0".to_owned()),
    );
    let is_single = options.iter().any(|it| it == "-cl-single-precision-constant");
    let kernel = Kernel { path: file, options };
    let options =
        sema::Options { single_precision_constants: is_single, ..kernel.front_end_options() };
    let analysis =
        sema::analyze(&front_end::DiskLoader::default().request(&kernel, source, &options));
    let model = analysis.model();
    let kernels = Vec::from_iter(
        model.functions().filter(|it| it.is_kernel && it.body.is_some()).map(|it| it.symbol),
    );
    let module = Arc::new(Module::new(ir::lower(&analysis, &kernels)));
    let indices: HashMap<&str, usize> = kernels.iter().map(|it| model.name(*it)).zip(0..).collect();

    let error = front_end::errors(&analysis).into_iter().next();
    for test in tests {
        let setting = |key: &str| value(test, key).or(value(config, key));
        let outcome = match (&error, setting("kernel_name").and_then(|it| indices.get(it))) {
            (Some(error), _) => Err(anyhow::anyhow!("{error}")),
            (_, None) => Err(anyhow::anyhow!("it names no kernel of the file")),
            (_, Some(&index)) => run_test(&module, index, test, range(setting)?, &mut |finding| {
                results
                    .findings
                    .extend(results.findings.is_empty().then(|| format!("{name}: {finding}")));
            }),
        };
        let name = format!("{name}: {}", setting("name").unwrap_or_default());
        match outcome {
            Ok(stated_nan) => {
                results.stated_nans.extend(stated_nan.map(|it| format!("{name}: {it}")))
            }
            Err(error) => results.failures.push(format!("{name}: {error:#}")),
        }
    }
    Ok(results)
}

/// The sections, and the text of a `[program source]` if there is one.
fn sections(text: &str) -> (Vec<Section>, Option<String>) {
    let (text, source) = text
        .split_once("[program source]")
        .map_or((text, None), |it| (it.0, Some(it.1.to_owned())));
    let uncommented =
        Vec::from_iter(text.lines().map(|it| it.split('#').next().unwrap_or_default().trim()))
            .join("\n");
    let mut sections: Vec<Section> = Vec::new();
    for line in uncommented.replace("\\\n", " ").lines() {
        match (line.split_once(':'), sections.last_mut()) {
            _ if line == "[config]" || line == "[test]" => sections.push(Vec::new()),
            (Some((key, value)), Some(section)) => {
                section.push((key.trim().to_owned(), value.trim().to_owned()))
            }
            _ => {}
        }
    }
    (sections, source)
}

fn value<'a>(section: &'a Section, key: &str) -> Option<&'a str> {
    section.iter().find(|it| it.0 == key).map(|it| &*it.1)
}

fn range<'a>(setting: impl Fn(&str) -> Option<&'a str>) -> Result<NdRange> {
    let dimensions: usize = setting("dimensions").unwrap_or("1").parse()?;
    let sizes = |key: &str, default: &'a str| -> Result<Vec<u64>> {
        Ok(setting(key)
            .unwrap_or(default)
            .split_whitespace()
            .take(dimensions)
            .map(str::parse)
            .collect::<Result<_, _>>()?)
    };
    Ok(NdRange::new(
        &sizes("global_size", "1 1 1")?,
        &sizes("local_size", "1 1 1")?,
        &sizes("global_offset", "0 0 0")?,
        32,
    ))
}

/// Gives the first number that is not the NaN which the test states, if there is one.
fn run_test(
    module: &Arc<Module>,
    kernel: usize,
    test: &Section,
    range: NdRange,
    on_error: &mut dyn FnMut(&str),
) -> Result<Option<String>> {
    let stated = |key: &str| -> Result<Vec<Stated>> {
        test.iter().filter(|it| it.0 == key).map(|it| Stated::parse(&it.1)).collect()
    };
    let (inputs, outputs) = (stated("arg_in")?, stated("arg_out")?);
    let (mut memory, mut arguments) = (Memory::default(), Vec::new());
    for position in 0..=inputs.iter().chain(&outputs).map(|it| it.position).max().unwrap_or(0) {
        let [input, output] =
            [&inputs, &outputs].map(|all| all.iter().find(|it| it.position == position));
        arguments
            .extend(input.or(output).map(|it| it.bind(input.is_some(), &mut memory)).transpose()?);
    }
    let launch = match Launch::new(module, kernel, &arguments, range, &mut memory) {
        Ok(launch) => launch,
        Err(refusal) => bail!("cannot simulate {}", refusal.what),
    };
    let (tally, _) = Tally::of_launch(&launch, &mut memory, &mut |work| work < 1 << 32);
    tally
        .findings(&memory)
        .filter(|it| it.check.severity() == base::Severity::Error)
        .for_each(|it| on_error(&it.message));
    let mismatch = |nan_is_any| {
        outputs.iter().find_map(|output| match arguments[output.position] {
            simulator::Argument::Buffer(index, _) => {
                output.first_mismatch(memory.buffers()[index].bytes(), nan_is_any)
            }
            _ => Some(format!("argument {} is no buffer", output.position)),
        })
    };
    mismatch(true).map_or(Ok(mismatch(false)), |it| Err(anyhow::Error::msg(it)))
}
