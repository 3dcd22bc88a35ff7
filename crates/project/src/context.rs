//! Decides what a file is built with.
//!
//! Options add up in this order, the later winning: the nearest `compile_flags.txt`, the settings,
//! the configuration of the nearest `opencl.json`, and the caller's own, such as a run's. Below them all,
//! the `workspace` crate adds what the host code says.

#[cfg(all(test, unix))]
mod tests;

use std::{path::Path, sync::Arc};

use base::Trust;

use crate::{
    BuildOptions, Diagnostic, FileRange, Folder, IncludeIndex, Reader, SourceFile, Target,
    compile_flags,
    inferred::Inference,
    manifest::{Found, Manifest, Manifests},
    options::{variables::Variables, words},
};

/// The folders and the settings of an editor window, or the arguments of a command.
#[derive(Debug, Clone, Default)]
pub struct Project {
    pub folders: Vec<Folder>,
    /// The build options of the settings, as the user wrote them.
    pub options: Vec<String>,
    /// Of the configurations that match a file, the one whose name comes first here is used.
    pub preferred_configurations: Vec<String>,
    pub trust: Trust,
    pub manifests: Manifests,
    pub includes: IncludeIndex,
}

/// What one build wants beyond the project's defaults.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Choice {
    /// The name of a configuration, which takes precedence over the preferred ones.
    pub configuration: Option<String>,
    /// More build options, as the user wrote them; paths are relative to `opencl.json`.
    pub options: Vec<String>,
    /// Whether to build as a recorded program did: with no option from `compile_flags.txt` or the settings, and none
    /// from the file's first written configuration, which otherwise precedes a recorded one.
    pub is_replay: bool,
}

#[derive(Debug, Clone, Default)]
pub struct BuildContext {
    pub options: BuildOptions,
    pub manifest: Option<Found>,
    /// The names of the configurations that match the file.
    pub configurations: Vec<String>,
    /// The configuration in use: its index in the manifest, and its name.
    pub configuration: Option<(usize, String)>,
    /// Diagnostics for the options and the project's files. What could be understood is in force.
    pub problems: Vec<Diagnostic>,
    /// The options that were left out because the workspace is not trusted.
    pub withheld: Vec<String>,
    /// The files and settings that gave options, in the order in which they apply.
    pub origins: Vec<&'static str>,
    pub target: Option<Arc<Target>>,
    /// False where a recording tells what the host does, or the configuration says `"infer": false`.
    pub takes_host_options: bool,
    /// The part of `options` that is from the host code. `None` if there is no host code to ask.
    pub inference: Option<Arc<Inference>>,
}

impl Project {
    pub fn context(
        &self,
        file: &Arc<SourceFile>,
        choice: &Choice,
        reader: &Reader<'_>,
    ) -> BuildContext {
        let folder = self.folder_of(file.path());
        let root = self.root_of(file);
        let variables = Variables {
            file: file.path(),
            root,
            folders: &self.folders,
            file_system: reader.files().file_system(),
        };
        let mut context =
            BuildContext { takes_host_options: !choice.is_replay, ..BuildContext::default() };

        match reader
            .find_upward(file.directory(), compile_flags::FILE_NAME)
            .filter(|_| !choice.is_replay)
        {
            Some(Ok(flags)) => {
                context.origins.push(compile_flags::FILE_NAME);
                context.problems.extend(compile_flags::add(&mut context.options, &flags))
            }
            Some(Err(diagnostic)) => context.problems.push(diagnostic),
            None => {}
        }
        if self.trust != Trust::Trusted {
            context.withheld = context.options.remove_harmful(&BuildOptions::default());
        }
        let settings = folder.and_then(|it| it.options.as_ref()).unwrap_or(&self.options);
        if !choice.is_replay {
            context.origins.extend((!settings.is_empty()).then_some("the settings"));
            context.add_items(settings, &variables, root, || FileRange::top(file));
        }
        let users_own = context.options.clone();

        let found = self.manifests.find(file.directory(), reader);
        let manifest = found.as_ref().and_then(|it| it.manifest.as_deref());
        context.problems.extend(found.iter().flat_map(|it| it.problems.clone()));
        if let Some(manifest) = manifest {
            let matching = manifest.configurations_of(file.path());
            context.configurations =
                matching.iter().map(|it| manifest.configuration_name(*it)).collect();
            let mut wanted = choice.configuration.iter().chain(&self.preferred_configurations);
            let position =
                wanted.find_map(|name| context.configurations.iter().position(|it| it == name));
            if let Some(&index) = matching.get(position.unwrap_or(0)) {
                context.configuration = Some((index, manifest.configuration_name(index)));
                let is_layered = manifest.is_recorded(index) && !choice.is_replay;
                let written = matching.iter().find(|it| is_layered && !manifest.is_recorded(**it));
                for base in written.into_iter().flat_map(|it| manifest.lineage(*it)) {
                    context.add_options(manifest, base, &variables, reader);
                }
                context.add_configuration(manifest, index, &variables, reader);
            }
        }
        let base = manifest.map_or(root, Manifest::directory);
        context.add_items(&choice.options, &variables, base, || FileRange::top(file));

        if self.trust != Trust::Trusted {
            context.withheld.extend(context.options.remove_harmful(&users_own));
        }
        // A standard that the project sets for its C kernels is not meant for this one.
        if crate::has_extension(file.path(), "clcpp") && !context.options.is_cpp() {
            context.options.standard = Some("CLC++".to_owned());
        }
        // A file of the prelude is itself preceded only by those before it.
        let prelude = &mut context.options.prelude;
        let own = prelude
            .iter()
            .position(|path| reader.read(path).is_ok_and(|it| it.identity() == file.identity()));
        prelude.truncate(own.unwrap_or(prelude.len()));
        // Host programs nearly always pass the kernel's own folder, so headers beside it need no
        // setting, whichever way and from wherever they are included.
        context.options.add_include_dir(file.directory().to_owned());
        BuildContext { manifest: found, ..context }
    }

    /// The innermost folder that holds the path.
    pub fn folder_of(&self, path: &Path) -> Option<&Folder> {
        let holders = self.folders.iter().filter(|it| path.starts_with(&it.path));
        holders.max_by_key(|it| it.path.as_os_str().len())
    }

    /// What `${workspaceFolder}` means for a file. One outside every folder takes the first, as
    /// VS Code's own variables do.
    pub fn root_of<'a>(&'a self, file: &'a SourceFile) -> &'a Path {
        self.folder_of(file.path()).or(self.folders.first()).map_or(file.directory(), |it| &it.path)
    }
}

impl BuildContext {
    fn add_configuration(
        &mut self,
        manifest: &Manifest,
        index: usize,
        variables: &Variables<'_>,
        reader: &Reader<'_>,
    ) {
        let lineage = manifest.lineage(index);
        if let Some(name) = &manifest.contents.configurations[lineage[0]].extends {
            let message = format!(
                "{name:?} cannot be extended: no configuration has that name, or it extends this one. Name another."
            );
            self.problems
                .push(Diagnostic::error(place(manifest, lineage[0], &["extends"]), message));
        }
        for index in lineage {
            self.add_options(manifest, index, variables, reader);
            for (number, name) in manifest.contents.configurations[index].prelude.iter().enumerate()
            {
                let path = manifest.resolve(name);
                if let Err(error) = reader.read(&path) {
                    let message =
                        format!("The prelude {} cannot be read: {error}.", path.display());
                    let place = place(manifest, index, &["prelude", &number.to_string()]);
                    self.problems.push(Diagnostic::error(place, message));
                }
                self.options.add_prelude(path);
            }
        }
    }

    /// All of a configuration but its prelude.
    fn add_options(
        &mut self,
        manifest: &Manifest,
        index: usize,
        variables: &Variables<'_>,
        reader: &Reader<'_>,
    ) {
        let configuration = &manifest.contents.configurations[index];
        self.add_items(&configuration.options, variables, manifest.directory(), || {
            place(manifest, index, &["options"])
        });
        let origin =
            if manifest.is_recorded(index) { "a recording" } else { crate::manifest::FILE_NAME };
        self.origins.extend((!self.origins.contains(&origin)).then_some(origin));
        self.takes_host_options &=
            configuration.infer != Some(false) && !manifest.is_recorded(index);
        match configuration.target.as_ref().map(|it| Target::read(it, manifest, reader)) {
            Some(Ok(target)) => self.target = Some(Arc::new(target)),
            Some(Err(message)) => {
                self.problems.push(Diagnostic::error(place(manifest, index, &["target"]), message))
            }
            None => {}
        }
    }

    /// Adds a list of build options as the user wrote it. Relative paths start at `base`, and errors are shown at `place`.
    ///
    /// Variables are expanded after splitting, so a folder's name can never turn into two options.
    fn add_items(
        &mut self,
        items: &[String],
        variables: &Variables<'_>,
        base: &Path,
        place: impl Fn() -> FileRange,
    ) {
        let (mut words, mut errors) = words::split(items);
        for word in &mut words {
            match variables.expand(word) {
                Ok(expanded) => *word = expanded,
                Err(error) => errors.push(error),
            }
        }
        errors.extend(self.options.add(words, base));
        self.problems.extend(errors.into_iter().map(|it| Diagnostic::error(place(), it)));
    }
}

fn place(manifest: &Manifest, configuration: usize, rest: &[&str]) -> FileRange {
    manifest.place(&[&["configurations", &configuration.to_string()], rest].concat())
}
