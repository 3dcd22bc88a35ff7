//! Expands `${workspaceFolder}` and its kin, with VS Code's meanings.

use std::{
    ffi::OsStr,
    path::{MAIN_SEPARATOR_STR, Path},
};

use crate::Folder;

pub(crate) struct Variables<'a> {
    pub(crate) file: &'a Path,
    /// The workspace folder that holds the file.
    pub(crate) root: &'a Path,
    pub(crate) folders: &'a [Folder],
    pub(crate) file_system: &'a dyn base::FileSystem,
}

impl Variables<'_> {
    pub(crate) fn expand(&self, word: &str) -> Result<String, String> {
        let mut result = String::new();
        let mut rest = word;
        while let Some((before, from)) = rest.split_once("${")
            && let Some((name, after)) = from.split_once('}')
        {
            let value = self.value(name).ok_or_else(|| {
                format!(
                    "${{{name}}} in the build option {word} has no value. Use a variable such as \
                     ${{workspaceFolder}}, ${{fileDirname}} or ${{env:NAME}}."
                )
            })?;
            result.push_str(before);
            result.push_str(&value);
            rest = after;
        }
        Ok(result + rest)
    }

    fn value(&self, name: &str) -> Option<String> {
        fn text(part: impl AsRef<OsStr>) -> String {
            part.as_ref().to_string_lossy().into_owned()
        }
        let directory = self.file.parent()?;
        let relative = |path: &Path| text(path.strip_prefix(self.root).unwrap_or(path));
        if let Some(variable) = name.strip_prefix("env:") {
            return self.file_system.environment_variable(variable);
        }
        if let Some(folder) = name.strip_prefix("workspaceFolder:") {
            return self.folders.iter().find(|it| it.name == folder).map(|it| text(&it.path));
        }
        Some(match name {
            "workspaceFolder" | "workspaceRoot" | "fileWorkspaceFolder" | "cwd" => text(self.root),
            "workspaceFolderBasename" => text(self.root.file_name()?),
            "file" => text(self.file),
            "fileBasename" => text(self.file.file_name()?),
            "fileBasenameNoExtension" => text(self.file.file_stem()?),
            "fileExtname" => format!(".{}", text(self.file.extension()?)),
            "fileDirname" => text(directory),
            "fileDirnameBasename" => text(directory.file_name()?),
            "relativeFile" => relative(self.file),
            "relativeFileDirname" if directory == self.root => ".".to_owned(),
            "relativeFileDirname" => relative(directory),
            "userHome" => text(self.file_system.home_folder()?),
            "pathSeparator" | "/" => MAIN_SEPARATOR_STR.to_owned(),
            _ => return None,
        })
    }
}
