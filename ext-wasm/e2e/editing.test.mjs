import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, expectErrors, sharedEditor, statusItem } from "./harness/index.mjs";

const FILES = {
  "shape.h":
    "typedef struct { float3 centre; float girth; } Shape;\n// Uses *no* <b>markup</b>.\nfloat scaled(Shape shape, float factor);\n",
  "other.cl": '#include "shape.h"\nkernel void shrink(global Shape *all) { all->girth = 0; }\n',
  "grow.cl": `#include "shape.h"
float scaled(Shape shape, float factor) { return shape.girth * factor; }
kernel void grow(global Shape *all) {
    float size = fabs(scaled(all[0], 2));
#ifdef SKIPPED
    all->girth = size;
#endif
}
`,
};

async function start(t, after) {
  const editor = await sharedEditor(t, FILES);
  await editor.open("grow.cl", after);
  await statusItem(editor, "check").waitFor();
  return editor;
}

test("typing brings members, swizzles and a signature", async (t) => {
  const editor = await start(t, "2));");
  const { page } = editor;
  const rows = page.locator(".suggest-widget.visible .monaco-list-row .label-name");
  await page.keyboard.type("\nall->");
  await eventually(async () => assert.deepEqual(await rows.allInnerTexts(), ["centre", "girth"]));
  await page.keyboard.press("Enter");
  await page.keyboard.type(".");
  await eventually(async () => assert.deepEqual((await rows.allInnerTexts()).slice(0, 4), ["x", "y", "z", "xy"]));
  await page.keyboard.type("x = scaled(all[1], ");
  await page.locator(".parameter-hints-widget .parameter.active", { hasText: "float factor" }).waitFor();
  assert.match(await editor.text(), /all->centre\.x = scaled\(all\[1\], /);
});

test("a built-in has one hover, and a comment stays text", async (t) => {
  const editor = await start(t, "fab");
  const hovers = await editor.host(async (vscode) => {
    const { document, selection } = vscode.window.activeTextEditor;
    return (await vscode.commands.executeCommand("vscode.executeHoverProvider", document.uri, selection.active)).length;
  });
  assert.equal(hovers, 1);
  await editor.open("grow.cl", "fabs(scal");
  await editor.command("editor.action.showHover");
  await editor.page.locator(".monaco-hover:not(.hidden)", { hasText: "Uses *no* <b>markup</b>." }).waitFor();
});

test("an inactive branch is dimmed, and still leads to definitions", async (t) => {
  const editor = await start(t, "all->gir");
  const dimmed = () =>
    editor.page
      .locator(".editor-instance .view-line span span")
      .evaluateAll((spans) => spans.filter((it) => getComputedStyle(it).opacity < 1).map((it) => it.textContent))
      .then((texts) => texts.join("").replace(/\s/g, ""));
  await eventually(async () => assert.equal(await dimmed(), "all->girth=size;"));
  await editor.command("editor.action.revealDefinition");
  await eventually(async () => assert.equal(await editor.text(), FILES["shape.h"]));

  await editor.open("grow.cl");
  await eventually(async () => assert.equal(await dimmed(), "all->girth=size;"));
  await editor.configure({ "OpenCL.server.buildOptions": ["-DSKIPPED"] });
  await eventually(async () => assert.equal(await dimmed(), ""));
});

test("rename reaches a closed kernel, and gives the reason for a refusal", async (t) => {
  const editor = await start(t, "shape.gir");
  const rename = async (name) => {
    await editor.page.keyboard.press("F2");
    await editor.page.locator(".rename-box input:focus").fill(name);
    await editor.page.keyboard.press("Enter");
  };
  await rename("centre");
  await editor.notification("already declared at shape.h:1").waitFor();
  await editor.open("grow.cl", "shape.gir");
  await rename("radius");
  await eventually(async () => assert.equal(await editor.text(), FILES["grow.cl"].replaceAll("girth", "radius")));
  await expectErrors(editor, []);
  await editor.open("other.cl");
  assert.match(await editor.text(), /all->radius/);
});

test("rename works inside a C header, and asks first if host code uses the name", async (t) => {
  const host = '#include "shape.h"\nfloat first(Shape *all) { return all->girth; }\n';
  const editor = await sharedEditor(t, { ...FILES, "main.c": host });
  await editor.open("grow.cl");
  await statusItem(editor, "check").waitFor();
  await editor.open("shape.h", "float gir");
  const input = editor.page.locator(".rename-box input:focus");
  await eventually(async () => {
    await editor.page.keyboard.press("F2");
    await input.waitFor({ timeout: 2000 });
  });
  await input.fill("radius");
  await editor.page.keyboard.press("Enter");
  await editor.page.getByText("It is not renamed there: main.c").first().waitFor();
  await editor.screenshot("rename-confirmation");
  assert.equal(await editor.text(), FILES["shape.h"]);
  await editor.page.getByRole("button", { name: "Rename anyway" }).click();
  await eventually(async () => assert.match(await editor.text(), /float radius;/));
});
