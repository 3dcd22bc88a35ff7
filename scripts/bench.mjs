// `npm run bench -- PARTS` measures the release sidecar beside clangd. docs/reference/performance.md has the method.

import { need } from "./lib/install.mjs";
import { main, run } from "./lib/process.mjs";
import { needRust } from "./lib/rust.mjs";
import { BUILD, ORACLES } from "./lib/tools.mjs";

await main(() => {
  needRust();
  need([...BUILD, ...ORACLES]);
  const server = `${process.env.CARGO_TARGET_DIR ?? "target"}/release/opencl-language-server`;
  run(["cargo", "build", "--release", "-p", "sidecar"]);
  run(["cargo", "run", "-q", "-p", "bench", "--", "--server", server, ...process.argv.slice(2)]);
});
