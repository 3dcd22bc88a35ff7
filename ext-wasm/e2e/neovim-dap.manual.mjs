// `NVIM_DAP=/a/clone/of/nvim-dap npm run e2e -- neovim-dap` runs the guide's lines for that plugin. No package registry
// has it, so this is not among the usual tests.

import assert from "node:assert/strict";
import { test } from "node:test";
import { runNeovim } from "./harness/neovim.mjs";

const KERNEL =
  "kernel void k(global REAL *a) {\n    int id = get_global_id(0);\n    id *= 2;\n    a[id / 2] = id;\n}\n";

const SESSION = `
local dap, seen = require("dap"), {}
local function stop_at(line)
  local function is_there()
    local frame = dap.session() and dap.session().stopped_thread_id and dap.session().current_frame
    return frame and frame.line == line and vim.fn.line(".") == line
  end
  assert(vim.wait(60000, is_there), "no stop on line " .. line)
end
local function evaluate(expression)
  local count = #seen
  dap.session():evaluate({ expression = expression, context = "repl" }, function(_, it) table.insert(seen, it.result) end)
  assert(vim.wait(60000, function() return #seen > count end))
end
vim.cmd.edit("a.cl")
vim.fn.cursor(4, 1)
dap.set_breakpoint("id == 600")
vim.ui.select = function(items, _, choose) choose(items[1], 1) end
vim.cmd.DapContinue()
stop_at(4)
evaluate("id")
dap.step_back()
stop_at(3)
evaluate("id")
evaluate(":group id % 2")
dap.terminate()
io.stdout:write(vim.json.encode(seen))
`;

test("nvim-dap stops at a conditional breakpoint and steps back", async (t) => {
  const plugin = `vim.opt.runtimepath:append(${JSON.stringify(process.env.NVIM_DAP)})\n`;
  const [after, before, group] = await runNeovim(t, { plugin, blocks: 2, session: SESSION, kernel: KERNEL });
  assert.deepEqual([after, before], ["600", "300"]);
  assert.match(group, /^\[256\] 0 1 0 1/);
});
