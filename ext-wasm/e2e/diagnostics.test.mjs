import assert from "node:assert/strict";
import { test } from "node:test";
import { BROKEN_KERNEL, eventually, expectErrors, sharedEditor, statusItem } from "./harness/index.mjs";

test("a typed mistake shows in Problems at its place, and goes when it is mended", async (t) => {
  const file = "mes noyaux é/scale.cl";
  const editor = await sharedEditor(t, { [file]: "kernel void scale(global float *x) {\n    x[0] *= 2;\n}\n" });
  await editor.command("workbench.actions.view.problems");
  await editor.open(file, "*= 2");
  await statusItem(editor, "check").waitFor();

  await editor.page.keyboard.type(" * factor");
  await editor.page.keyboard.press("Escape");
  const rows = editor.page.locator(".markers-panel .monaco-list-row", { hasText: "Ln " });
  await statusItem(editor, "error").waitFor();
  await eventually(async () =>
    assert.match((await rows.allInnerTexts()).join("|"), /^[^|]*factor[^|]*Ln 2, Col 17[^|]*$/),
  );
  await expectErrors(editor, ["factor"]);

  await editor.palette("OpenCL: Show Build Log");
  const log = () => editor.host((vscode) => vscode.window.visibleTextEditors[1]?.document.getText());
  await eventually(async () =>
    assert.match(await log(), /CL_BUILD_PROGRAM_FAILURE.*scale\.cl:2:17.*undeclared identifier 'factor'/s),
  );

  await editor.replace("factor", "3");
  await statusItem(editor, "check").waitFor();
  await eventually(async () => assert.equal(await rows.count(), 0));
  await eventually(async () => assert.match(await log(), /CL_SUCCESS/));
});

test("an error that only the driver can find names the device", async (t) => {
  const source = "int elsewhere(int);\nkernel void f(global int *out) { *out = elsewhere(1); }\n";
  const editor = await sharedEditor(t, { "link.cl": source });
  await editor.open("link.cl");
  const [error] = await expectErrors(editor, ["elsewhere"]);
  const device = (await statusItem(editor, "error").innerText()).trim().replace("…", "");
  // Each cuts a long name short in its own way.
  const [shorter, longer] = [device, error.source.replace("…", "")].sort((a, b) => a.length - b.length);
  assert.ok(shorter.length >= 10 && longer.startsWith(shorter), `${error.source} is not ${device}`);
});

test("an unsaved edit of a C header reaches the kernel that includes it", async (t) => {
  const editor = await sharedEditor(t, {
    "limits.h": "#define LIMIT 4\n",
    "a.cl": '#include "limits.h"\nkernel void f(global int *out) { *out = LIMIT; }\n',
  });
  await editor.open("a.cl");
  await statusItem(editor, "check").waitFor();
  await editor.open("limits.h");
  await editor.replace("LIMIT", "RENAMED");
  await expectErrors(editor, ["LIMIT"], "a.cl");
  await editor.command("workbench.action.revertAndCloseActiveEditor");
  await expectErrors(editor, [], "a.cl");
});

test("a header that changes on disk refreshes the kernel", async (t) => {
  const editor = await sharedEditor(t, { "names.h": "", "a.cl": `#include "names.h"\n${BROKEN_KERNEL}` });
  await editor.open("a.cl");
  await statusItem(editor, "error").waitFor();
  editor.write({ "names.h": "#define oops 1\n" });
  await expectErrors(editor, []);
});

test("build options apply at once, with their variables expanded", async (t) => {
  const editor = await sharedEditor(t, {
    "include/names.h": "#define oops VALUE\n",
    "a.cl": `#include <names.h>\n${BROKEN_KERNEL}`,
  });
  await editor.open("a.cl");
  await statusItem(editor, "error").waitFor();
  const include = `\${workspaceFolder}/${editor.folder.split("/").at(-1)}/include`;
  await editor.configure({ "OpenCL.server.buildOptions": ["-DVALUE=1 -I", include] });
  await statusItem(editor, "check").waitFor();
  await expectErrors(editor, []);
});

test("a setting of the wrong type is named, and the others stay in force", async (t) => {
  const editor = await sharedEditor(t, { "a.cl": BROKEN_KERNEL });
  await editor.open("a.cl");
  await editor.configure({ "OpenCL.server.buildTimeout": "long", "OpenCL.server.buildOptions": ["-Doops=1"] });
  await editor.notification('OpenCL.server.buildTimeout is "long", and is ignored').waitFor();
  await statusItem(editor, "check").waitFor();
});

test("a kernel that was never saved is checked, and closing a file clears its problems", async (t) => {
  const editor = await sharedEditor(t, { "a.cl": BROKEN_KERNEL });
  const everyProblem = () => editor.host((vscode) => vscode.languages.getDiagnostics().flatMap((it) => it[1]));
  await editor.open("a.cl");
  await expectErrors(editor, ["oops"]);
  await editor.command("workbench.action.closeActiveEditor");
  await expectErrors(editor, [], "a.cl");

  const before = await everyProblem();
  await editor.command("workbench.action.files.newUntitledFile", { languageId: "opencl" });
  await eventually(() => editor.replace("", BROKEN_KERNEL));
  await statusItem(editor, "error").waitFor();
  await expectErrors(editor, ["oops"]);
  await editor.command("workbench.action.revertAndCloseActiveEditor");
  await eventually(async () => assert.ok((await everyProblem()).length <= before.length));
});

test("a driver that crashes gives one problem, and the next edit is checked", async (t) => {
  const editor = await sharedEditor(t, { "a.cl": "#pragma clang __debug crash\nkernel void f(void) {}\n" });
  await editor.open("a.cl");
  await statusItem(editor, "warning").waitFor();
  await eventually(async () =>
    assert.match((await editor.diagnostics()).map((it) => it.message).join("|"), /^[^|]*crash[^|]*$/),
  );
  await editor.replace("#pragma clang __debug crash", "");
  await statusItem(editor, "check").waitFor();
});
