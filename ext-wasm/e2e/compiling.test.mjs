import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { BROKEN_KERNEL, eventually, sharedEditor } from "./harness/index.mjs";

const KERNEL = BROKEN_KERNEL.replace("oops", "VALUE");

/** Runs the task whose name has all the `parts`, and gives its exit status. */
function runTask(editor, ...parts) {
  return eventually(() =>
    editor.host(async (vscode, parts) => {
      const all = await vscode.tasks.fetchTasks({ type: "opencl" });
      const task = all.find((it) => parts.every((part) => it.name.includes(part)));
      if (!task) throw new Error(`No task has ${parts} among ${all.map((it) => it.name)}`);
      const ended = new Promise((resolve) => vscode.tasks.onDidEndTaskProcess((it) => resolve(it.exitCode)));
      await vscode.tasks.executeTask(task);
      return ended;
    }, parts),
  );
}

/** Gives the workspace these tasks until the test ends. */
async function configureTasks(t, editor, tasks) {
  const update = (vscode, tasks) =>
    vscode.workspace.getConfiguration().update("tasks", { version: "2.0.0", tasks }, false);
  // VS Code complains if the file that it has written is deleted.
  t.after(() => editor.host(update, []));
  await editor.host(update, tasks);
}

/** Waits for the one problem that a task reported in a file. */
function taskProblem(editor, file) {
  return eventually(async () => {
    const problems = (await editor.diagnostics(file)).filter((it) => it.source === "opencl task");
    assert.equal(problems.length, 1);
    return problems[0];
  });
}

/** Waits for the tab beside the kernel to match. */
function expectBeside(editor, name, pattern) {
  return eventually(async () => {
    const beside = await editor.host((vscode) => {
      const { document } = vscode.window.visibleTextEditors.find((it) => it.viewColumn === 2);
      return { path: document.uri.path, text: document.getText() };
    });
    assert.equal(beside.path, `/${name}`);
    assert.match(beside.text, pattern);
  });
}

test("a task's error lands in Problems on its header, and goes once it is mended", async (t) => {
  const name = 'it\'s "a" $HOME ${file}.cl';
  const editor = await sharedEditor(t, { [name]: '#include "my inc/fill.h"\n', "my inc/fill.h": BROKEN_KERNEL });
  assert.equal(await runTask(editor, name, "(clang: spirv)"), 1);
  const { line, column, severity } = await taskProblem(editor, "my inc/fill.h");
  assert.deepEqual([line, column, severity], [2, 14, "error"]);
  await editor.screenshot("task-terminal");
  await editor.command("workbench.actions.view.problems");
  await editor.page.locator(".markers-panel .monaco-list-row", { hasText: "undeclared identifier 'oops'" }).waitFor();
  await editor.screenshot("task-problems");
  assert.ok(!existsSync(editor.path(`${name}.clang.spv`)));

  assert.equal(await editor.page.getByText("failed to launch").count(), 0);

  editor.write({ "my inc/fill.h": BROKEN_KERNEL.replace("oops", "1") });
  await eventually(async () => assert.deepEqual(await editor.diagnostics("my inc/fill.h"), []));
  assert.equal(await runTask(editor, name, "(driver: binary)"), 0);
  assert.ok(existsSync(editor.path(`${name}.driver.bin`)));
});

test("tasks.json customises a task, and one with its own command still runs", async (t) => {
  const editor = await sharedEditor(t, { "k.cl": KERNEL, "old one.cl": BROKEN_KERNEL });
  const folder = path.basename(editor.folder);
  await configureTasks(t, editor, [
    {
      type: "opencl",
      label: "mine",
      emit: "asm",
      target: "sm_80",
      buildOptions: ["-DVALUE=4711"],
      output: `${folder}/out/\${fileBasenameNoExtension}.ptx`,
    },
    {
      type: "opencl",
      label: "opencl: custom build",
      command: "ioc64",
      linux: { command: "clang-19" },
      args: ["-c", "-target spir64", `"\${workspaceFolder}/${folder}/old one.cl"`, "-o out.bc"],
      problemMatcher: ["$opencl.common", "$opencl.openclc"],
    },
    { type: "opencl", label: "relative", command: "clang-19", args: ["-fsyntax-only", `${folder}/k.cl`] },
    { type: "opencl", label: "apple", command: "echo", args: ["openclc: error: no input"] },
  ]);
  await editor.open("k.cl");
  assert.equal(await runTask(editor, "mine"), 0);
  assert.match(readFileSync(editor.path("out/k.ptx"), "utf8"), /\.target sm_80.*4711/s);
  assert.equal(await runTask(editor, "custom build"), 1);
  assert.equal((await taskProblem(editor, "old one.cl")).line, 2);
  assert.equal(await runTask(editor, "relative"), 1);
  assert.match((await taskProblem(editor, "k.cl")).message, /VALUE/);
  assert.equal(await runTask(editor, "apple"), 0);
  assert.equal((await taskProblem(editor, "../openclc")).message, "no input");
  // The next task clears the last one's problems.
  assert.equal(await runTask(editor, "mine"), 0);
});

test("compiled output opens beside the kernel, for unsaved text", async (t) => {
  const editor = await sharedEditor(t, { "k.cl": KERNEL });
  await editor.open("k.cl");
  await editor.command("opencl.show-compiled-output", { emit: "llvm-ir" });
  await editor.notification(/Not compiled: .*VALUE.*k\.cl:2:14/).waitFor();

  await editor.replace("VALUE", "4711");
  await editor.palette("OpenCL: Show Compiled Output");
  const row = editor.page.locator(".quick-input-list .monaco-list-row", { hasText: "SPIR-V" });
  await row.waitFor();
  await editor.screenshot("compiled-output-picker");
  await row.click();
  await expectBeside(editor, "k.cl.clang.spvasm", /OpConstant %uint 4711/);
  await editor.command("opencl.show-compiled-output", { emit: "llvm-ir" });
  await expectBeside(editor, "k.cl.ll", /store i32 4711/);
  await editor.command("opencl.show-compiled-output", { emit: "asm" });
  await expectBeside(editor, "k.cl.ptx", /\.entry fill/);
});

test("the preprocessed source opens beside the kernel, for unsaved text", async (t) => {
  const editor = await sharedEditor(t, { "k.cl": `#include "n.h"\n${KERNEL}`, "n.h": "#define TWICE(x) (2 * x)\n" });
  await editor.open("k.cl");
  await editor.replace("VALUE", "TWICE(21)");
  await editor.palette("OpenCL: Show Preprocessed Source");
  await expectBeside(editor, "k.cl.preprocessed.cl", /\n {4}out\[0\] = \(2 \* 21\);\n/);
});
