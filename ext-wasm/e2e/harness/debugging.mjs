// VS Code's debugger as a user sees it, and the guide's walk from a wrong result to its cause.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { eventually } from "./eventually.mjs";
import { resultsPanel, startFromLens } from "./results.mjs";

/** @typedef {import("./editor.mjs").Editor} Editor */

const GUIDE = readFileSync(new URL("../../../docs/guide/debugging.md", import.meta.url), "utf8");

/** The kernels and the run that the guide shows. */
export const WALK_THROUGH = {
  "matmul.cl": /```c\n(.*?)```/s.exec(GUIDE)?.[1] ?? "",
  "opencl.json": /```json\n(.*?)```/s.exec(GUIDE)?.[1] ?? "",
};

/**
 * Waits until the editor marks the line with this text as the paused one.
 * @param {Editor} editor
 * @param {string} text
 */
export async function pausedAt({ page }, text) {
  await eventually(async () => {
    const mark = await page.locator(".debug-top-stack-frame-line").first().boundingBox({ timeout: 1000 });
    const line = await page.locator(".view-line", { hasText: text }).first().boundingBox({ timeout: 1000 });
    assert.equal(mark?.y, line?.y);
  });
}

/**
 * A row of the Variables view.
 * @param {Editor} editor
 * @param {RegExp} text
 */
export function variable({ page }, text) {
  return page.locator(".debug-variables .monaco-list-row", { hasText: text }).first();
}

/**
 * Clicks a button of the debug toolbar.
 * @param {Editor} editor
 * @param {string} label how it begins
 */
export async function toolbar({ page }, label) {
  await page.locator(`.debug-toolbar [aria-label^="${label}"]`).first().click();
}

/**
 * Chooses from the context menu of a row.
 * @param {Editor} editor
 * @param {import("playwright-core").Locator} row
 * @param {string} label
 */
export async function fromMenu({ page }, row, label) {
  await row.click({ button: "right" });
  // A menu ignores a click in its first moments.
  await page.getByRole("menuitem", { name: label }).hover();
  await page.keyboard.press("Enter");
}

/**
 * The page of the panel that is in front.
 * @param {Editor} editor
 */
export function frontPanel({ page }) {
  return page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame");
}

/**
 * Goes from the first mismatch to its store, and back to the wrong index.
 * @param {Editor} editor
 * @param {(step: string) => Promise<unknown>} picture
 */
export async function walkThrough(editor, picture) {
  await editor.open("matmul.cl");
  await startFromLens(editor, /^Run$/);
  const mismatch = resultsPanel(editor).locator(".mismatches tbody tr").first();
  await mismatch.getByRole("button", { name: "Who wrote this?" }).click();
  await pausedAt(editor, "c[row * n + column] = sum;");
  await variable(editor, /^\s*row\s*=\s*0/).waitFor();
  await picture("store");

  await variable(editor, /^\s*Private/).click();
  for (const row of [/^\s*Local/, /^\s*right\s*=/, /^\s*\[1\]\s*=\s*\{/]) await variable(editor, row).click();
  await fromMenu(editor, variable(editor, /^\s*\[0\]\s*=\s*[\d-]/), "Break on Value Change");
  await editor.page.locator(".debug-breakpoints .monaco-list-row", { hasText: "right[1][0]" }).waitFor();
  await toolbar(editor, "Reverse");
  await pausedAt(editor, "right[y][x] =");
  await editor.page
    .locator(".debug-inline-value", { hasText: /y\s=\s1/ })
    .first()
    .waitFor();

  await toolbar(editor, "Show Across the Work-Group");
  const panel = frontPanel(editor);
  await panel.getByLabel("Expression").fill("tile + x");
  await panel.getByLabel("Expression").press("Enter");
  await eventually(async () => {
    const column = await panel.locator(".group td:nth-child(2)").allTextContents();
    assert.deepEqual(column, Array(8).fill("24"));
  });
  await picture("cause");
}
