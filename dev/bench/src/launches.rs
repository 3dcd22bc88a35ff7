//! The time that `run` reports for a kernel, beside a plain host program's.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{plain::Plain, samples::Samples};

const ROUNDS: usize = 5;
const LOCAL: usize = 256;

const ADD: &str = "c[i] = a[i] + b[i];";
const IN_PLACE: &str = "c[i] += a[i] * b[i];";
const ARITHMETIC: &str =
    "float x = a[i], y = b[i]; for (int n = 0; n < 2000; n++) x = x * 0.5f + y; c[i] = x;";

/// Each with its number of work-items, as a power of two.
const KERNELS: [(&str, &str, u32); 6] = [
    ("2,000 multiply-adds", ARITHMETIC, 20),
    ("Sum", ADD, 24),
    ("Sum in place", IN_PLACE, 24),
    ("Sum", ADD, 20),
    ("Sum in place", IN_PLACE, 20),
    ("Sum", ADD, 13),
];

pub fn run(ours: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let plain = Plain::compile(include_str!("plain/launch.c"), ours)?;
    println!("On {}:\n", plain.device);
    println!("| Kernel | Work-items | Reported | Plain host program | Difference |");
    println!("|---|--:|--:|--:|--:|");
    for (name, body, power) in KERNELS {
        let source = format!(
            "kernel void k(global const float *a, global const float *b, global float *c) \
             {{ size_t i = get_global_id(0); {body} }}"
        );
        let count = 1usize << power;
        let round =
            |_| Ok((reported(ours, folder, &source, count)?, timed(&plain, &source, count)?));
        let (us, them): (Vec<f64>, Vec<f64>) = (0..ROUNDS).map(round).collect::<Result<_>>()?;
        let [us, them] = [us, them].map(|it| Samples::from_iter(it).median() * 1000.0);
        let difference = (us / them - 1.0) * 100.0;
        println!("| {name} | 2^{power} | {us:.1} µs | {them:.1} µs | {difference:+.1}% |");
    }
    Ok(())
}

fn reported(ours: &Path, folder: &Path, source: &str, count: usize) -> Result<f64> {
    let ones = json!({ "count": count, "fill": 1 });
    let args = json!({ "a": ones, "b": ones, "c": ones });
    let run = json!({ "name": "k", "file": "k.cl", "kernel": "k", "global": [count], "local": [LOCAL], "args": args });
    fs::write(folder.join("k.cl"), source)?;
    fs::write(folder.join("opencl.json"), json!({ "runs": [run] }).to_string())?;
    let output = Command::new(ours).args(["run", "k", "--json"]).current_dir(folder).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report: Value = serde_json::from_slice(&output.stdout)?;
    report["timing"]["medianMs"].as_f64().context("the report has no time")
}

fn timed(plain: &Plain, source: &str, count: usize) -> Result<f64> {
    let output = plain.command().args([source, &count.to_string(), &LOCAL.to_string()]).output()?;
    ensure!(output.status.success(), "the plain host program failed");
    Ok(String::from_utf8(output.stdout)?.lines().flat_map(str::parse).collect::<Samples>().median())
}
