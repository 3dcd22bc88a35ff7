//! `node:child_process`: running a program with text in and text out.

use js_sys::{Array, Object, Reflect};
use serde_json::json;
use wasm_bindgen::prelude::*;

use super::js;

#[wasm_bindgen(module = "node:child_process")]
extern "C" {
    #[wasm_bindgen(catch, js_name = execFile)]
    fn exec_file(
        program: &str,
        arguments: &JsValue,
        options: &JsValue,
        callback: &JsValue,
    ) -> Result<JsValue, JsValue>;
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(thread_local_v2, js_namespace = process, js_name = env)]
    static ENVIRONMENT: Object;
    #[wasm_bindgen(thread_local_v2, js_namespace = process, js_name = execPath)]
    static NODE: JsValue;

    type Input;
    #[wasm_bindgen(method, catch, js_name = on)]
    fn listen(this: &Input, event: &str, listener: &JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = end)]
    fn end_with(this: &Input, text: &str) -> Result<(), JsValue>;
}

const MOST_OUTPUT_BYTES: u32 = 256 << 20;

pub(crate) struct Ended {
    pub(crate) succeeded: bool,
    pub(crate) timed_out: bool,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// The `PATH` of the extension host.
pub(crate) fn search_path() -> String {
    ENVIRONMENT.with(|it| js::get(it, "PATH")).as_string().unwrap_or_default()
}

/// The program that the extension host runs in. [`run`] makes it act as Node, though it may be Electron.
pub(crate) fn node_program() -> String {
    NODE.with(JsValue::as_string).unwrap_or_default()
}

/// It is an error only if the program does not start.
pub(crate) async fn run(
    program: &str,
    arguments: &[String],
    input: &str,
    timeout_seconds: u32,
) -> js::Result<Ended> {
    let environment = ENVIRONMENT.with(|it| Object::assign(&Object::new(), it));
    Reflect::set(&environment, &"ELECTRON_RUN_AS_NODE".into(), &"1".into())?;
    let options = js::to_js(&json!({
        // Not the workspace, where Windows would look for libraries to load.
        "cwd": super::node::dirname(program),
        "timeout": timeout_seconds * 1000,
        "killSignal": "SIGKILL",
        "maxBuffer": MOST_OUTPUT_BYTES,
        "windowsHide": true,
    }));
    Reflect::set(&options, &"env".into(), &environment)?;

    let (ended, resolve) = js::deferred();
    let callback = js::function4(move |[error, stdout, stderr, _]| {
        resolve(Array::of3(&error, &stdout, &stderr).into())
    });
    let child = exec_file(program, &js::to_js(arguments), &options, &callback)?;
    // A program may end without reading, or never start. How it ended says more than the broken pipe.
    let stdin: Input = js::get(&child, "stdin").unchecked_into();
    let _ = stdin.listen("error", &js::function0(|| ())).and_then(|()| stdin.end_with(input));

    let results: Array = js::wait(Ok(ended.into())).await?.unchecked_into();
    let error = results.get(0);
    if js::get(&child, "pid").is_undefined() {
        return Err(error.into());
    }
    let text = |index| results.get(index).as_string().unwrap_or_default();
    Ok(Ended {
        succeeded: error.is_falsy(),
        timed_out: js::get(&error, "killed").is_truthy(),
        stdout: text(1),
        stderr: text(2),
    })
}
