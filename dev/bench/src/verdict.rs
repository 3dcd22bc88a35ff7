//! How long the driver's verdict takes, beside a bare `clBuildProgram` of the same file.

use std::{path::Path, time::Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::{
    plain::Plain,
    samples::Samples,
    server::{Program, Server},
    workload::Workload,
};

const BUILDS: usize = 5;
const DELAY: f64 = 200.0;

pub fn run(ours: &Path) -> Result<()> {
    let plain = Plain::compile(include_str!("plain/build.c"), ours)?;
    println!("On {}:\n", plain.device);

    println!(
        "| File | Edit to verdict | Less the {DELAY} ms delay | Bare build | Ratio |\n|---|--:|--:|--:|--:|"
    );
    for workload in Workload::all()? {
        let mut bare = plain.command();
        bare.arg((BUILDS + 1).to_string()).arg(&workload.path).arg(workload.options.join(" "));
        let output = bare.current_dir(workload.root()).output()?;
        ensure!(output.status.success(), "the plain host program cannot build {}", workload.name());
        // On both sides the first build, which loads the driver's libraries, is left out.
        let bare: Samples =
            String::from_utf8(output.stdout)?.lines().skip(1).flat_map(str::parse).collect();

        let mut server = Server::start(
            Program::Ours(ours),
            workload.root(),
            json!({ "buildDelay": DELAY as u64, "buildTimeout": 600 }),
        )?;
        server.open(&workload.path, &workload.text_with(""))?;
        workload.wait_for_driver(&mut server)?;
        let mut verdicts = Samples::default();
        for edit in 0..BUILDS {
            let start = Instant::now();
            server.set_line(&workload.path, workload.line, &format!("(void){edit};"), true)?;
            let (end, state) = workload.wait_for_driver(&mut server)?;
            ensure!(state == "passed", "the build of {} {state}", workload.name());
            verdicts.add(start, end);
        }
        let (all, bare) = (verdicts.median(), bare.median());
        let (name, net) = (workload.name(), all - DELAY);
        println!("| `{name}` | {all:.0} ms | {net:.0} ms | {bare:.0} ms | {:.2} |", net / bare);
    }
    Ok(())
}
