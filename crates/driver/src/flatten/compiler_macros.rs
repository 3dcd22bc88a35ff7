//! Finds the macros that a program tests and that only its compiler could define.

use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{TokenKind, lexer};

use super::{FlatSource, scan::Scan};

/// How drivers' own macros begin.
const PREFIXES: [&str; 9] =
    ["_", "cl_", "CL_", "CLK_", "FP_FAST_", "POCL_", "LLVM_", "INTEL_", "NV_"];

impl FlatSource {
    /// The compiler's macros that occur in any branch's condition, or in a macro that a condition uses. Sorted.
    pub fn tested_compiler_macros(&self) -> Vec<String> {
        let directives = Scan::new(&self.text).directives;
        let mut definitions: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for define in directives.iter().filter(|it| it.name == "define") {
            definitions.entry(define.macro_name()).or_default().push(&define.operand);
        }
        let conditions = directives.iter().filter(|it| it.conditional().is_some());
        let mut pending: Vec<&str> = conditions.map(|it| it.operand.as_str()).collect();
        let mut seen = FxHashSet::default();
        while let Some(text) = pending.pop() {
            // What follows `__has_builtin` and its like is no macro.
            let mut is_operand = false;
            for token in lexer::lex(text).filter(|it| it.kind == TokenKind::Identifier) {
                let name = &text[token.range()];
                let is_query = name.starts_with("__has_") || name == "__is_identifier";
                if !std::mem::replace(&mut is_operand, is_query) && !is_query && seen.insert(name) {
                    pending.extend(definitions.get(name).into_iter().flatten());
                }
            }
        }
        let is_compilers = |name: &&str| {
            PREFIXES.iter().any(|it| name.starts_with(it))
                && !definitions.contains_key(name)
                && !matches!(
                    *name,
                    "__LINE__"
                        | "__FILE__"
                        | "__COUNTER__"
                        | "__INCLUDE_LEVEL__"
                        | "__VA_ARGS__"
                        | "_Pragma"
                )
        };
        let mut names: Vec<String> =
            seen.into_iter().filter(is_compilers).map(str::to_owned).collect();
        names.sort_unstable();
        names
    }
}
