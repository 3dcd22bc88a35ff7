// `npm run e2e -- host-picture` renews the guide's picture of a wrong argument.

import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { HOST, KERNEL } from "./harness/host-code.mjs";
import { ownEditor } from "./harness/index.mjs";

test("a wrong argument, with its parameter", async (t) => {
  const settings = { "breadcrumbs.enabled": false, "editor.minimap.enabled": false };
  const editor = await ownEditor(t, { files: { "blur.cl": KERNEL, "main.c": HOST }, settings });
  const { page } = editor;
  await page.setViewportSize({ width: 1280, height: 600 });
  await editor.open("main.c");
  await editor.command("workbench.action.closeSidebar");
  await page.locator(".view-line", { hasText: /int.width:/ }).waitFor();
  await page.locator(".squiggly-error").first().waitFor();
  await editor.command("editor.action.marker.next");
  await page.locator(".marker-widget", { hasText: "Parameter 2" }).waitFor();
  const clip = { ...(await page.locator(".part.editor").boundingBox()), height: 460 };
  await page.screenshot({ path: fileURLToPath(new URL("../../docs/images/host-argument.png", import.meta.url)), clip });
});
