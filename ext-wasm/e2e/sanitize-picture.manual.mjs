// `npm run e2e -- sanitize-picture` renews the manual's picture of a finding.

import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { ownEditor } from "./harness/index.mjs";
import { resultsPanel, startFromLens } from "./harness/results.mjs";

const KERNEL = `// Averages each sample with the next.
kernel void smooth(global float *signal, int count) {
    int i = get_global_id(0);
    if (i + 1 >= count) return;

    float next = signal[i + 1];
    signal[i] = (signal[i] + next) / 2;
}
`;

test("a race, with both of its places", async (t) => {
  const args = { signal: { fill: "random" }, count: 1024 };
  const runs = [{ name: "smooth", file: "smooth.cl", kernel: "smooth", global: [1024], args }];
  const files = { "smooth.cl": KERNEL, "opencl.json": JSON.stringify({ runs }) };
  const settings = { "breadcrumbs.enabled": false, "editor.minimap.enabled": false };
  const editor = await ownEditor(t, { files, settings });
  const { page } = editor;
  await page.setViewportSize({ width: 1280, height: 600 });
  await editor.open("smooth.cl");
  await editor.command("workbench.action.closeSidebar");
  await startFromLens(editor, /^Sanitize$/);
  await resultsPanel(editor).locator(".summary.failed").waitFor();
  await page.locator(".squiggly-error").first().waitFor();
  const clip = { ...(await page.locator(".part.editor").boundingBox()), height: 360 };
  await page.screenshot({ path: fileURLToPath(new URL("../../docs/images/sanitize.png", import.meta.url)), clip });
});
