//! Edits that add to a configuration of `opencl.json`: a prelude or `-D` for an unknown name, `-I` for a missing
//! header, a target for a vendor's name, and all that was inferred from the host code.

use std::{path::PathBuf, sync::Arc};

use base::Code;
use project::{
    Diagnostic, FileRange, SourceFile,
    manifest::{self, Found, Manifest, edit::Addition},
};

use crate::{ManifestEdit, Snapshot, Unit, neighbours};

/// Where a header of the missing name is in many folders, more offers would only be noise.
const MAX_FOLDERS: usize = 5;

pub struct OptionFix {
    pub title: String,
    pub edit: ManifestEdit,
    /// The value that was guessed, in the text after the edit. The user will want to type over it.
    pub guess: Option<FileRange>,
}

pub fn option_fixes(unit: &Unit, diagnostic: &Diagnostic, snapshot: &Snapshot) -> Vec<OptionFix> {
    let Some(target) = Target::of(unit, snapshot) else { return Vec::new() };
    let mut fixes = vendor_fixes(unit, diagnostic, &target, snapshot);
    if let Some(subject) = &diagnostic.subject {
        if matches!(diagnostic.code, Code::UnknownName | Code::UnknownType) {
            fixes.extend(prelude_fixes(unit, subject, &target, snapshot));
        }
        fixes.extend(flag_fixes(unit, diagnostic, subject, &target, snapshot));
    }
    fixes
}

/// Writes the options that the unit takes from its host code, but for stand-ins, into a configuration of its own.
pub fn save_inference(unit: &Unit, snapshot: &Snapshot) -> Result<ManifestEdit, String> {
    let name = unit.kernel.name();
    let target = Target::of(unit, snapshot).ok_or("Mend the errors in opencl.json first.")?;
    let mut addition = Addition::default();
    if let Some(inference) = &unit.context.inference {
        let known =
            inference.macros.iter().filter(|it| !it.is_stand_in()).filter_map(|it| it.to_option());
        addition.options.extend(known.map(|it| it.to_string().replace('"', "\\\"")));
        addition
            .options
            .extend(inference.include_dirs.iter().map(|it| include_option(&target.relative(it))));
        addition.options.extend(
            inference
                .standard
                .iter()
                .map(|it| format!("-cl-std={it}"))
                .chain(inference.flags.clone()),
        );
        addition.prelude = inference.prelude.iter().map(|it| target.relative(it)).collect();
    }
    if addition.options.is_empty() && addition.prelude.is_empty() {
        return Err(match unit.unknown_value_error().filter(|_| unit.has_stand_ins()) {
            Some(error) => error.message,
            None => format!("{name} takes no options from host code that opencl.json lacks."),
        });
    }
    let (_, text) = target
        .scopes(snapshot, &addition)
        .into_iter()
        .next()
        .ok_or("opencl.json cannot be changed.")?;
    Ok(target.fix(String::new(), &text, None).edit)
}

fn prelude_fixes(unit: &Unit, name: &str, target: &Target, snapshot: &Snapshot) -> Vec<OptionFix> {
    let fix = |definition: FileRange| {
        // A written prelude takes the place of the inferred one.
        let inferred = unit.context.inference.iter().flat_map(|it| &it.prelude).map(|it| &**it);
        let prelude =
            inferred.chain([definition.file.path()]).map(|it| target.relative(it)).collect();
        let (_, text) = target
            .scopes(snapshot, &Addition { prelude, ..Addition::default() })
            .into_iter()
            .next()?;
        let shown = project::relative_path(unit.kernel.directory(), definition.file.path());
        Some(target.fix(format!("Add {shown} as a prelude"), &text, None))
    };
    let definitions = neighbours::definitions(unit, name, snapshot).into_iter();
    definitions.filter(|it| it.file != unit.kernel).filter_map(fix).collect()
}

/// For an error on a line that uses a vendor's extension, when that vendor is not the target.
fn vendor_fixes(
    unit: &Unit,
    diagnostic: &Diagnostic,
    target: &Target,
    snapshot: &Snapshot,
) -> Vec<OptionFix> {
    let line = FileRange::line(&diagnostic.span.file, diagnostic.span.start().line);
    let mut words = syntax::lexer::lex(line.text()).map(|it| &line.text()[it.range()]);
    let vendor = words
        .find_map(reference::vendors::vendor_of)
        .filter(|_| diagnostic.rule().is_none() && unit.context.target.is_none());
    let Some(name) = vendor.and_then(|it| it.target) else { return Vec::new() };
    let scopes =
        target.scopes(snapshot, &Addition { target: Some(name.to_owned()), ..Addition::default() });
    scopes
        .into_iter()
        .map(|(scope, text)| target.fix(format!("Check for the target {name}{scope}"), &text, None))
        .collect()
}

fn include_option(folder: &str) -> String {
    if folder.contains([' ', '\'']) { format!("-I \"{folder}\"") } else { format!("-I{folder}") }
}

fn flag_fixes(
    unit: &Unit,
    diagnostic: &Diagnostic,
    subject: &str,
    target: &Target,
    snapshot: &Snapshot,
) -> Vec<OptionFix> {
    match diagnostic.code {
        Code::UnknownName | Code::UnknownType if may_be_defined_by_host(diagnostic, subject) => {
            let value = if diagnostic.code == Code::UnknownType { "float" } else { "1" };
            let option = format!("-D{subject}={value}");
            let fix = |(scope, text): (String, String)| {
                target.fix(format!("Define {subject}{scope}..."), &text, Some((&option, value)))
            };
            target.scopes(snapshot, &Addition::option(&option)).into_iter().map(fix).collect()
        }
        Code::MissingInclude => {
            let name = subject.trim_matches(['"', '<', '>']);
            let folders =
                snapshot.files.folders_holding(snapshot.project.root_of(&unit.file), name.as_ref());
            let fix = |folder: &PathBuf| {
                let folder = target.relative(folder);
                let (_, text) =
                    target.scopes(snapshot, &Addition::option(&include_option(&folder))).pop()?;
                Some(target.fix(format!("Add this include folder: {folder}"), &text, None))
            };
            folders.iter().take(MAX_FOLDERS).filter_map(fix).collect()
        }
        _ => Vec::new(),
    }
}

/// False for a function, and for a name that is one typo away from a known one. Macros come in families, though, such
/// as `TILE_M` and `TILE_N`, and `N` is seldom a mistyped `n`.
fn may_be_defined_by_host(diagnostic: &Diagnostic, name: &str) -> bool {
    let FileRange { file, range } = &diagnostic.span;
    let is_called = file.text()[range.end..].starts_with('(');
    let is_sibling = |known: &str| {
        let stem = |identifier: &str| {
            identifier
                .trim_end_matches(|it: char| it.is_ascii_digit())
                .rsplit_once('_')
                .filter(|it| it.1.len() <= 1)
                .map(|it| it.0.to_owned())
        };
        name == name.to_uppercase()
            && (name.len() <= 2 || stem(name).is_some_and(|it| Some(it) == stem(known)))
    };
    !is_called
        && diagnostic.fixes.iter().flat_map(|it| &it.edits).all(|edit| is_sibling(&edit.text))
}

/// The `opencl.json` and the configuration that a kernel's new option belongs in.
struct Target {
    file: Arc<SourceFile>,
    /// `None` if there is neither the file nor a recording.
    manifest: Option<Arc<Manifest>>,
    configuration: Option<usize>,
    /// The kernel's path from the file's folder.
    kernel: String,
}

impl Target {
    /// `None` while the file has an error, as its configurations may not be those in force.
    fn of(unit: &Unit, snapshot: &Snapshot) -> Option<Target> {
        let configuration = unit.context.configuration.as_ref().map(|(index, _)| *index);
        let (file, manifest) = match &unit.context.manifest {
            Some(Found { manifest: Some(manifest), .. }) if !manifest.exists => {
                (manifest.file.clone(), Some(manifest.clone()))
            }
            Some(found) => {
                let file = snapshot.files.read(&found.path).ok().filter(|it| it.is_exact())?;
                let manifest = found.manifest.clone().filter(|it| it.file == file)?;
                (file, Some(manifest))
            }
            None => (snapshot.new_manifest(unit.kernel.path()), None),
        };
        let kernel = project::relative_path(file.directory(), unit.kernel.path());
        Some(Target { file, manifest, configuration, kernel })
    }

    fn relative(&self, path: &std::path::Path) -> String {
        project::relative_path(self.file.directory(), path)
    }

    /// The ways to make an addition, the narrowest first: the end of each one's title, and the file's new text.
    fn scopes(&self, snapshot: &Snapshot, addition: &Addition) -> Vec<(String, String)> {
        let (manifest, index) = (self.manifest.as_deref(), self.configuration);
        let shared = manifest::edit::add(self.file.text(), index, addition);
        let own = manifest::edit::add_for_file(manifest, index, &self.kernel, addition);
        let scopes = match manifest.zip(index) {
            None => [(String::new(), own), (" for all files".to_owned(), shared)],
            Some((manifest, index)) if manifest.is_recorded(index) => {
                [(String::new(), own), (String::new(), None)]
            }
            Some((manifest, index))
                if manifest.contents.configurations[index].is_only_for(&self.kernel) =>
            {
                [(String::new(), shared), (String::new(), None)]
            }
            Some((manifest, index)) => {
                let name = manifest.configuration_name(index);
                // A configuration that the user has chosen would outrank a new one.
                let own =
                    own.filter(|_| !snapshot.project.preferred_configurations.contains(&name));
                [
                    (String::new(), own),
                    (format!(" for all files of the configuration {name}"), shared),
                ]
            }
        };
        scopes.into_iter().filter_map(|(words, text)| Some((words, text?))).collect()
    }

    /// `text` is the file's new text. `guess` is the new option, and the value at its end.
    fn fix(&self, title: String, text: &str, guess: Option<(&str, &str)>) -> OptionFix {
        let is_new = self.manifest.as_ref().is_none_or(|it| !it.exists);
        let edit = ManifestEdit::from_first_change(&self.file, text, is_new);
        let guess = guess.and_then(|(option, value)| {
            let end = edit.edit.span.range.start + edit.edit.text.find(option)? + option.len();
            Some(FileRange {
                file: Arc::new(self.file.with_text(text)),
                range: end - value.len()..end,
            })
        });
        OptionFix { title, edit, guess }
    }
}
