// `npm run e2e -- hover-picture` renews docs/images/hover.png.

import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { ownEditor, statusItem } from "./harness/index.mjs";

const inProject = (file) => fileURLToPath(new URL(`../../${file}`, import.meta.url));

test("a struct's layout on the device", async (t) => {
  const files = Object.fromEntries(
    ["examples/nbody.cl", "examples/body.h"].map((it) => [it, readFileSync(inProject(it))]),
  );
  const settings = { "editor.hover.above": false, "editor.occurrencesHighlight": "off" };
  const editor = await ownEditor(t, { files, settings, workspace: "examples" });
  const { page } = editor;
  await page.setViewportSize({ width: 1280, height: 520 });
  await editor.open("examples/nbody.cl");
  await statusItem(editor, "check").waitFor();
  await editor.command("outline.focus");
  await page.locator(".outline-tree .monaco-list-row", { hasText: "advance" }).waitFor();
  await editor.open("examples/nbody.cl", "\n    Bo");
  await editor.command("editor.action.showHover");
  await page.locator(".monaco-hover:not(.hidden)", { hasText: "padding" }).waitFor();
  await page.screenshot({ path: inProject("docs/images/hover.png"), animations: "disabled" });
});
