// The parts of the workbench, and of the extension's server, that several tests look at.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { eventually } from "./eventually.mjs";

/** @typedef {import("./editor.mjs").Editor} Editor */

/** A kernel with one mistake: `oops` is not declared. */
export const BROKEN_KERNEL = "kernel void fill(global int *out) {\n    out[0] = oops;\n}\n";

/**
 * Waits until a file's errors underline exactly these texts.
 * @param {Editor} editor
 * @param {string[]} texts
 * @param {string} [file] by default the active editor's
 */
export function expectErrors(editor, texts, file) {
  return eventually(async () => {
    const errors = (await editor.diagnostics(file)).filter((it) => it.severity === "error");
    assert.deepEqual(
      errors.map((it) => it.text),
      texts,
    );
    return errors;
  });
}

/**
 * The status bar's item for the device, optionally only while it has this icon.
 * @param {Editor} editor
 * @param {string} [icon] `check` once the driver has accepted the kernel, `error` once it has rejected it
 */
export function statusItem({ page }, icon) {
  const item = page.locator('[id="opencl-workbench.opencl-workbench.device"]');
  return icon ? item.filter({ has: page.locator(`.codicon-${icon}`) }) : item;
}

/**
 * Trusts the workspace as a user does, from the status bar's item.
 * @param {Editor} editor
 */
export async function trust(editor) {
  await editor.command("notifications.clearAll");
  await statusItem(editor).click();
  await editor.page
    .getByRole("button", { name: /^Trust\b/ })
    .first()
    .click();
}

/**
 * Shows the OpenCL Devices view, and returns it.
 * @param {Editor} editor
 */
export async function devicesView(editor) {
  await editor.command("opencl-devices-explorer.focus");
  return editor.page.locator('.pane:has(.pane-header[aria-label*="OpenCL Devices"])');
}

/**
 * Clicks a button on the notification that contains `text`.
 * @param {Editor} editor
 * @param {string | RegExp} text
 * @param {string} button
 */
export async function answer(editor, text, button) {
  await editor.notification(text).getByRole("button", { name: button }).click();
}

/**
 * For a test that causes many notifications in a row: VS Code shows at most three in 800 ms, and
 * puts the others away unseen.
 * @param {Editor} editor
 */
export async function makeRoomForNotifications(editor) {
  await editor.command("notifications.clearAll");
  await setTimeout(850);
}

/** This machine's processes that have not ended. */
export function processes() {
  return execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith("Z"))
    .map(([pid, parent, , ...words]) => ({ pid: Number(pid), parent: Number(parent), words }));
}

/**
 * The language servers that this window's extension host has started.
 * @param {Editor} editor
 */
export async function servers(editor) {
  const host = await editor.host(() => process.pid);
  return processes()
    .filter(({ parent, words }) => parent === host && words.some((it) => it.startsWith("--pipe=")))
    .map(({ pid, words }) => ({ pid, command: words.join(" ") }));
}

/**
 * Waits until exactly one server runs and it satisfies `wanted`, and returns it.
 * @param {Editor} editor
 * @param {(server: { pid: number, command: string }) => boolean} [wanted]
 */
export function expectServer(editor, wanted = () => true) {
  return eventually(async () => {
    const running = await servers(editor);
    assert.ok(running.length === 1 && wanted(running[0]), JSON.stringify(running));
    return running[0];
  });
}

/** @param {Editor} editor */
export function expectNoServer(editor) {
  return eventually(async () => assert.deepEqual(await servers(editor), []));
}
