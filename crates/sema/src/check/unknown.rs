//! Diagnostics for undeclared names, with spelling suggestions.

use reference::Needs;
use syntax::{Code, Diagnostic, KEYWORDS, Name, TokenId};

use super::Checker;
use super::repeats::Subject;
use super::scope::Namespace;
use crate::SymbolKind;

/// The kind of name that the context expects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Value,
    Function,
    /// A type, or another word of a declaration.
    Type,
    /// A call where only a declaration can be.
    Macro,
}

/// Compilers add names of their own, which no table can list.
fn is_vendor_name(name: &str) -> bool {
    const PREFIXES: &[&str] = &[
        "intel_",
        "amd_",
        "arm_",
        "qcom_",
        "img_",
        "__builtin_",
        "__spirv_",
        "__nv",
        "__ocml_",
        "__ockl_",
        "__sync_",
        "__atomic_",
        "__c11_",
        "__opencl_",
        "__scoped_atomic_",
        "CLK_AVC_",
        "xcl_",
    ];
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || name.ends_with("_intel")
        || name.ends_with("_altera")
        || ["_INTEL", "_AMD", "_ARM", "_QCOM", "_IMG", "_NV"]
            .iter()
            .any(|end| name.starts_with("CL") && name.ends_with(end))
        || name.len() > 4
            && name.starts_with("__")
            && name.ends_with("__")
            && name == name.to_ascii_uppercase()
        || matches!(
            name,
            "__real__" | "__imag__" | "__real" | "__imag" | "__int128_t" | "__uint128_t"
        )
}

impl Checker<'_> {
    /// Reports a name once in each file.
    #[cold]
    pub(super) fn unknown_name(&mut self, token: TokenId, wanted: Wanted) {
        let (name, file) = (self.text(token), self.source.display(token).file);
        let may_be_spurious = self.source.incomplete_from().is_some_and(|first| token >= first);
        let is_enabled = || {
            super::pragma::extensions(self.source).any(|it| reference::vendors::enables(it, name))
        };
        let other_vendor =
            reference::vendors::vendor_of(name).filter(|_| self.dialect.rejects_other_vendors);
        if is_vendor_name(name) && other_vendor.is_none()
            || is_enabled()
            || may_be_spurious
            || self.is_full()
            || self.repeats.is_repeat(file, Subject::Name(self.source[token].name), token)
        {
            return;
        }
        if let Some(vendor) = other_vendor {
            let message = format!(
                "`{name}` needs an extension `cl_{}_...`, which the target lacks.",
                vendor.prefix
            );
            return self
                .report(self.diagnostic(Code::NeedsExtension, token, message).with_subject(name));
        }
        let keyword = reference::KEYWORDS
            .iter()
            .find(|keyword| keyword.name == name && wanted == Wanted::Type);
        let needs = (reference::type_name(name).map(|ty| ty.needs))
            .or_else(|| reference::constant(name).map(|constant| constant.needs))
            .or_else(|| keyword.map(|keyword| Needs { since: keyword.since, ..Needs::NOTHING }));
        if let Some(needs) = needs.filter(|&needs| !self.dialect.has(needs)) {
            return self.unmet_needs(&format!("`{name}`"), token.into(), needs);
        }
        let (code, message) = match wanted {
            Wanted::Value => (Code::UnknownName, format!("Unknown name `{name}`.")),
            Wanted::Function => (Code::UnknownName, format!("Unknown function `{name}`.")),
            Wanted::Type => (Code::UnknownType, format!("Unknown type `{name}`.")),
            Wanted::Macro => (Code::UnknownName, format!("Unknown macro `{name}`.")),
        };
        let mut error = self.diagnostic(code, token, message).with_subject(name);
        let tag = self
            .lookup(Namespace::Tags, self.source[token].name)
            .filter(|_| wanted == Wanted::Type);
        let tagged = tag.map(|tag| self.model.declaration_text(tag));
        match tagged.as_deref().or_else(|| self.suggest_name(token, wanted)) {
            Some(meant) => error = self.with_suggestion(error, token, meant),
            None if name.len() > 1 && name == name.to_ascii_uppercase() => {
                error.message.push_str(
                    " If the host program defines it, add it to the build options with `-D`.",
                );
            }
            None => {}
        }
        self.report(error);
    }

    fn suggest_name(&self, token: TokenId, wanted: Wanted) -> Option<&str> {
        let name = self.text(token);
        // C's `sqrtf` is OpenCL's `sqrt`.
        let overloaded = name
            .strip_suffix('f')
            .and_then(reference::function)
            .filter(|_| wanted == Wanted::Function);
        if let Some(function) = overloaded {
            return Some(function.name());
        }
        // Each suggestion scans all names.
        if self.source.names().count() > 100_000 {
            return None;
        }
        let mut suggester = Suggester::new(name);
        // The texts lie side by side in memory, so they are ruled out before anything is looked up.
        for candidate in (0..self.source.names().count()).map(Name::new) {
            let text = self.source.names().text(candidate);
            if !suggester.is_near(text) {
                continue;
            }
            let symbol = self.lookup(Namespace::Ordinary, candidate).map(|it| &self.model[it]);
            let symbol = symbol.filter(|symbol| match symbol.kind {
                SymbolKind::BuiltInFunction => false,
                SymbolKind::Typedef => matches!(wanted, Wanted::Type | Wanted::Value),
                SymbolKind::Function => wanted == Wanted::Function,
                _ => wanted == Wanted::Value,
            });
            if let Some(symbol) = symbol {
                suggester.consider(text, symbol.depth.into());
            }
        }
        for (_, definition) in self.source.macros().take_while(|(_, it)| it.position <= token) {
            if definition.parameters.is_some() == matches!(wanted, Wanted::Function | Wanted::Macro)
            {
                suggester.consider(self.source.names().text(definition.name), 0);
            }
        }
        KEYWORDS.iter().for_each(|(keyword, _)| suggester.consider(keyword, 0));
        if wanted == Wanted::Function {
            reference::functions()
                .iter()
                .for_each(|function| suggester.consider(function.name(), 0));
        }
        suggester.best()
    }

    pub(super) fn with_suggestion(
        &self,
        mut error: Diagnostic,
        token: TokenId,
        meant: &str,
    ) -> Diagnostic {
        error.message.push_str(&format!(" Did you mean `{meant}`?"));
        error.with_fix(format!("Change to `{meant}`"), self.source.editable(token), meant)
    }
}

/// Picks the candidate with the smallest edit distance to a name.
pub(super) struct Suggester<'a, 'name> {
    name: &'name str,
    letters: u64,
    /// The distance, then what breaks ties.
    best: Option<(usize, std::cmp::Reverse<usize>, &'a str)>,
}

impl<'a, 'name> Suggester<'a, 'name> {
    pub(super) fn new(name: &'name str) -> Self {
        Suggester { name, letters: letters(name), best: None }
    }

    fn max_edit_distance(&self) -> usize {
        (self.name.len() / 3).min(3)
    }

    /// A quick test that rules out nearly all candidates.
    fn is_near(&self, candidate: &str) -> bool {
        candidate.len().abs_diff(self.name.len()) <= self.max_edit_distance()
            && self.name.len() <= 100
            && (letters(candidate) ^ self.letters).count_ones() as usize
                <= 2 * self.max_edit_distance()
            && candidate != self.name
    }

    /// At equal edit distance the greater `scope_depth` wins.
    pub(super) fn consider(&mut self, candidate: &'a str, scope_depth: usize) {
        if !self.is_near(candidate) {
            return;
        }
        // A swap of neighbours is one edit, and a change of case is none.
        let distance =
            strsim::osa_distance(&self.name.to_ascii_lowercase(), &candidate.to_ascii_lowercase());
        let rank = (distance, std::cmp::Reverse(scope_depth), candidate);
        if rank.0 <= self.max_edit_distance() && self.best.is_none_or(|best| rank < best) {
            self.best = Some(rank);
        }
    }

    pub(super) fn best(self) -> Option<&'a str> {
        self.best.map(|(_, _, candidate)| candidate)
    }
}

fn letters(name: &str) -> u64 {
    name.bytes().fold(0, |set, byte| set | 1 << (byte.to_ascii_uppercase() % 64))
}
