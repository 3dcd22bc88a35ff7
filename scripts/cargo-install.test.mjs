import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { ROOT, run } from "./lib/process.mjs";

test("`cargo install --git` of the committed tree gives a server that works", (t) => {
  const root = mkdtempSync(path.join(tmpdir(), "opencl-install-"));
  t.after(() => rmSync(root, { recursive: true }));
  const revision = execFileSync("git", ["rev-parse", "HEAD"], { cwd: ROOT, encoding: "utf8" }).trim();
  const source = ["--git", pathToFileURL(ROOT).href, "--rev", revision, "sidecar"];
  // In a folder that was used before, cargo would take an earlier revision's build for this one's.
  const build = ["--debug", "--target-dir", path.join(root, "target")];
  run(["cargo", "install", "-q", "--locked", "--root", root, ...build, ...source]);

  const info = execFileSync(path.join(root, "bin/opencl-language-server"), ["clinfo"], { encoding: "utf8" });
  assert.match(info, /Portable Computing Language/);
});
