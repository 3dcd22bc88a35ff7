//! Kernels in the strings of any text, read as each host language.

use host::{Certainty, FrontEndFacts, Host, Kernel, Language, Reach};

pub(crate) fn kernels(source: &str) {
    if let Some(unwrapped) = host::unwrap(source) {
        assert_eq!(unwrapped.len(), source.len(), "places in a wrapped file have moved");
    }
    for language in [Language::C, Language::Java, Language::Python, Language::Rust] {
        let host = host::scan(source, language);
        // The extension counts lines as it goes through them.
        let colours: Vec<_> = host.kernels.iter().flat_map(host::colours).collect();
        assert!(colours.iter().all(|it| source.get(it.0.clone()).is_some()), "{language:?}");
        assert!(colours.is_sorted_by(|a, b| a.0.end <= b.0.start), "{language:?}");
        for (index, inside) in (0..=source.len()).filter_map(|it| host.locate(it)) {
            assert!(inside <= host.kernels[index].text.len(), "{language:?}");
        }
        host.kernels.iter().for_each(|it| check_diagnostics(source, &host, it));
    }
}

fn check_diagnostics(source: &str, host: &Host, kernel: &Kernel) {
    assert!(source.get(kernel.range.clone()).is_some());
    let analysis = sema::analyze(&sema::Request {
        path: "/fuzz/host".as_ref(),
        text: (*kernel.text).into(),
        options: &sema::Options::default(),
        loader: &sema::MemoryLoader::default(),
    });
    let names = || analysis.model().symbols().map(|(id, _)| analysis.model().name(id)).collect();
    let facts = FrontEndFacts {
        source: analysis.source(),
        diagnostics: analysis.diagnostics(),
        declared: names(),
        variables: names(),
        has_prelude: false,
        has_standard: false,
    };
    let certainty = Certainty::of_kernel(host, kernel, &facts);
    for span in analysis.diagnostics().iter().map(|it| it.span) {
        if span.file == sema::FileId::MAIN {
            certainty.is_clear(span.range().start, Reach::Function);
            assert!(source.get(kernel.text.host_range(span.range())).is_some());
        }
    }
}
