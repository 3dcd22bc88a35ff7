//! Runs the target that `FUZZ_TARGET` names: under libFuzzer, or in a plain build on the given files.

#![cfg_attr(fuzzing, no_main)]

use std::env;

fn run(input: &[u8]) {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    let Some((_, target)) = fuzz::TARGETS.into_iter().find(|it| it.0 == name) else {
        eprintln!("Set FUZZ_TARGET to one of {:?}.", fuzz::TARGETS.map(|it| it.0));
        std::process::exit(2);
    };
    target(&String::from_utf8_lossy(input));
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| run(input));

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    for path in env::args_os().skip(1) {
        let input = std::fs::read(path)?;
        fuzz::on_large_stack(|| run(&input));
    }
    Ok(())
}
