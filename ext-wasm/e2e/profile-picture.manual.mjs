// `npm run e2e -- profile-picture` renews the manual's picture of a profile.

import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { ownEditor } from "./harness/index.mjs";
import { resultsPanel, startFromLens } from "./harness/results.mjs";

const KERNEL = `kernel void transpose(global const float *a,
                      global float *b, int n) {
    local float tile[32][32];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 32;
    int top = get_group_id(1) * 32;

    tile[y][x] = a[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    b[(left + y) * n + top + x] = 2 * tile[x][y];
}
`;

test("a bank conflict, with the heat and the roofline", async (t) => {
  const args = { a: { fill: "random" }, b: {}, n: 1024 };
  const runs = [
    { name: "transpose", file: "transpose.cl", kernel: "transpose", global: [1024, 1024], local: [32, 32], args },
  ];
  const files = { "transpose.cl": KERNEL, "opencl.json": JSON.stringify({ runs }) };
  const settings = { "breadcrumbs.enabled": false, "editor.minimap.enabled": false };
  const editor = await ownEditor(t, { files, settings });
  const { page } = editor;
  await page.setViewportSize({ width: 1400, height: 1060 });
  await editor.open("transpose.cl");
  await editor.command("workbench.action.closeSidebar");
  await startFromLens(editor, /^Profile$/);
  await resultsPanel(editor).locator(".roofline").waitFor();
  await page.locator(".squiggly-warning").first().waitFor();
  const clip = await page.locator(".part.editor").boundingBox();
  await page.screenshot({ path: fileURLToPath(new URL("../../docs/images/profile.png", import.meta.url)), clip });
});
