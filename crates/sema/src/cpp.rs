//! C++ for OpenCL, by name alone.
//!
//! The scanner of declarations finds what the preprocessed tokens declare. Every other name resolves to the nearest
//! declaration of that text (`resolve`).

mod resolve;

use syntax::declarations::{self, Declared, Kind, Locals};
use syntax::{Preprocessed, Token, TokenId, TokenKind, TokenRange};

use crate::{Model, Site, Symbol, SymbolId, SymbolKind, Type};

/// Declares the names from token `first` on. Returns whether the tokens end between declarations.
pub(crate) fn declare_by_name(model: &mut Model, first: TokenId) -> bool {
    let source = model.source.clone();
    let code = Code::new(&source, first);
    let found = declarations::declarations(&code.text, Locals::Include);
    // Symbols are in the order of their names. A parent whose name follows its members' is still to come then.
    let mut order: Vec<usize> = (0..found.len()).collect();
    order.sort_by_key(|index| found[*index].name.start);
    let mut ids = vec![SymbolId::new(0); found.len()];
    for (position, &index) in order.iter().enumerate() {
        ids[index] = SymbolId::new(model.symbols.len() + position);
    }
    let mut function = None;
    for index in order {
        let declared = &found[index];
        if declared.kind.is_callable() {
            function = Some(ids[index]);
        }
        let container = if declared.scope.is_some() {
            function
        } else {
            declared.parent.map(|parent| ids[parent])
        };
        declare(model, &code, declared, container);
    }
    resolve::resolve_names(model, &source, first);
    ends_between_declarations(&source, first)
}

fn declare(model: &mut Model, code: &Code, declared: &Declared, container: Option<SymbolId>) {
    let kind = match declared.kind {
        Kind::Kernel | Kind::Function | Kind::Method => SymbolKind::Function,
        Kind::Variable | Kind::Macro => SymbolKind::Variable,
        Kind::Parameter => SymbolKind::Parameter,
        Kind::Field => SymbolKind::Field,
        Kind::Enumerator => SymbolKind::Enumerator,
        Kind::Struct => SymbolKind::Struct,
        Kind::Union => SymbolKind::Union,
        Kind::Enum => SymbolKind::Enum,
        Kind::Typedef => SymbolKind::Typedef,
        Kind::Namespace => SymbolKind::Namespace,
        Kind::Label => SymbolKind::Label,
    };
    let is_object =
        matches!(kind, SymbolKind::Variable | SymbolKind::Parameter | SymbolKind::Field);
    let bytes = if is_object { &declared.head } else { &declared.range };
    let range =
        TokenRange { first: code.token_at(bytes.start), last: code.token_at(bytes.end - 1) };
    let name_token = code.token_at(declared.name.start);
    let symbol = model.add_symbol(Symbol {
        name_token: Some(name_token),
        range: Some(range),
        container,
        scope_end: declared.scope.as_ref().map(|scope| code.token_at(scope.end - 1)),
        is_kernel: declared.kind == Kind::Kernel,
        ..Symbol::new(model.source[name_token].name, kind, Type::UNKNOWN)
    });
    if declared.scope.is_none() {
        model.sites.push(Site { symbol, name_token, range, is_definition: declared.is_definition });
    }
}

/// Preprocessed tokens, written out for the scanner.
struct Code {
    text: String,
    first: TokenId,
    /// Of each token in `text`.
    offsets: Vec<usize>,
}

impl Code {
    fn new(source: &Preprocessed, first: TokenId) -> Code {
        let mut code = Code { text: String::new(), first, offsets: Vec::new() };
        for (_, token) in source.tokens_from(first) {
            code.text.push(if token.starts_line() { '\n' } else { ' ' });
            code.offsets.push(code.text.len());
            // These would read as a directive, or swallow what follows them.
            let is_stray = matches!(token.kind, TokenKind::Hash | TokenKind::Invalid);
            code.text.push_str(if is_stray { "@" } else { source.text(token) });
        }
        code
    }

    fn token_at(&self, offset: usize) -> TokenId {
        TokenId::new(
            self.first.index()
                + self.offsets.partition_point(|start| *start <= offset).saturating_sub(1),
        )
    }
}

fn ends_between_declarations(source: &Preprocessed, first: TokenId) -> bool {
    let count = |kind| source.tokens_from(first).filter(|(_, token)| token.kind == kind).count();
    let last = source.tokens_from(first).next_back();
    count(TokenKind::OpenBrace) == count(TokenKind::CloseBrace)
        && last.is_none_or(|(_, token)| {
            matches!(token.kind, TokenKind::Semicolon | TokenKind::CloseBrace)
        })
}

impl Model {
    /// In C++, where types are unknown, a declaration as it is written, up to its body.
    pub(crate) fn written_declaration(&self, id: SymbolId) -> Option<String> {
        let tokens = self.source.tokens(self[id].range.filter(|_| self.dialect.is_cpp)?);
        let is_end =
            |token: &Token| matches!(token.kind, TokenKind::OpenBrace | TokenKind::Semicolon);
        let length =
            tokens.iter().position(is_end).filter(|_| self[id].kind != SymbolKind::Typedef);
        Some(self.source.render(&tokens[..length.unwrap_or(tokens.len())]))
    }
}
