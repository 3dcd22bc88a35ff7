//! Dynamic registrations, for the documents and requests that the editor would not otherwise send.
//!
//! A `.h` file belongs to the C extension, and `opencl.json` to the JSON one. They stay theirs: we
//! register for their unsaved text, and for a few queries in the headers that kernels include.

use gen_lsp_types as lsp;
use project::{Inputs, SourceFile};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::{Server, checks::Check, handlers};

/// The file name patterns that are registered, for text synchronisation and for queries.
#[derive(Default)]
pub(super) struct Registered {
    synced: FxHashSet<String>,
    queried: FxHashSet<String>,
}

impl Server {
    /// Any `.h` file may turn out to be a kernel's.
    pub(super) fn sync_c_headers(&mut self) {
        self.register_sync(&["*.h".to_owned()]);
    }

    /// Registers for the other files that a check has read, and for queries if it is of a C header.
    pub(super) fn register_inputs(&mut self, check: &Check) {
        let is_synced = |file: &SourceFile| {
            project::is_opencl_path(file.path()) || project::has_extension(file.path(), "h")
        };
        let others = check.inputs().flat_map(Inputs::files).filter(|it| !is_synced(it));
        let new: Vec<String> = others
            .map(|it| pattern(it))
            .filter(|it| self.registered.synced.insert(it.clone()))
            .collect();
        self.register_sync(&new);
        if !check.is_kernel && self.registered.queried.insert(pattern(&check.file)) {
            self.register_queries(&pattern(&check.file));
        }
    }

    /// VS Code sends an edit once for each registration that matches its document.
    pub(super) fn may_repeat_edits(&self, file: &SourceFile) -> bool {
        let is_registered = project::has_extension(file.path(), "h")
            || self.registered.synced.contains(&pattern(file));
        is_registered && self.can_register("synchronization")
    }

    fn register_sync(&self, names: &[String]) {
        let Some(first) = names.first().filter(|_| self.can_register("synchronization")) else {
            return;
        };
        let selector: Vec<Value> = names
            .iter()
            .map(|it| json!({ "scheme": "file", "pattern": format!("**/{it}") }))
            .collect();
        let options = json!({ "documentSelector": selector, "syncKind": 2 });
        self.register(
            first,
            ["didOpen", "didChange", "didClose"].map(|it| (it, options.clone())).into(),
        );
    }

    fn register_queries(&self, name: &str) {
        let filter = |language| json!({ "scheme": "file", "language": language, "pattern": format!("**/{name}") });
        let capabilities = handlers::capabilities(false);
        // The C extension has its own hints for these calls, and only we can rename in the kernels too.
        let queries =
            protocol::SHARED_QUERIES.into_iter().filter(|it| *it != "inlayHint").chain(["rename"]);
        let queries = queries.filter(|it| self.can_register(it)).filter_map(|query| {
            let provider = capabilities.get(format!("{query}Provider"))?;
            let mut options = if provider.is_object() { provider.clone() } else { json!({}) };
            options["documentSelector"] = json!(["c", "cpp"].map(filter));
            Some((query, options))
        });
        self.register(name, queries.collect());
    }

    fn can_register(&self, feature: &str) -> bool {
        self.client_can(&format!("/textDocument/{feature}/dynamicRegistration"))
    }

    fn register(&self, key: &str, methods: Vec<(&str, Value)>) {
        let registrations = methods.into_iter().map(|(name, options)| lsp::Registration {
            id: format!("{name} {key}"),
            method: format!("textDocument/{name}"),
            register_options: Some(options),
        });
        let params = lsp::RegistrationParams { registrations: registrations.collect() };
        if !params.registrations.is_empty() {
            self.client.request::<lsp::RegistrationRequest>(&params);
        }
    }
}

/// The file's name as a glob. Matching a few files too many does no harm.
fn pattern(file: &SourceFile) -> String {
    file.name().replace(['*', '[', ']', '{', '}'], "?")
}
