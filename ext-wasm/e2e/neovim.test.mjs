// The lines that docs/guide/other-editors.md gives for Neovim, in a real one.

import assert from "node:assert/strict";
import { test } from "node:test";
import { BROKEN_KERNEL } from "./harness/index.mjs";
import { runNeovim } from "./harness/neovim.mjs";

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
  // Neovim counts bytes, and the server UTF-16 units.
  const kernel = BROKEN_KERNEL.replace("    out", "/*é*/out");
  const [line, start, end, message] = await runNeovim(t, { blocks: 1, session: SESSION, kernel });
  assert.deepEqual([line, start, end], [1, 15, 19]);
  assert.match(message, /oops/);
});
