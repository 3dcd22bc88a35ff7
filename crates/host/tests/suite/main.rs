//! Host files as people write them.

mod certain;
mod fuzz;
mod strings;

use std::{ops::Range, path::Path};

use host::{Certainty, FrontEndFacts, Host, Kernel};
use sema::{Analysis, MemoryLoader, Options, Request, SymbolKind};

fn analyse(text: &str, prelude: Option<&str>) -> Analysis {
    let mut loader = MemoryLoader::default();
    loader.insert("/prelude.cl", prelude.unwrap_or_default());
    let preludes = Vec::from_iter(prelude.map(|_| "/prelude.cl".into()));
    let options = Options { preludes, ..Options::default() };
    sema::analyze(&Request {
        path: Path::new("/host"),
        text: text.into(),
        options: &options,
        loader: &loader,
    })
}

fn facts(analysis: &Analysis) -> FrontEndFacts<'_> {
    let model = analysis.model();
    FrontEndFacts {
        source: analysis.source(),
        diagnostics: analysis.diagnostics(),
        declared: model.symbols().map(|(id, _)| model.name(id)).collect(),
        variables: (model.symbols())
            .filter(|(_, it)| matches!(it.kind, SymbolKind::Variable | SymbolKind::Parameter))
            .map(|(id, _)| model.name(id))
            .collect(),
        has_prelude: !analysis.options().preludes.is_empty(),
        has_standard: false,
    }
}

/// The certain problems of a kernel: where each is in the host file, and its message.
fn problems(host: &Host, kernel: &Kernel, prelude: Option<&str>) -> Vec<(Range<usize>, String)> {
    let analysis = analyse(&kernel.text, prelude);
    let certainty = Certainty::of_kernel(host, kernel, &facts(&analysis));
    let certain =
        analysis.diagnostics().iter().enumerate().filter(|(index, _)| certainty.is_certain(*index));
    certain.map(|(_, it)| (kernel.text.host_range(it.span.range()), it.message.clone())).collect()
}
