// The lines that docs/guide/other-editors.md gives for Neovim, in a real one.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { BROKEN_KERNEL, SIDECAR } from "./harness/index.mjs";

const SESSION = `
local function wait_until(state, count)
  assert(vim.wait(90000, function() return _G.state == state and #vim.diagnostic.get(0) == count end), state)
end
vim.lsp.handlers["opencl/buildStatus"] = function(_, status) _G.state = status.state end
vim.cmd.edit("a.cl")
wait_until("failed", 1)
local found = vim.diagnostic.get(0)[1]
vim.api.nvim_buf_set_text(0, found.lnum, found.col, found.end_lnum, found.end_col, { "sizeof(REAL)" })
wait_until("passed", 0)
io.stdout:write(vim.json.encode({ found.lnum, found.col, found.end_col, found.message }))
`;

test("Neovim shows the driver's error, and loses it after the edit that mends it", async (t) => {
  const home = mkdtempSync(path.join(tmpdir(), "opencl-nvim-"));
  t.after(() => rmSync(home, { recursive: true }));
  const page = readFileSync(new URL("../../docs/guide/other-editors.md", import.meta.url), "utf8");
  mkdirSync(path.join(home, "project"));
  writeFileSync(path.join(home, "init.lua"), /```lua\n(.*?)```/s.exec(page)[1]);
  writeFileSync(path.join(home, "session.lua"), SESSION);
  // Neovim counts bytes, and the server UTF-16 units.
  writeFileSync(path.join(home, "project/a.cl"), BROKEN_KERNEL.replace("    out", "/*é*/out"));

  const folders = Object.fromEntries(["CONFIG", "DATA", "STATE"].map((it) => [`XDG_${it}_HOME`, home]));
  const { stdout } = await promisify(execFile)("nvim", ["--headless", "-u", "../init.lua", "-l", "../session.lua"], {
    cwd: path.join(home, "project"),
    env: { ...process.env, ...folders, PATH: path.dirname(SIDECAR) + path.delimiter + process.env.PATH },
  });
  const [line, start, end, message] = JSON.parse(stdout);
  assert.deepEqual([line, start, end], [1, 15, 19]);
  assert.match(message, /oops/);
});
