// A real Neovim, set up with the lines of docs/guide/other-editors.md.

import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { SIDECAR } from "./editor.mjs";

/**
 * Runs a Lua script in a project whose one file is a.cl, and returns the JSON that it prints.
 * @param {import("node:test").TestContext} t
 * @param {{ plugin?: string, blocks: number, session: string, kernel: string }} options init.lua is `plugin` and then
 *   the guide's first `blocks` of Lua
 */
export async function runNeovim(t, { plugin = "", blocks, session, kernel }) {
  const home = mkdtempSync(path.join(tmpdir(), "opencl-nvim-"));
  t.after(() => rmSync(home, { recursive: true }));
  const page = readFileSync(new URL("../../../docs/guide/other-editors.md", import.meta.url), "utf8");
  const lines = [...page.matchAll(/```lua\n(.*?)```/gs)].slice(0, blocks).map((it) => it[1]);
  mkdirSync(path.join(home, "project"));
  writeFileSync(path.join(home, "init.lua"), plugin + lines.join(""));
  writeFileSync(path.join(home, "session.lua"), session);
  writeFileSync(path.join(home, "project/a.cl"), kernel);

  const folders = Object.fromEntries(["CONFIG", "DATA", "STATE", "CACHE"].map((it) => [`XDG_${it}_HOME`, home]));
  const { stdout } = await promisify(execFile)("nvim", ["--headless", "-u", "../init.lua", "-l", "../session.lua"], {
    cwd: path.join(home, "project"),
    env: { ...process.env, ...folders, PATH: path.dirname(SIDECAR) + path.delimiter + process.env.PATH },
  });
  return JSON.parse(stdout);
}
