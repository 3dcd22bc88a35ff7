// `npm run e2e -- picture` renews the README's first picture.

import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { devicesView, ownEditor, statusItem } from "./harness/index.mjs";

const inProject = (file) => fileURLToPath(new URL(`../../${file}`, import.meta.url));

test("a mistake in a kernel, beside the devices", async (t) => {
  const files = Object.fromEntries(
    ["examples/nbody.cl", "examples/body.h"].map((it) => [it, readFileSync(inProject(it))]),
  );
  const settings = { "breadcrumbs.enabled": false, "editor.occurrencesHighlight": "off" };
  const editor = await ownEditor(t, { files, settings, workspace: "examples" });
  const { page } = editor;
  await page.setViewportSize({ width: 1600, height: 640 });
  const drag = async ([x, y], to) => {
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(...to, { steps: 4 });
    await page.mouse.up();
  };

  await editor.open("examples/nbody.cl");
  await editor.command("workbench.actions.view.problems");
  await page.locator(".pane-header", { hasText: /^examples$/i }).click();
  const view = await devicesView(editor);
  await view.locator(".monaco-list-row:has(.codicon-pass-filled)").click({ position: { x: 80, y: 10 } });
  await view.locator(".monaco-list-row", { hasText: /^\s*Memory\s*$/ }).click();
  const panel = await page.locator(".part.panel").boundingBox();
  await drag([800, panel.y], [800, 440]);
  await drag([panel.x, 300], [400, 300]);
  await page.mouse.move(200, 10);

  await editor.open("examples/nbody.cl");
  await editor.replace("body.velocity * dt", "body.velocty * dt");
  await statusItem(editor, "error").waitFor();
  await page.locator(".squiggly-error").first().waitFor();
  await editor.open("examples/nbody.cl", "body.veloct");
  await editor.command("editor.action.showHover");
  await page.locator(".monaco-hover:not(.hidden)", { hasText: "velocty" }).waitFor();
  await page.screenshot({ path: inProject("docs/images/diagnostics.png") });
});
