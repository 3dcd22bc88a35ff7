// `npm run fuzz -- TARGET [SECONDS]` runs libFuzzer on one of the targets in dev/fuzz/src/lib.rs.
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
const FRONT_END = /^crates\/(syntax|sema|lints|ide)\/src\//;
/**
 * For each target, the files that it starts from, and the sources whose short strings it inserts.
 * @type {Record<string, [RegExp, RegExp]>}
 */
const TARGETS = {
  syntax: [KERNELS, /^crates\/syntax\/src\//],
  "front-end": [KERNELS, FRONT_END],
  simulator: [/^examples\/.*\.cl$|^crates\/(ir|simulator)\/tests\/.*\.rs$/, /^crates\/(syntax|ir|simulator)\/src\//],
  editor: [KERNELS, FRONT_END],
  "build-log": [/^crates\/driver\/(test-data\/.*\.txt|.*tests\.rs)$/, /^crates\/driver\/src\/(log|flatten|verdict)/],
  options: [/^crates\/project\/src\/(compile_flags|options)/, /^crates\/project\/src\/(compile_flags|options)/],
  "opencl-json": [/^examples\/opencl\.json$|^crates\/project\/src\/manifest/, /^schemas\//],
  "host-source": [/^crates\/host\/tests\/.*\.rs$/, /^crates\/host\/src\//],
};

await main(() => {
  const [name, seconds = "300"] = process.argv.slice(2);
  if (!Object.hasOwn(TARGETS, name)) throw new Failure(`Name a target: ${Object.keys(TARGETS).join(", ")}.`);
  needRust();
  need([CC, CXX]);
  // With a target named, build scripts are spared the flags.
  const host = output(["rustc", "--print", "host-tuple"])?.trim() ?? "";
  const folder = path.join(targetFolder(), "fuzz");
  run(["cargo", "build", "-p", "fuzz", "--profile", "fuzz", "--target", host], { RUSTFLAGS: RUSTFLAGS.join(" ") });

  const corpus = path.join(folder, "corpus", name);
  mkdirSync(corpus, { recursive: true });
  const files = (output(["git", "ls-files"]) ?? "").split("\n");
  const [seeds, sources] = TARGETS[name].map((pattern) => files.filter((it) => pattern.test(it)));
  const dictionary = path.join(folder, `${name}.dictionary`);
  writeFileSync(dictionary, [...new Set(sources.flatMap(wordsIn))].join("\n"));
  for (const [index, seed] of seeds.flatMap(seedsIn).entries()) {
    writeFileSync(path.join(corpus, `seed-${index}`), seed);
  }
  const limits = [`-max_total_time=${seconds}`, `-max_len=${2 * SEED_BYTES}`, "-timeout=10", "-rss_limit_mb=2048"];
  const program = path.join(targetFolder(), host, "fuzz/fuzz");
  run(
    [
      program,
      corpus,
      `-dict=${dictionary}`,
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

/**
 * The short strings of a file, with their quotes, as libFuzzer takes them.
 * @param {string} file
 */
function wordsIn(file) {
  return readFileSync(path.join(ROOT, file), "utf8").match(/"[!#-[\]-~]{1,24}"/g) ?? [];
}
