//! What `record` adds to a program of many short launches, and the memory of a run beside the size of its buffers.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::{plain::Plain, samples::Samples, server};

const ROUNDS: usize = 21;
const BUFFER_MB: f64 = 512.0;

pub fn run(ours: &Path) -> Result<()> {
    let (plain, folder) =
        (Plain::compile(include_str!("plain/many.c"), ours)?, tempfile::tempdir()?);
    println!("On {}:\n", plain.device);
    println!(
        "| 10,000 launches | The launches alone | Recorded | Added | The whole program | Recorded | Added |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (name, every) in [("Waiting for each", "1"), ("Waiting once", "10000")] {
        let mut alone = plain.command();
        alone.arg(every);
        let mut recorded = Command::new(ours);
        recorded
            .args(["record", "--"])
            .arg(alone.get_program())
            .arg(every)
            .current_dir(folder.path());
        recorded.envs(alone.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let rounds = (0..ROUNDS).map(|_| Ok([times(&mut alone)?, times(&mut recorded)?]));
        let rounds: Vec<[[f64; 2]; 2]> = rounds.collect::<Result<_>>()?;
        let cells = [0, 1].map(|part| {
            let [alone, recorded] = [0, 1]
                .map(|side| Samples::from_iter(rounds.iter().map(|it| it[side][part])).median());
            format!("{alone:.1} ms | {recorded:.1} ms | {:+.1}%", (recorded / alone - 1.0) * 100.0)
        });
        println!("| {name} | {} |", cells.join(" | "));
    }

    let idle = peak_memory(ours, folder.path(), 1)?;
    let peak = peak_memory(ours, folder.path(), (BUFFER_MB as u64) << 18)?;
    let (ratio, net) = (peak / BUFFER_MB, (peak - idle) / BUFFER_MB);
    println!(
        "\nA run in place on {BUFFER_MB} MB, with an `expect`: {peak:.0} MB, or {ratio:.2} times."
    );
    println!("On one element it takes {idle:.0} MB. Without that it is {net:.2} times.");
    Ok(())
}

/// The milliseconds of the launches, and of the whole command.
fn times(command: &mut Command) -> Result<[f64; 2]> {
    let start = Instant::now();
    let output = command.output()?;
    let whole = start.elapsed().as_secs_f64() * 1000.0;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok([String::from_utf8(output.stdout)?.trim().parse()?, whole])
}

/// The highest sum of the resident memory of `run` and its workers, in megabytes.
fn peak_memory(ours: &Path, folder: &Path, count: u64) -> Result<f64> {
    let args = json!({ "a": { "fill": 1, "expect": { "fill": 2 } } });
    let run = json!({ "name": "twice", "file": "k.cl", "kernel": "k", "global": [count], "repeat": 3, "args": args });
    fs::write(folder.join("k.cl"), "kernel void k(global float *a) { a[get_global_id(0)] *= 2; }")?;
    fs::write(folder.join("opencl.json"), json!({ "runs": [run] }).to_string())?;
    let mut process = Command::new(ours)
        .args(["run", "twice"])
        .current_dir(folder)
        .stdout(Stdio::null())
        .spawn()?;
    let mut peak = 0.0f64;
    loop {
        peak = peak.max(
            server::memory(process.id(), "VmRSS") + server::children_memory(process.id(), "VmRSS"),
        );
        if let Some(status) = process.try_wait()? {
            ensure!(status.success(), "the run failed");
            return Ok(peak);
        }
        thread::sleep(Duration::from_millis(2));
    }
}
