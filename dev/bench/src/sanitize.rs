//! Sanitize beside `oclgrind --data-races --uninitialized`, as whole commands, and how its time and memory grow.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use crate::{plain::Plain, samples::Samples, server};

const ROUNDS: usize = 5;

/// A kernel `k`, whose parameters are `a`, `b`, `c` and so on.
struct Workload {
    name: &'static str,
    source: &'static str,
    /// The size that is compared, and one with about ten times the work.
    sizes: [u64; 2],
    /// For a size: the work, and the arguments of plain/launch_once.c.
    launch: fn(u64) -> (u64, String),
}

pub(crate) const MATRIX_PRODUCT: &str =
    "kernel void k(global const float *a, global const float *b, global float *c, int d) {
    local float left[16][16], right[16][16];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int tile = 0; tile < d; tile += 16) {
        left[y][x] = a[row * d + tile + x];
        right[y][x] = b[(tile + y) * d + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 16; i++) sum += left[y][i] * right[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * d + column] = sum;
}";

const WORKLOADS: [Workload; 5] = [
    Workload {
        name: "Tiled matrix product",
        source: MATRIX_PRODUCT,
        sizes: [192, 416],
        launch: |n| (n * n * n, format!("{n} {n} 16 16 b{0} b{0} b{0} i{n}", n * n)),
    },
    Workload {
        name: "Reduction",
        source: "kernel void k(global const float *a, global float *b) {
            local float part[256];
            int own = get_local_id(0);
            part[own] = a[get_global_id(0)];
            for (int half_ = 128; half_ > 0; half_ /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (own < half_) part[own] += part[own + half_];
            }
            if (own == 0) b[get_group_id(0)] = part[0];
        }",
        sizes: [1 << 20, 10 << 20],
        launch: |n| (n, format!("{n} 1 256 1 b{n} b{}", n / 256)),
    },
    Workload {
        name: "5 × 5 image filter",
        source: "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        constant float weights[5] = { 0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f };
        kernel void k(read_only image2d_t a, write_only image2d_t b) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            float4 sum = 0;
            for (int y = -2; y <= 2; y++)
                for (int x = -2; x <= 2; x++)
                    sum += weights[y + 2] * weights[x + 2] * read_imagef(a, edge, at + (int2)(x, y));
            write_imagef(b, at, sum);
        }",
        sizes: [384, 1216],
        launch: |n| (n * n, format!("{n} {n} 16 16 r{n} w{n}")),
    },
    Workload {
        name: "N-body",
        source: "kernel void k(global const float4 *a, global float4 *b, int c) {
            float4 own = a[get_global_id(0)], pull = 0;
            for (int i = 0; i < c; i++) {
                float4 other = a[i], way = other - own;
                way.w = 0;
                float inverse = rsqrt(dot(way, way) + 0.01f);
                pull += way * (other.w * inverse * inverse * inverse);
            }
            b[get_global_id(0)] = pull;
        }",
        sizes: [2048, 6400],
        launch: |n| (n * n, format!("{n} 1 64 1 b{0} b{0} i{n}", 4 * n)),
    },
    Workload {
        name: "SHA-1 of one block each",
        source: "kernel void k(global const float *a, global float *b) {
            uint id = get_global_id(0), w[16], p = 0x67452301, q = 0xefcdab89, r = 0x98badcfe, s = 0x10325476, t = 0xc3d2e1f0;
            for (int i = 0; i < 16; i++) w[i] = as_uint(a[id * 16 + i]);
            for (int i = 0; i < 80; i++) {
                if (i >= 16) w[i & 15] = rotate(w[i - 3 & 15] ^ w[i - 8 & 15] ^ w[i - 14 & 15] ^ w[i & 15], 1u);
                uint f = i < 20 ? bitselect(s, r, q) + 0x5a827999 : i < 40 ? (q ^ r ^ s) + 0x6ed9eba1
                       : i < 60 ? (q & r | q & s | r & s) + 0x8f1bbcdc : (q ^ r ^ s) + 0xca62c1d6;
                uint next = rotate(p, 5u) + f + t + w[i & 15];
                t = s, s = r, r = rotate(q, 30u), q = p, p = next;
            }
            b[id] = p ^ q ^ r ^ s ^ t;
        }",
        sizes: [1 << 15, 10 << 15],
        launch: |n| (n, format!("{n} 1 64 1 b{} b{n}", 16 * n)),
    },
];

/// The most shadow memory is for buffers that are both read and written.
const IN_PLACE: Workload = Workload {
    name: "",
    source: "kernel void k(global float *a) { a[get_global_id(0)] *= 2; }",
    sizes: [256, 64 << 20],
    launch: |n| (n, format!("{n} 1 256 1 b{n}")),
};

pub fn run(ours: &Path) -> Result<()> {
    let (plain, folder) =
        (Plain::compile(include_str!("plain/launch_once.c"), ours)?, tempfile::tempdir()?);
    let folder = folder.path();
    println!(
        "| Kernel | Size | Oclgrind | Sanitize | Ratio | Work at the larger size | Time there |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for workload in WORKLOADS {
        let mut medians = Vec::new();
        for size in workload.sizes {
            let times =
                (0..ROUNDS).map(|_| Ok(measure(sanitize(ours, folder, &workload, size)?)?.0));
            medians.push(times.collect::<Result<Samples>>()?.median());
        }
        let [(work, arguments), (more_work, _)] = workload.sizes.map(workload.launch);
        let mut oclgrind = Command::new("oclgrind");
        oclgrind
            .args(["--data-races", "--uninitialized", "--max-errors", "1"])
            .arg(plain.command().get_program());
        oclgrind
            .args(arguments.split(' '))
            .env("DEVICE", "Oclgrind Simulator")
            .current_dir(folder)
            .stderr(Stdio::null());
        let theirs = measure(oclgrind)?.0;
        let (name, size, us) = (workload.name, workload.sizes[0], medians[0]);
        let (more_work, more_time) = (more_work as f64 / work as f64, medians[1] / us);
        println!(
            "| {name} | {size} | {theirs:.1} s | {us:.3} s | {:.0} | {more_work:.1} times | {more_time:.1} times |",
            theirs / us
        );
    }
    let [idle, peak] = IN_PLACE
        .sizes
        .map(|size| Ok::<_, anyhow::Error>(measure(sanitize(ours, folder, &IN_PLACE, size)?)?.1));
    let (idle, peak, buffer) = (idle?, peak?, (IN_PLACE.sizes[1] >> 18) as f64);
    println!(
        "\nIn place on {buffer} MB: {peak:.0} MB, or {:.2} times. On 1 kB it takes {idle:.0} MB.",
        peak / buffer
    );
    Ok(())
}

/// Writes the workload's project, and gives the command that sanitizes it.
fn sanitize(ours: &Path, folder: &Path, workload: &Workload, size: u64) -> Result<Command> {
    let words = (workload.launch)(size).1;
    let words = Vec::from_iter(words.split(' '));
    let sizes: Vec<u64> = words[..4].iter().map(|it| it.parse()).collect::<Result<_, _>>()?;
    let mut args = Map::new();
    for (name, word) in ('a'..).zip(&words[4..]) {
        let number: u64 = word[1..].parse()?;
        args.insert(name.into(), match &word[..1] {
            "i" => Value::from(number),
            "b" => json!({ "type": "float", "count": number, "fill": "index" }),
            _ => json!({ "width": number, "height": number, "format": "rgba32f", "fill": "index" }),
        });
    }
    let run = json!({ "name": "k", "file": "k.cl", "kernel": "k", "global": sizes[..2], "local": sizes[2..], "args": args });
    fs::write(folder.join("k.cl"), workload.source)?;
    fs::write(folder.join("opencl.json"), json!({ "runs": [run] }).to_string())?;
    let mut command = Command::new(ours);
    command.args(["run", "k", "--sanitize"]).current_dir(folder);
    Ok(command)
}

/// The seconds that a command takes, and its peak memory in megabytes.
fn measure(mut command: Command) -> Result<(f64, f64)> {
    let (start, mut peak) = (Instant::now(), 0.0f64);
    let mut process = command.stdout(Stdio::null()).spawn()?;
    loop {
        peak = peak.max(server::memory(process.id(), "VmHWM"));
        if let Some(status) = process.try_wait()? {
            ensure!(status.success(), "{command:?} failed");
            return Ok((start.elapsed().as_secs_f64(), peak));
        }
        thread::sleep(Duration::from_millis(2));
    }
}
