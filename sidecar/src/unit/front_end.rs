//! Between the project's files, options and devices, and the front end that knows none of them.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use base::DeviceInfo;
use driver::{FlatSource, Limits, Session, devices::Target, probe::Predefined};
use project::{BuildOptions, Diagnostic, Edit, FileRange, Fix, Note, ReadError, Reader};
use sema::{Define, Language, LoadError};

use super::{Unit, strings};

type Answers = BTreeMap<Vec<String>, BTreeMap<String, Predefined>>;

/// What a device's compiler takes for granted.
#[derive(Default)]
pub(crate) struct Device {
    target: sema::Target,
    /// What its driver has said of the macros that kernels test, by the options that were in force and by name.
    answers: Mutex<Answers>,
    pub(super) info: Option<DeviceInfo>,
}

impl Device {
    pub(super) fn new(info: &DeviceInfo) -> Device {
        let DeviceInfo { platform, opencl_version, .. } = info;
        // Without `-cl-std` the specification asks for 1.x, but these two take 3.0.
        let is_nvidia = platform.starts_with("NVIDIA");
        let prefers_3 =
            *opencl_version >= 300 && (is_nvidia || platform == "Portable Computing Language");
        let target = sema::Target {
            opencl_version: *opencl_version,
            default_version: if prefers_3 { 300 } else { info.opencl_c_version.min(120) },
            extensions: info.extensions.clone(),
            features: info.features.clone(),
            has_images: info.max_image_size.is_some(),
            address_bits: info.address_bits,
            is_little_endian: info.is_little_endian,
            // The best guess until the driver is asked, which it never is in a workspace that is not trusted.
            compiler_macros: Vec::from_iter(
                is_nvidia.then(|| Define::from_option("__NV_CL_C_VERSION=__OPENCL_C_VERSION__")),
            ),
        };
        Device { target, answers: Mutex::default(), info: Some(info.clone()) }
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

/// Moves a diagnostic from the spans of the translation unit to the user's files.
pub(super) fn locate(unit: &Unit, diagnostic: &sema::Diagnostic) -> Diagnostic {
    let sema::Diagnostic { severity, code, span, message, .. } = diagnostic;
    let top = || FileRange::top(&unit.file);
    let located = match unit.place(*span) {
        Some(range) => Diagnostic::new(*severity, range, message),
        None => Diagnostic::new(*severity, top(), format!("{message} (in the build options)")),
    };
    let included_at = (span.file.is_real() && span.file != unit.focus).then(|| {
        // A prelude has no line that includes it.
        let include = Some(unit.analysis.place_in_main(*span)).filter(|it| it.end > 0);
        include.and_then(|it| unit.place(it)).unwrap_or_else(top)
    });
    let note = |note: &sema::Note| {
        Some(Note { span: unit.place(note.span)?, message: note.message.clone() })
    };
    Diagnostic {
        code: *code,
        source: diagnostic.source.clone(),
        subject: diagnostic.subject.clone(),
        included_at,
        notes: diagnostic.notes.iter().filter_map(note).collect(),
        fixes: diagnostic.fixes.iter().filter_map(|it| locate_fix(unit, it)).collect(),
        ..located
    }
}

/// `None` if any of its edits cannot be made safely.
fn locate_fix(unit: &Unit, fix: &sema::Fix) -> Option<Fix> {
    let edit = |sema::Edit { span, text }: &sema::Edit| {
        let range =
            unit.place(*span).filter(|it| it.file.is_exact() && unit.can_edit(*span, text))?;
        Some(Edit { span: range, text: text.clone() })
    };
    Some(Fix {
        title: fix.title.clone(),
        edits: fix.edits.iter().map(edit).collect::<Option<_>>()?,
    })
}
