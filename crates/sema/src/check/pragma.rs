//! What the pragmas have switched on at each token.

use reference::Feature;
use syntax::preprocess::PragmaKind;
use syntax::{Code, Preprocessed, Span, TokenId, TokenRange};

use super::Checker;

#[derive(Default)]
pub(super) struct Pragmas {
    fp16: Vec<(TokenId, bool)>,
    fp64: Vec<(TokenId, bool)>,
    /// 0 stands for natural alignment.
    packing: Vec<(TokenId, u32)>,
    /// The token at which each extension is first named.
    clang_extensions: [Option<TokenId>; ClangExtension::ALL.len()],
}

base::spelled! {
    /// A clang extension that lifts a restriction of the language.
    pub(super) ClangExtension {
        FunctionPointers = "__cl_clang_function_pointers",
        VariadicFunctions = "__cl_clang_variadic_functions",
        BitFields = "__cl_clang_bitfields",
    }
}

impl Pragmas {
    pub(super) fn new(source: &Preprocessed) -> Pragmas {
        let (mut pragmas, mut pushed) = (Pragmas::default(), Vec::new());
        for pragma in source.pragmas() {
            let at = pragma.position;
            match pragma.kind {
                PragmaKind::Extension { name, is_enabled } => {
                    let name = source.names().text(name);
                    if let Some(extension) = ClangExtension::from_name(name) {
                        pragmas.clang_extensions[extension as usize].get_or_insert(at);
                    }
                    pragmas
                        .fp16
                        .extend(matches!(name, "cl_khr_fp16" | "all").then_some((at, is_enabled)));
                    pragmas.fp64.extend(
                        matches!(name, "cl_khr_fp64" | "cl_amd_fp64" | "all")
                            .then_some((at, is_enabled)),
                    );
                }
                PragmaKind::Pack(bytes) => pragmas.packing.push((at, bytes)),
                PragmaKind::PackPush { label, bytes } => {
                    pushed.push((label, in_force(&pragmas.packing, at)));
                    pragmas.packing.extend(bytes.map(|bytes| (at, bytes)));
                }
                PragmaKind::PackPop { label, bytes } => {
                    let depth = pushed.iter().rposition(|(it, _)| label.is_none() || *it == label);
                    let restored = depth.map(|depth| pushed.split_off(depth)[0].1);
                    pragmas.packing.extend(bytes.or(restored).map(|bytes| (at, bytes)));
                }
                PragmaKind::Other => {}
            }
        }
        pragmas
    }

    /// The most that `#pragma pack` lets a field be aligned.
    pub(super) fn packing(&self, at: TokenId) -> Option<u32> {
        Some(in_force(&self.packing, at)).filter(|&bytes| bytes > 0)
    }
}

/// The extensions that the device has, and the vendors' own that a pragma enables.
pub fn extensions(source: &Preprocessed) -> impl Iterator<Item = &str> {
    let predefined = source.macros().take_while(|(_, it)| it.span.file == syntax::FileId::BUILT_IN);
    let enabled = source.pragmas().filter_map(|pragma| match pragma.kind {
        PragmaKind::Extension { name, is_enabled: true } => Some(source.names().text(name)),
        _ => None,
    });
    let of_device = predefined.map(|(_, it)| source.names().text(it.name));
    of_device
        .chain(enabled.filter(|it| !it.starts_with("cl_khr_")))
        .filter(|it| it.starts_with("cl_"))
}

fn in_force<T: Copy + Default>(changes: &[(TokenId, T)], at: TokenId) -> T {
    changes[..changes.partition_point(|&(position, _)| position <= at)]
        .last()
        .map(|&(_, value)| value)
        .unwrap_or_default()
}

impl Checker<'_> {
    /// Whether a pragma before the end of the current declaration has enabled it.
    pub(super) fn allows(&self, extension: ClangExtension) -> bool {
        self.pragmas.clang_extensions[extension as usize].is_some_and(|at| at <= self.item.0.last)
    }
    /// Whether a literal without a suffix is a `double`, and not a `float`.
    pub(super) fn has_double_literals(&self, at: TokenId) -> bool {
        self.dialect.features.contains(Feature::Fp64)
            && !self.dialect.single_precision_constants
            && (self.dialect.version >= 120 || in_force(&self.pragmas.fp64, at))
    }

    /// Reports a `half` value where the type is only a storage format.
    pub(super) fn require_half(&mut self, at: TokenRange) {
        let is_supported = self.dialect.features.contains(Feature::Fp16);
        if is_supported && in_force(&self.pragmas.fp16, at.first) || self.is_full() {
            return;
        }
        let advice = if is_supported { "Enable it" } else { "The device lacks it. Use `float`" };
        let message = format!(
            "`half` values need `cl_khr_fp16`. {advice}, or go through `vload_half` and `vstore_half`."
        );
        let error = self.diagnostic(Code::NeedsExtension, at, message).with_subject("cl_khr_fp16");
        let top =
            Some(Span::new(error.span.file, 0..0)).filter(|top| is_supported && top.file.is_real());
        let newline = if self
            .source
            .file(error.span.file)
            .text
            .split_inclusive('\n')
            .next()
            .is_some_and(|line| line.ends_with("\r\n"))
        {
            "\r\n"
        } else {
            "\n"
        };
        let pragma = format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable{newline}");
        self.report(error.with_fix("Enable `cl_khr_fp16`", top, pragma));
    }
}
