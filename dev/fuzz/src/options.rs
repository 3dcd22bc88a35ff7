//! Build options, from the settings and from the project's files.

use std::{path::PathBuf, sync::Arc};

use project::{
    BuildContext, Choice, Files, Folder, Project, SourceFile,
    manifest::{self, Manifest, run},
};

use crate::kernel::MAIN;

/// Each line is an item of the setting, and then the whole is a `compile_flags.txt`.
pub(crate) fn options(input: &str) {
    let items = input.split('\n').map(|it| it.replace('\x0c', "\n"));
    context(items.collect(), &file("/fuzz/unused", ""));
    context(Vec::new(), &file("/fuzz/compile_flags.txt", input));
}

/// An edit of ours must leave a good `opencl.json` good.
pub(crate) fn manifest(input: &str) {
    let json = |text: &str| file("/fuzz/opencl.json", text);
    context(Vec::new(), &json(input));
    let Some(Manifest { file, contents, .. }) = Manifest::parse(&json(input)).0 else { return };
    let first = (!contents.configurations.is_empty()).then_some(0);
    let with_option =
        manifest::edit::add(file.text(), first, &manifest::edit::Addition::option("-DA=\"b\""));
    let tuned = run::keep_setup(file.text(), 0, None, &["-DA=2".to_owned()]);
    for edited in with_option.iter().chain(&tuned) {
        let (manifest, problems) = Manifest::parse(&json(edited));
        assert!(manifest.is_some(), "{edited}\n{problems:?}");
    }
}

fn context(options: Vec<String>, project_file: &Arc<SourceFile>) {
    let mut files = Files::default();
    files.set_buffer(project_file.clone());
    let folder = Folder { name: "fuzz".to_owned(), path: PathBuf::from("/fuzz"), options: None };
    let workspace = Project { folders: vec![folder], options, ..Project::default() };
    let BuildContext { options, problems, .. } =
        workspace.context(&file(MAIN, ""), &Choice::default(), &files.reader());
    for place in problems.iter().map(|it| &it.span) {
        assert!(place.file.text().get(place.range.clone()).is_some(), "{place:?}");
    }
    // Each macro becomes one line of the driver's text, and the rest one C string.
    let words = options.macros.iter().map(ToString::to_string).chain(options.driver_arguments());
    for word in words {
        assert!(!word.contains(['\n', '\r', '\0']), "{word:?}");
    }
}

fn file(path: &str, text: &str) -> Arc<SourceFile> {
    Arc::new(SourceFile::new(path.into(), text))
}
