//! On each kernel that clang accepts, the front end must report no error and produce the same preprocessed tokens.

use anyhow::Result;
use sema::{Analyzer, Define};
use syntax::TokenId;

use crate::Kernel;
use crate::clang::{self, Clang};
use crate::front_end::{self, DiskLoader};

#[derive(Debug, Default)]
pub struct Agreement {
    pub kernels: usize,
    /// The kernels that clang accepts.
    pub accepted: usize,
    /// In the accepted kernels, with their headers.
    pub tokens: usize,
    /// One line for each accepted kernel that has an error.
    pub false_errors: Vec<String>,
    /// One line for each accepted kernel whose tokens differ.
    pub token_differences: Vec<String>,
    /// One line for each kernel that only clang rejects.
    pub missed: Vec<String>,
}

pub fn compare(clang: &Clang, kernels: &[&Kernel], jobs: usize) -> Result<Agreement> {
    let loader = DiskLoader::default();
    let mut total = Agreement::default();
    for one in crate::in_parallel(kernels, jobs, |kernel| compare_one(clang, &loader, kernel))? {
        total.kernels += 1;
        total.accepted += one.accepted;
        total.tokens += one.tokens;
        total.false_errors.extend(one.false_errors);
        total.token_differences.extend(one.token_differences);
        total.missed.extend(one.missed);
    }
    Ok(total)
}

fn compare_one(clang: &Clang, loader: &DiskLoader, kernel: &Kernel) -> Result<Agreement> {
    let (text, mut options) = (front_end::read(&kernel.path)?, kernel.options_like(clang)?);
    let (name, mut result) = (kernel.path.display(), Agreement::default());
    let ours =
        front_end::errors(&Analyzer::default().analyze(&loader.request(kernel, &*text, &options)));
    if let Some(theirs) = clang.errors(kernel, &text)?.first() {
        result.missed.extend(ours.is_empty().then(|| format!("{name} {theirs}")));
        return Ok(result);
    }
    result.accepted = 1;
    result.false_errors.extend(ours.first().map(|error| format!("{name} {error}")));

    // Built-in macros such as `as_float` are the compiler's own business, so both sides get clang's.
    options.defines.splice(
        0..0,
        clang.macros(&kernel.options)?.into_iter().map(|(name, value)| Define::Set { name, value }),
    );
    let analysis = Analyzer::default().analyze(&loader.request(kernel, &*text, &options));
    let source = analysis.source();
    let tokens = || source.tokens_from(TokenId::new(0)).map(|(_, token)| source.text(token));
    result.tokens = source.token_count();
    if clang::digest(tokens()) != clang.token_digest(kernel, &text)? {
        let expanded = clang.expanded(kernel)?;
        let theirs: Vec<&str> =
            syntax::lexer::lex(&expanded).map(|token| &expanded[token.range()]).collect();
        let same = tokens()
            .zip(&theirs)
            .take_while(|(ours, theirs)| ours == *theirs)
            .count()
            .saturating_sub(3);
        let (ours, theirs): (Vec<_>, Vec<_>) =
            (tokens().skip(same).take(8).collect(), theirs.iter().skip(same).take(8).collect());
        result.token_differences.push(format!("{name}: we have {ours:?}, and clang {theirs:?}"));
    }
    Ok(result)
}
