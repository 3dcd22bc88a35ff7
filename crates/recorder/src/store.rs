//! The contents of buffers, in files that are named after them, so that equal contents are stored once.

use std::{
    fs::{self, File},
    hash::{DefaultHasher, Hasher},
    io,
    path::PathBuf,
};

use crate::{layout::STORE_FOLDER, session::Settings};

/// Why a launch is not captured.
pub(crate) enum Omission {
    OverCap,
    /// Continues a sentence that ends in "because".
    Because(String),
}

impl From<io::Error> for Omission {
    fn from(error: io::Error) -> Omission {
        Omission::Because(format!("its data could not be written: {error}"))
    }
}

/// What one launch adds to the store.
pub(crate) struct Batch<'a> {
    settings: &'a Settings,
    added: Vec<PathBuf>,
}

pub(crate) fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

impl Batch<'_> {
    pub(crate) fn new(settings: &Settings) -> Batch<'_> {
        Batch { settings, added: Vec::new() }
    }

    /// Returns the name of the file that holds these bytes.
    pub(crate) fn add(&mut self, bytes: &[u8]) -> Result<String, Omission> {
        let name = format!("{:016x}-{}.bin", hash(bytes), bytes.len());
        let folder = self.settings.folder.join(STORE_FOLDER);
        // All threads of all processes share the cap.
        let turn = File::open(&folder)?;
        turn.lock()?;
        let path = folder.join(&name);
        if path.exists() {
            return Ok(name);
        }
        let sizes = fs::read_dir(&folder)?.filter_map(|it| Some(it.ok()?.metadata().ok()?.len()));
        if sizes.sum::<u64>() + bytes.len() as u64 > self.settings.cap {
            return Err(Omission::OverCap);
        }
        let partial = folder.join("partial");
        fs::write(&partial, bytes).inspect_err(|_| _ = fs::remove_file(&partial))?;
        fs::rename(partial, &path)?;
        self.added.push(path);
        Ok(name)
    }

    /// Frees the room that a launch took before it was given up.
    pub(crate) fn discard(self) {
        self.added.iter().for_each(|it| _ = fs::remove_file(it));
    }
}
