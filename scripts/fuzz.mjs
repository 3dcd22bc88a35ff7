// `npm run fuzz -- TARGET [SECONDS]` runs libFuzzer on one of the targets in crates/fuzz/src/lib.rs.
// It starts from the project's own examples and tests, and keeps what it learns under target/fuzz/.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { need } from "./lib/install.mjs";
import { Failure, main, output, ROOT, run } from "./lib/process.mjs";
import { needRust, targetFolder } from "./lib/rust.mjs";
import { CC, CXX } from "./lib/tools.mjs";

/** The coverage that libFuzzer steers by, and the checks of a debug build. */
const RUSTFLAGS = [
  "--cfg=fuzzing",
  "-Cdebug-assertions",
  "-Cpasses=sancov-module",
  "-Cllvm-args=-sanitizer-coverage-level=3",
  "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
  "-Cllvm-args=-sanitizer-coverage-pc-table",
];
const SEED_BYTES = 1500;

const KERNELS = /^examples\/.*\.(cl|h)$|^crates\/sema\/tests\/cases\/|^crates\/(syntax|ide|lints)\/.*tests.*\.rs$/;
/**
 * The files that each target starts from.
 * @type {Record<string, RegExp>}
 */
const SEEDS = {
  syntax: KERNELS,
  "front-end": KERNELS,
  editor: KERNELS,
  "build-log": /^crates\/driver\/(test-data\/.*\.txt|.*tests\.rs)$/,
  options: /^crates\/project\/src\/(compile_flags|options)/,
  "opencl-json": /^examples\/opencl\.json$|^crates\/project\/src\/manifest/,
  "host-source": /^crates\/embedded\/tests\/.*\.rs$/,
};

await main(() => {
  const [name, seconds = "300"] = process.argv.slice(2);
  if (!Object.hasOwn(SEEDS, name)) throw new Failure(`Name a target: ${Object.keys(SEEDS).join(", ")}.`);
  needRust();
  need([CC, CXX]);
  // With a target named, build scripts are spared the flags.
  const host = output(["rustc", "--print", "host-tuple"])?.trim() ?? "";
  const folder = path.join(targetFolder(), "fuzz");
  run(["cargo", "build", "-p", "fuzz", "--profile", "fuzz", "--target", host], { RUSTFLAGS: RUSTFLAGS.join(" ") });

  const corpus = path.join(folder, "corpus", name);
  mkdirSync(corpus, { recursive: true });
  const files = (output(["git", "ls-files"]) ?? "").split("\n").filter((it) => SEEDS[name].test(it));
  for (const [index, seed] of files.flatMap(seedsIn).entries()) {
    writeFileSync(path.join(corpus, `seed-${index}`), seed);
  }
  const limits = [`-max_total_time=${seconds}`, `-max_len=${2 * SEED_BYTES}`, "-timeout=10", "-rss_limit_mb=2048"];
  const program = path.join(targetFolder(), host, "fuzz/fuzz");
  run(
    [
      program,
      corpus,
      ...limits,
      "-verbosity=0",
      "-print_funcs=0",
      "-print_final_stats=1",
      `-artifact_prefix=${folder}/${name}-`,
    ],
    {
      FUZZ_TARGET: name,
    },
  );
});

/**
 * The strings of Rust files, and the paragraphs of others.
 * @param {string} file
 */
function seedsIn(file) {
  const text = readFileSync(path.join(ROOT, file), "utf8");
  if (!file.endsWith(".rs")) return [text, ...text.split("\n\n")];
  const strings = [...text.matchAll(/r(#+)"(.*?)"\1|"((?:[^"\\]|\\.)*)"/gs)];
  const unescaped = (/** @type {string} */ it) => it.replaceAll("\\n", "\n").replace(/\\(["\\])/g, "$1");
  return strings.map((it) => (it[2] ?? unescaped(it[3])).replace(/\$0|[«»]/g, "")).filter((it) => it.length > 8);
}
