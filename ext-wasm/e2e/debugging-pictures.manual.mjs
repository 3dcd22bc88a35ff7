// `npm run e2e -- debugging-pictures` renews the pictures of the guide to debugging.

import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { WALK_THROUGH, walkThrough } from "./harness/debugging.mjs";
import { ownEditor } from "./harness/index.mjs";

test("the store of a mismatch, and its cause", async (t) => {
  const settings = { "breadcrumbs.enabled": false, "debug.internalConsoleOptions": "neverOpen" };
  const editor = await ownEditor(t, { files: WALK_THROUGH, settings });
  await editor.page.setViewportSize({ width: 1600, height: 760 });
  await walkThrough(editor, async (step) => {
    await editor.page.locator(".debug-inline-value").first().waitFor();
    await editor.page.screenshot({
      path: fileURLToPath(new URL(`../../docs/images/debug-${step}.png`, import.meta.url)),
    });
  });
});
