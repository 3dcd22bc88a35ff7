//! The fuzzer's targets. Each takes any text, and panics if a promise about it is broken.
//!
//! `npm run fuzz` searches for such texts. Those that it has found are in `findings/TARGET/`, and
//! the tests try them again.

pub mod analysis;
mod build_log;
mod editor;
mod host_source;
mod kernel;
mod options;

pub type Target = fn(&str);

pub const TARGETS: [(&str, Target); 7] = [
    ("syntax", kernel::syntax),
    ("front-end", kernel::front_end),
    ("editor", editor::features),
    ("build-log", build_log::verdict),
    ("options", options::options),
    ("opencl-json", options::manifest),
    ("host-source", host_source::kernels),
];

/// Of the server's threads, which the front end's nesting limits count on.
const STACK_SIZE: usize = 32 << 20;

/// Runs `work` as the server would.
pub fn on_large_stack(work: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
        thread.expect("a thread can be started").join().expect("the target does not panic");
    });
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use super::*;

    #[test]
    fn what_the_fuzzer_found_stays_mended() {
        let findings = Path::new(env!("CARGO_MANIFEST_DIR")).join("findings");
        for folder in findings.read_dir().unwrap().map(Result::unwrap) {
            let (_, target) = TARGETS.into_iter().find(|it| folder.file_name() == it.0).unwrap();
            for file in folder.path().read_dir().unwrap().map(Result::unwrap) {
                println!("{}", file.path().display());
                let bytes = fs::read(file.path()).unwrap();
                on_large_stack(|| target(&String::from_utf8_lossy(&bytes)));
            }
        }
    }
}
