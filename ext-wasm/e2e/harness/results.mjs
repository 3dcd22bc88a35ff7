// The code lenses above kernels, and the results panel.

/** @typedef {import("./editor.mjs").Editor} Editor */

/**
 * The first lens with this text.
 * @param {Editor} editor
 * @param {RegExp} text
 */
export function lens({ page }, text) {
  return page.locator(".codelens-decoration > :visible", { hasText: text }).first();
}

/**
 * The panel's page, which lies in a frame within a frame.
 * @param {Editor} editor
 */
export function resultsPanel({ page }) {
  return page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
}
