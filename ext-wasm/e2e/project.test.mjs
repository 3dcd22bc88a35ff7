import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { eventually, expectErrors, sharedEditor, statusItem } from "./harness/index.mjs";

test("Define saves opencl.json with its comments, and selects the guessed value", async (t) => {
  const manifest = '{\n  // Mine.\n  "configurations": [{ "options": [] }]\n}\n';
  const kernel = "kernel void f(global int *out) { *out = TILE; }\n";
  const editor = await sharedEditor(t, { "opencl.json": manifest, "a.cl": kernel });
  await editor.open("a.cl", "= TI");
  await statusItem(editor, "error").waitFor();
  await editor.command("editor.action.quickFix");
  const row = editor.page.locator(".action-widget .monaco-list-row", { hasText: "Define TILE..." });
  await row.waitFor();
  // The menu takes no click until the mouse has moved over it.
  await row.hover({ force: true });
  await row.click({ force: true });

  const saved = () => readFileSync(editor.path("opencl.json"), "utf8");
  const own = { name: "a.cl", files: ["a.cl"], options: ["-DTILE=1"] };
  const uncommented = () => JSON.parse(saved().replace("// Mine.", ""));
  await eventually(() => assert.deepEqual(uncommented(), { configurations: [own, { options: [] }] }));
  assert.match(saved(), /^\{\n {2}\/\/ Mine\.\n/);
  const selected = await editor.host((vscode) => {
    const { document, selection } = vscode.window.activeTextEditor;
    return document.getText(selection);
  });
  assert.equal(selected, "1");
  await expectErrors(editor, [], "a.cl");
});

test("a C header that a kernel includes keeps its language, and gets problems and hovers", async (t) => {
  const editor = await sharedEditor(t, {
    "a.cl": 'typedef float4 pixel;\n#include "tone.h"\nkernel void f(global pixel *p) { *p = tone(*p); }\n',
    "tone.h": "pixel tone(pixel p) { return native_sqrt(p); }\n",
  });
  await editor.open("a.cl");
  await statusItem(editor, "check").waitFor();
  await editor.command("workbench.action.closeActiveEditor");
  await editor.open("tone.h");
  await editor.replace("(p);", "(p) * gain;");
  await expectErrors(editor, ["gain"], "tone.h");

  await editor.open("tone.h", "native_sq");
  assert.match(await editor.host((vscode) => vscode.window.activeTextEditor.document.languageId), /^c(pp)?$/);
  await editor.command("editor.action.showHover");
  await editor.page.locator(".monaco-hover:not(.hidden)", { hasText: "square root" }).waitFor();
});
