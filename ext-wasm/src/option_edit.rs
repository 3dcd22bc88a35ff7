//! Finishes a quick fix that added an option to `opencl.json`.

use protocol::commands::{FINISH_OPTION_EDIT, FinishOptionEdit};
use wasm_bindgen::prelude::*;

use crate::extension::Extension;
use crate::vscode::js::{self, Result};
use crate::vscode::types::Uri;
use crate::vscode::workspace;

#[wasm_bindgen(module = "vscode")]
extern "C" {
    #[wasm_bindgen(js_namespace = window, js_name = showTextDocument, catch)]
    fn show(uri: &Uri, options: &JsValue) -> std::result::Result<JsValue, JsValue>;

    type Range;
    #[wasm_bindgen(constructor)]
    fn new(line: u32, column: u32, end_line: u32, end_column: u32) -> Range;
}

pub(crate) fn activate(extension: &'static Extension) {
    extension.command(FINISH_OPTION_EDIT, finish);
}

async fn finish(argument: JsValue) -> Result<()> {
    let edit: FinishOptionEdit = js::from_js(argument)?;
    let uri = Uri::parse(&edit.uri)?;
    // The user types the real value over the guess, and sees the kernel's diagnostics follow.
    if let Some([line, column, end_line, end_column]) = edit.selection {
        let selection = Range::new(line, column, end_line, end_column);
        js::wait(show(&uri, &js::object([("selection", selection.into())]))).await?;
    }
    // Unsaved, it counts all the same, and its tab shows that.
    workspace::save(&uri).await?;
    Ok(())
}
