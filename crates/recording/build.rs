//! Compiles the recorder, which this crate carries as bytes, so that the server stays one file.
//!
//! Cargo cannot yet hand a crate the library of another. The recorder has no dependencies, so one call of rustc does it.

use std::{env, fs, path::PathBuf, process::Command};

fn main() {
    let variable = |name: &str| env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"));
    let library = PathBuf::from(variable("OUT_DIR")).join("recorder.so");
    println!("cargo::rerun-if-changed=../recorder/src");
    let target = variable("TARGET");
    if !["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"].contains(&target.as_str()) {
        return fs::write(library, []).expect("the build folder can be written");
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([
        "../recorder/src/lib.rs",
        "--crate-name=recorder",
        "--crate-type=cdylib",
        "--edition=2024",
    ]);
    rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Clto", "-Cstrip=symbols", "--target", &target]);
    rustc.args(env::var("RUSTC_LINKER").map(|it| format!("-Clinker={it}")));
    let status = rustc.arg("-o").arg(library).status().expect("cargo names a compiler that runs");
    assert!(status.success(), "the recorder does not compile");
}
