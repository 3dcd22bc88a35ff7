//! The preprocessor, the parser, the checker and the lints.

use std::{path::Path, sync::Arc};

use lints::Linter;
use sema::{Analyzer, Language, MemoryLoader, Options, Request};
use syntax::{
    Names, TokenId,
    parse::{self, Bodies, NameTable},
    preprocess::{self, Config, Input},
    tree::Tree,
};

use crate::analysis::{self, lint};

pub(crate) const MAIN: &str = "/fuzz/main.cl";
pub(crate) const HEADER: &str = "/fuzz/a.h";

/// A kernel and the header `a.h`, which is what follows a form feed. The last byte picks the language.
pub(crate) struct Kernel {
    pub(crate) text: Arc<str>,
    pub(crate) header: Arc<str>,
    pub(crate) loader: MemoryLoader,
    options: Options,
}

impl Kernel {
    pub(crate) fn new(input: &str) -> Kernel {
        let (text, header) = input.split_once('\x0c').unwrap_or((input, ""));
        let languages = [Language::C(120), Language::C(200), Language::C(300), Language::Cpp(200)];
        let language = input.bytes().last().map(|it| languages[usize::from(it) % languages.len()]);
        let mut loader = MemoryLoader::default();
        loader.insert(MAIN, text);
        loader.insert(HEADER, header);
        let options = Options { language, ..Options::default() };
        Kernel { text: text.into(), header: header.into(), loader, options }
    }

    pub(crate) fn request(&self) -> Request<'_> {
        let Kernel { text, loader, options, .. } = self;
        Request { path: Path::new(MAIN), text: text.clone(), options, loader }
    }

    pub(crate) fn offsets(&self) -> [u32; 3] {
        [1, 2, 3].map(|quarter| self.text.floor_char_boundary(self.text.len() * quarter / 4) as u32)
    }
}

/// Without the built-ins and the checker, it tries many times more inputs than [`front_end`].
pub(crate) fn syntax(input: &str) {
    let Kernel { text, loader, .. } = &Kernel::new(input);
    let (built_in, options, names) = ("".into(), "".into(), Names::default());
    let input = Input { path: Path::new(MAIN), text: text.clone(), built_in, options, names };
    let config =
        Config { loader, include_folders: &[], has_version_2_keywords: true, forced_branch: None };
    let source = preprocess::preprocess(input, &config, None);
    let first = TokenId::new(0);
    let parsed = parse::parse(&source, first, Tree::default(), NameTable::default(), Bodies::All);
    let problems = source.diagnostics().iter().chain(&parsed.diagnostics).map(|it| it.span);
    let tokens =
        source.tokens_from(first).flat_map(|(it, _)| [source.display(it), source.spelling(it)]);
    for span in problems.chain(tokens) {
        assert!(source.file(span.file).text.get(span.range()).is_some(), "{span:?}");
    }
}

pub(crate) fn front_end(input: &str) {
    let kernel = Kernel::new(input);
    let (analyzer, request, offsets) = (Analyzer::default(), kernel.request(), kernel.offsets());
    // The text's middle is typed last, so that all which is kept between edits comes into play.
    let mut linter = Linter::default();
    let middle = offsets[1] as usize;
    for length in [1, 8] {
        let text = [
            &kernel.text[..middle],
            &kernel.text[kernel.text.ceil_char_boundary(middle + length)..],
        ]
        .concat()
        .into();
        let earlier = analyzer.analyze(&Request { text, ..kernel.request() });
        lint(&mut linter, &earlier);
        analysis::assert_edit_is_exact(&earlier, &mut linter, &request, "edited, and fresh");
    }
    let (resumed, whole) = (analyzer.analyze(&request), sema::analyze(&request));
    analysis::exercise(&resumed, &kernel.loader, &offsets);
    // C++ goes by names, and a whole analysis also matches a header's against those that follow it.
    if !whole.model().dialect().is_cpp {
        analysis::assert_same(&resumed, &whole, "resumed, and whole");
    }
    assert_eq!(lint(&mut linter, &resumed), lint(&mut Linter::default(), &whole));
    let flow_lints =
        |it| lints::flow_lints(it, sema::FileId::MAIN, &lints::Settings::default(), &[], &|| false);
    assert_eq!(flow_lints(&resumed), flow_lints(&whole));
}
