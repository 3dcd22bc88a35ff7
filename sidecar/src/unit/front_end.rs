//! Between the project's files, options and devices, and the front end that knows none of them.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use driver::{FlatSource, Limits, Session, devices::Target, probe::Predefined};
use project::{BuildOptions, Note, Place, Problem, ReadError, Reader, Severity};
use sema::{Define, FileId, Language, LoadError};
use serde_json::Value;

use super::{Unit, strings};
use crate::findings::{Finding, Fix, Judge};

type Answers = BTreeMap<Vec<String>, BTreeMap<String, Predefined>>;

/// What a device's compiler takes for granted.
#[derive(Default)]
pub(crate) struct Device {
    target: sema::Target,
    /// What its driver has said of the macros that kernels test, by the options that were in force and by name.
    answers: Mutex<Answers>,
    pub(super) limits: Option<lints::Limits>,
}

impl Device {
    pub(super) fn new(chosen @ Target { platform, device, .. }: &Target) -> Device {
        let text = |name| device.value(name).and_then(Value::as_str).unwrap_or_default();
        let names = |name| {
            let items = device.value(name).and_then(Value::as_array).into_iter().flatten();
            items.filter_map(|it| Some(it.as_str()?.split(' ').next()?.to_owned())).collect()
        };
        let opencl_version = version(text("CL_DEVICE_VERSION")).unwrap_or(120);
        // Without `-cl-std` the specification asks for 1.x, but these two take 3.0.
        let is_nvidia = platform.starts_with("NVIDIA");
        let prefers_3 =
            opencl_version >= 300 && (is_nvidia || platform == "Portable Computing Language");
        let newest_1 = version(text("CL_DEVICE_OPENCL_C_VERSION")).map_or(120, |it| it.min(120));
        let target = sema::Target {
            opencl_version,
            default_version: if prefers_3 { 300 } else { newest_1 },
            extensions: names("CL_DEVICE_EXTENSIONS"),
            features: names("CL_DEVICE_OPENCL_C_FEATURES"),
            has_images: text("CL_DEVICE_IMAGE_SUPPORT") != "CL_FALSE",
            address_bits: if device.value("CL_DEVICE_ADDRESS_BITS") == Some(&32.into()) {
                32
            } else {
                64
            },
            is_little_endian: text("CL_DEVICE_ENDIAN_LITTLE") != "CL_FALSE",
            // The best guess until the driver is asked, which it never is in a workspace that is not trusted.
            compiler_macros: Vec::from_iter(
                is_nvidia.then(|| Define::from_option("__NV_CL_C_VERSION=__OPENCL_C_VERSION__")),
            ),
        };
        Device { target, answers: Mutex::default(), limits: Some(super::lint::limits(chosen)) }
    }

    /// Asks the driver about those of its own macros that the source tests, unless it was asked before.
    pub(crate) async fn learn(
        &self,
        session: &mut Session,
        target: &Target,
        source: &FlatSource,
        limits: Limits,
    ) {
        let options = source.options().driver_arguments();
        let mut names = source.tested_compiler_macros();
        names.retain(|name| self.answers().get(&options).is_none_or(|it| !it.contains_key(name)));
        if !names.is_empty() {
            let answers = session.predefined(target, source, &names, limits).await;
            self.answers().entry(options).or_default().extend(names.into_iter().zip(answers));
        }
    }

    /// Whether something was learnt after the unit was analysed that bears on its source.
    pub(crate) fn has_news_for(&self, unit: &Unit, source: &FlatSource) -> bool {
        let (tested, assumed) =
            (source.tested_compiler_macros(), &unit.analysis.options().target.compiler_macros);
        self.learnt_macros(&unit.context.options).iter().any(|learnt| {
            let (Define::Set { name, .. } | Define::Unset(name)) = learnt;
            tested.contains(name) && !assumed.contains(learnt)
        })
    }

    fn learnt_macros(&self, options: &BuildOptions) -> Vec<Define> {
        let answers = self.answers();
        let define = |(name, answer): (&String, &Predefined)| match answer {
            Predefined::As(value) => Some(Define::Set { name: name.clone(), value: value.clone() }),
            Predefined::No => Some(Define::Unset(name.clone())),
            Predefined::Unknown => None,
        };
        answers.get(&options.driver_arguments()).into_iter().flatten().filter_map(define).collect()
    }

    fn answers(&self) -> MutexGuard<'_, Answers> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// 120 for `OpenCL 1.2 ...` and for `OpenCL C 1.2 ...`.
fn version(text: &str) -> Option<u16> {
    let (major, minor) = text.split(' ').find_map(|it| it.split_once('.'))?;
    let digit = |it: &str| it.parse::<u8>().ok().map(u16::from);
    Some(digit(major)? * 100 + digit(minor)? * 10)
}

pub(super) fn options(options: &BuildOptions, device: &Device) -> sema::Options {
    let has = |flag| options.other.iter().any(|it| it == flag);
    let defines = options.macros.iter().flat_map(|it| {
        let set = it.value.clone().map(|value| Define::Set { name: it.head.clone(), value });
        [Define::Unset(it.name().to_owned())].into_iter().chain(set)
    });
    let mut target = device.target.clone();
    target.compiler_macros.extend(device.learnt_macros(options));
    sema::Options {
        language: options.standard.as_deref().and_then(Language::from_cl_std),
        defines: defines.collect(),
        include_folders: options.include_dirs.clone(),
        preludes: options.prelude.clone(),
        single_precision_constants: has("-cl-single-precision-constant"),
        fast_relaxed_math: has("-cl-fast-relaxed-math"),
        target,
    }
}

pub(super) struct Loader<'a>(pub(super) &'a Reader<'a>);

impl sema::Loader for Loader<'_> {
    fn load(&self, path: &Path) -> Result<sema::Source, LoadError> {
        match self.0.read(path) {
            Ok(file) => Ok(sema::Source { text: strings::code(&file), revision: file.revision() }),
            Err(ReadError::NotFound) => Err(LoadError::NotFound),
            Err(error) => Err(LoadError::Unreadable(error.to_string())),
        }
    }
}

pub(super) fn finding(unit: &Unit, diagnostic: &sema::Diagnostic) -> Finding {
    let severity = match diagnostic.severity {
        sema::Severity::Error => Severity::Error,
        sema::Severity::Warning => Severity::Warning,
    };
    let span = diagnostic.span;
    let mut problem = match unit.place(span) {
        Some(place) => Problem::new(severity, place, &diagnostic.message),
        None => {
            let message = format!("{} (in the build options)", diagnostic.message);
            Problem::new(severity, Place::top(&unit.file), message)
        }
    };
    if span.file.is_real() && span.file != unit.focus {
        // A prelude has no line that includes it.
        let at = Some(unit.analysis.place_in_main(span))
            .filter(|it| it.file == FileId::MAIN && it.end > 0);
        problem.included_at =
            Some(at.and_then(|it| unit.place(it)).unwrap_or_else(|| Place::top(&unit.file)));
    }
    let note =
        |it: &sema::Note| Some(Note { place: unit.place(it.span)?, message: it.message.clone() });
    problem.notes = diagnostic.notes.iter().filter_map(note).collect();
    Finding {
        code: Some(diagnostic.code.as_str()),
        subject: diagnostic.subject.clone(),
        fixes: diagnostic.fixes.iter().filter_map(|it| fix(unit, it)).collect(),
        ..Finding::new(problem, Judge::FrontEnd)
    }
}

pub(super) fn fix(unit: &Unit, fix: &sema::Fix) -> Option<Fix> {
    if !fix.edits.iter().all(|it| unit.can_edit(it.span, &it.text)) {
        return None;
    }
    let edits = fix
        .edits
        .iter()
        .map(|it| Some((unit.place(it.span).filter(|it| it.file.is_exact())?, it.text.clone())));
    Some(Fix { title: fix.title.clone(), edits: edits.collect::<Option<_>>()? })
}
