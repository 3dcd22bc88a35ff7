import assert from "node:assert/strict";
import { test } from "node:test";
import { HOST, KERNEL } from "./harness/host-code.mjs";
import { eventually, expectErrors, sharedEditor } from "./harness/index.mjs";

const origin = ({ page }, hasText) =>
  page.locator('[id="opencl-workbench.opencl-workbench.configuration"]', { hasText });

test("a host's call is checked against its kernel, has hints, and leads there", async (t) => {
  const editor = await sharedEditor(t, { "blur.cl": KERNEL, "main.c": HOST });
  await editor.open("main.c", "2, sizeof(w");
  await expectErrors(editor, ["sizeof(width)"]);
  await editor.page.locator(".view-line", { hasText: /global.REAL.\*output:/ }).waitFor();
  await editor.command("editor.action.showHover");
  await editor.page.locator(".monaco-hover:not(.hidden)", { hasText: "Parameter 2" }).waitFor();
  await editor.screenshot("host-code/argument");

  await editor.open("main.c", 'program, "bl');
  await editor.command("editor.action.revealDefinition");
  await eventually(async () => assert.equal(await editor.text(), KERNEL));
  await editor.replace("int width", "ulong width");
  await expectErrors(editor, [], "main.c");

  await editor.open("blur.cl", "void bl");
  await editor.page.keyboard.press("F2");
  await editor.page.locator(".rename-box input").fill("smooth");
  await editor.page.keyboard.press("Enter");
  await editor.open("main.c");
  await eventually(async () => assert.match(await editor.text(), /void blur\(.*program, "smooth"/s));
  // VS Code saves the files of a rename.
  const isSaved = (vscode) => vscode.workspace.textDocuments.every((it) => !it.isDirty);
  await eventually(async () => assert.ok(await editor.host(isSaved)));
});

test("a kernel takes its host's options, and the status bar saves them", async (t) => {
  const editor = await sharedEditor(t, { "blur.cl": KERNEL, "main.c": HOST });
  await editor.open("blur.cl", "-RAD");
  const item = origin(editor, "from main.c");
  await item.waitFor();
  await expectErrors(editor, []);
  await editor.command("editor.action.showHover");
  await editor.page.locator(".monaco-hover:not(.hidden)", { hasText: "main.c:7" }).waitFor();
  await editor.screenshot("host-code/options");

  await item.click();
  await editor.page.locator(".quick-input-list .monaco-list-row", { hasText: "Save the inferred" }).click();
  await eventually(async () => assert.match(await editor.text(), /"options": \[\s*"-DREAL=float"\s*\]/));
  await editor.open("blur.cl");
  await origin(editor, "blur.cl + main.c").waitFor();
});
