//! The text that a driver gets, and the mapping of any build log back to the source.

use std::sync::Arc;

use driver::{ComputedIncludes, Verdict};
use project::{BuildOptions, Files, Macro, Severity, SourceFile};

use crate::kernel::{HEADER, MAIN};

const CL_BUILD_PROGRAM_FAILURE: i32 = -11;
const SOME_KERNEL: &str = "#include \"a.h\"\nkernel void k(global float *é) {\n\té[0] = f(N);\n}";

/// The input is a log, a kernel and its header `a.h`, with form feeds between them.
pub(crate) fn verdict(input: &str) {
    let mut parts = input.split('\x0c');
    let log = parts.next().unwrap_or_default();
    let [kernel, header] = [(MAIN, SOME_KERNEL), (HEADER, "#pragma once\nfloat f(int);")]
        .map(|(path, text)| Arc::new(SourceFile::new(path.into(), parts.next().unwrap_or(text))));
    let mut files = Files::default();
    files.set_buffer(kernel.clone());
    files.set_buffer(header);
    let macros = vec![Macro { head: "N".to_owned(), value: Some("4".to_owned()) }];
    let options = BuildOptions { macros, ..BuildOptions::default() };
    let source = driver::flatten(
        base::Trust::Trusted.permit().unwrap(),
        &kernel,
        &options,
        &ComputedIncludes::default(),
        &files.reader(),
    );
    source.numbered();

    let problems = Verdict::from_log(&source, CL_BUILD_PROGRAM_FAILURE, log).problems;
    assert!(problems.iter().any(|it| it.severity == Severity::Error), "a failure shows no error");
    for diagnostic in &problems {
        let notes = diagnostic.notes.iter().map(|it| &it.span);
        for place in notes.chain(&diagnostic.included_at).chain([&diagnostic.span]) {
            assert!(place.file.text().get(place.range.clone()).is_some(), "{place:?}");
        }
    }
}
