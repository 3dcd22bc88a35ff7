//! Semantic tokens, and the dimming of inactive branches.
//!
//! A client that asks is sent the inactive regions, as clangd sends them. Any other gets them as tokens
//! of the type `comment`.

use gen_lsp_types as lsp;
use ide::{Kind, semantic_tokens::SemanticToken};
use protocol::inactive::{self, InactiveRegions, InactiveRegionsParams};
use sema::AddressSpace;
use serde::Serialize;
use serde_json::{Value, json};

use crate::lsp::{
    client::Result,
    server::{Server, checks::Check, snapshot::ServerSnapshot},
    to_proto,
};

const TYPES: [&str; 13] = [
    "comment",
    "function",
    "method",
    "variable",
    "parameter",
    "property",
    "enumMember",
    "struct",
    "enum",
    "type",
    "namespace",
    "macro",
    "label",
];
const COMMENT: u32 = 0;
const MODIFIERS: [&str; 7] =
    ["declaration", "readonly", "defaultLibrary", "kernel", "global", "local", "constant"];

#[derive(Serialize)]
pub(super) struct Tokens {
    data: Vec<u32>,
}

pub(super) fn legend() -> Value {
    json!({ "tokenTypes": TYPES, "tokenModifiers": MODIFIERS })
}

pub(super) fn semantic_tokens(
    snapshot: &ServerSnapshot,
    params: lsp::SemanticTokensParams,
) -> Result<Option<Tokens>> {
    let Some(unit) = &snapshot.unit(&params.text_document.uri) else { return Ok(None) };
    let document = unit.document();
    let names = ide::semantic_tokens::semantic_tokens(&document).into_iter();
    let mut tokens: Vec<(lsp::Range, u32, u32)> = names
        .filter_map(|it| Some((to_proto::span(unit, it.span)?, type_of(it.kind), modifiers(&it))))
        .collect();
    if !snapshot.client_can(inactive::CAPABILITY) {
        let lines = unit
            .summary()
            .inactive_ranges
            .into_iter()
            .flat_map(|it| it.start().line..=it.end().line);
        tokens.extend(
            lines.map(|it| (to_proto::range(&unit.file, unit.file.line_range(it)), COMMENT, 0)),
        );
        tokens.sort_by_key(|(it, ..)| (it.start.line, it.start.character));
    }
    let (mut data, mut last) = (Vec::new(), lsp::Position { line: 0, character: 0 });
    for (lsp::Range { start, end }, kind, modifiers) in tokens {
        if start.line == end.line && start.character < end.character {
            let column = start.character - if start.line == last.line { last.character } else { 0 };
            data.extend([
                start.line - last.line,
                column,
                end.character - start.character,
                kind,
                modifiers,
            ]);
            last = start;
        }
    }
    Ok(Some(Tokens { data }))
}

fn type_of(kind: Kind) -> u32 {
    let name = match kind {
        Kind::Kernel | Kind::Function => "function",
        Kind::Method => "method",
        Kind::Variable => "variable",
        Kind::Parameter => "parameter",
        Kind::Field => "property",
        Kind::Enumerator => "enumMember",
        Kind::Struct | Kind::Union => "struct",
        Kind::Enum => "enum",
        Kind::Typedef => "type",
        Kind::Namespace => "namespace",
        Kind::Macro => "macro",
        Kind::Label => "label",
    };
    TYPES.iter().position(|it| *it == name).expect("the legend has every type") as u32
}

fn modifiers(token: &SemanticToken) -> u32 {
    let flags: [bool; MODIFIERS.len()] = [
        token.is_declaration,
        token.is_read_only,
        token.is_built_in,
        token.kind == Kind::Kernel,
        token.space == Some(AddressSpace::Global),
        token.space == Some(AddressSpace::Local),
        token.space == Some(AddressSpace::Constant),
    ];
    flags.iter().rev().fold(0, |bits, flag| bits << 1 | u32::from(*flag))
}

impl Server {
    pub(in crate::lsp::server) fn send_inactive_regions(&self, check: &Check) {
        if !self.client_can(inactive::CAPABILITY) || !check.is_kernel {
            return;
        }
        let position =
            |it: lsp::Position| inactive::Position { line: it.line, character: it.character };
        let ranges = check
            .revision
            .summary()
            .inactive_ranges
            .iter()
            .map(|it| to_proto::range(&it.file, it.range.clone()));
        self.client.notify_ours::<InactiveRegions>(&InactiveRegionsParams {
            text_document: inactive::Document { uri: check.uri.0.clone(), version: check.version },
            regions: ranges
                .map(|it| inactive::Range { start: position(it.start), end: position(it.end) })
                .collect(),
        });
    }

    /// An editor asks for colours and hints after its own edits, but cannot know that a header or an option changed.
    pub(in crate::lsp::server) fn refresh_colours(&self) {
        if self.client_can("/workspace/semanticTokens/refreshSupport") {
            self.client.request::<lsp::SemanticTokensRefreshRequest>(&());
        }
        if self.client_can("/workspace/inlayHint/refreshSupport") {
            self.client.request::<lsp::InlayHintRefreshRequest>(&());
        }
    }
}
