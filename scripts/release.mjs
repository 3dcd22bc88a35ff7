// `npm run release -- OPTIONS` runs `xtask release` with the tools that it needs, and
// `npm run release -- server PLATFORM --out FOLDER` runs `xtask server`. See docs/contributing/releasing.md.

import path from "node:path";
import { addToPath, CACHE, need } from "./lib/install.mjs";
import { main, run, which } from "./lib/process.mjs";
import { needRust, rustTargets, xtask } from "./lib/rust.mjs";
import { BUILD, CC } from "./lib/tools.mjs";

/** @type {Record<string, string>} */
const TARGET_SYSTEMS = { linux: "unknown-linux-gnu", darwin: "apple-darwin", win32: "pc-windows-msvc" };
const ZIGBUILD_FOLDER = path.join(CACHE, "cargo-zigbuild");

/**
 * What links a Linux program against an older glibc than the machine's.
 * @type {import("./lib/install.mjs").Tool[]}
 */
const ZIG = [
  {
    name: "Zig",
    present: () => which("zig"),
    conda: { folder: "zig", packages: ["zig=0.15"] },
    advice: "put `zig` on PATH",
  },
  {
    name: "cargo-zigbuild",
    present: () => which("cargo-zigbuild"),
    install: () => run(["cargo", "install", "--locked", "--debug", "--root", ZIGBUILD_FOLDER, "cargo-zigbuild@^0.24"]),
    advice: "run `cargo install cargo-zigbuild`",
  },
];

await main(() => {
  const args = process.argv.slice(2);
  const onlyServer = args[0] === "server";
  const buildsServers = !args.some((it) => it.startsWith("--servers") || it === "--help");
  needRust();
  need(onlyServer ? [CC] : BUILD);
  if (buildsServers) {
    addToPath(ZIGBUILD_FOLDER);
    const targets = ["x86_64", "aarch64"].map((it) => `${it}-${TARGET_SYSTEMS[process.platform]}`);
    need([...targets.map((target) => rustTargets([target])), ...(process.platform === "linux" ? ZIG : [])]);
  }
  xtask(...(onlyServer ? args : ["release", ...args]));
});
