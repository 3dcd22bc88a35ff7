//! Private folders for the temporary files of drivers and compilers.
//!
//! Their owner removes them. Where it was killed together with everything that could do so, as at a
//! logout, the next server does: each folder holds a file that is locked while its owner lives.

use std::{
    env,
    fs::{self, File},
    io,
    path::Path,
    sync::Once,
    thread,
    time::Duration,
};

use tempfile::TempDir;

const PREFIX: &str = "opencl-workbench-scratch-";
const LOCK_FILE: &str = ".owner";
/// A younger folder may not be locked yet.
const MIN_ABANDONED_AGE: Duration = Duration::from_secs(60);

/// Dropping it removes the folder.
pub struct Scratch {
    _lock: File,
    folder: TempDir,
}

impl Scratch {
    pub fn new() -> io::Result<Scratch> {
        static SWEEP: Once = Once::new();
        SWEEP.call_once(|| _ = thread::Builder::new().spawn(|| remove_abandoned(&env::temp_dir())));
        Scratch::new_in(&env::temp_dir())
    }

    /// One in another folder than that for temporary files.
    pub fn inside(parent: &Path) -> io::Result<Scratch> {
        remove_abandoned(parent);
        Scratch::new_in(parent)
    }

    fn new_in(parent: &Path) -> io::Result<Scratch> {
        let mut builder = tempfile::Builder::new();
        // The user's source is written here.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(parent)?;
        let lock = File::create(folder.path().join(LOCK_FILE))?;
        // On a file system without locks, no other server can take one either.
        _ = lock.try_lock();
        Ok(Scratch { _lock: lock, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(self.path());
    }
}

/// Whether the folder for temporary files lacks the room that a build takes.
pub fn is_full() -> bool {
    const BUILD_SIZE: usize = 4 << 20;
    let written = tempfile::tempfile()
        .and_then(|mut file| io::Write::write_all(&mut file, &vec![1; BUILD_SIZE]));
    written.is_err()
}

pub fn full_advice() -> String {
    let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
    format!(
        "The temporary folder {} is full or cannot be written. Make room there, or name another in {variable}.",
        env::temp_dir().display()
    )
}

/// A process that was just killed may still finish making a file.
pub(crate) fn remove(folder: &Path) {
    _ = (0..3).any(|_| fs::remove_dir_all(folder).is_ok() || !folder.exists());
}

fn remove_abandoned(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for entry in entries.filter(|it| it.file_name().to_string_lossy().starts_with(PREFIX)) {
        if is_abandoned(&entry.path()) {
            remove(&entry.path());
        }
    }
}

fn is_abandoned(folder: &Path) -> bool {
    let modified = folder.symlink_metadata().ok().filter(|it| it.is_dir()).map(|it| it.modified());
    let age = modified.and_then(|it| it.ok()?.elapsed().ok());
    let lock = folder.join(LOCK_FILE);
    age.is_some_and(|it| it > MIN_ABANDONED_AGE)
        && match lock.symlink_metadata() {
            Ok(it) => it.is_file() && File::open(&lock).is_ok_and(|it| it.try_lock().is_ok()),
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        }
}

#[cfg(all(test, unix))]
mod tests {
    use std::{os::unix::fs::PermissionsExt, time::SystemTime};

    use super::*;

    #[test]
    fn only_old_folders_without_an_owner_are_swept() {
        let parent = tempfile::tempdir().unwrap();
        let make = |name: String| {
            let path = parent.path().join(name);
            fs::create_dir(&path).unwrap();
            fs::write(path.join(LOCK_FILE), "").unwrap();
            path
        };
        let owned = Scratch::new_in(parent.path()).unwrap();
        let [abandoned, young] = ["a", "b"].map(|it| make(format!("{PREFIX}{it}")));
        let foreign = make("other".to_owned());
        for folder in [owned.path(), &abandoned, &foreign] {
            let past = SystemTime::now() - 2 * MIN_ABANDONED_AGE;
            File::open(folder).unwrap().set_modified(past).unwrap();
        }
        remove_abandoned(parent.path());
        let left = [owned.path(), &abandoned, &young, &foreign].map(Path::exists);
        assert_eq!(left, [true, false, true, true]);
    }

    #[test]
    fn other_users_cannot_look_inside() {
        let scratch = Scratch::new().unwrap();
        assert_eq!(scratch.path().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}
