//! Renames across the workspace's kernels, or says why that would not be safe.

#[cfg(test)]
mod tests;

use syntax::{Span, TokenKind};

use crate::resolve::{self, Resolved, Target};
use crate::search::{self, Obstacle, Role, Search};
use crate::{Document, Kind, Location, Workspace, highlights, text};

/// Past this many inactive branches, the next that has the name stops the rename.
const MAX_BRANCHES: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rename {
    /// The ranges to replace with the new name, sorted.
    pub locations: Vec<Location>,
    /// Whether host code may spell it in a string, as it does a kernel's name and a macro in its build options.
    pub named_by_host: Option<Named>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    Kernel,
    Macro,
}

/// The name at the cursor. An error is a sentence for the user.
pub fn prepare(document: &Document, offset: usize) -> Result<Span, String> {
    renamable_word(document, offset).map(|it| it.span)
}

/// An error is a sentence for the user.
pub fn rename(
    workspace: &dyn Workspace,
    document: &Document,
    offset: usize,
    new: &str,
) -> Result<Rename, String> {
    let word = renamable_word(document, offset)?;
    let old = word.text;
    if new == old {
        return Ok(Rename { locations: Vec::new(), named_by_host: None });
    }
    check_new_name(&word, new)?;
    if let Target::MacroParameter { name, definition } = &word.targets[0] {
        return rename_parameter(document, *name, definition.end, new);
    }

    let search = Search::start(workspace, document, &word, Some(new), MAX_BRANCHES);
    // A kernel that includes the declaration can conflict with it, or paste its name, without spelling it.
    let is_shared = search.is_declared_in_header();
    let may_paste = is_shared
        && document.source().macros().any(|(_, definition)| {
            document.source()[definition.body].iter().any(|it| it.kind == TokenKind::HashHash)
        });
    let is_candidate = |text: &str| {
        text::mentions(text, old)
            || is_shared && text::mentions(text, new)
            || (may_paste || is_shared && text.contains("##")) && has_piece_of(text, old)
    };
    if !search.is_confined {
        let mut kernels = workspace.configured_with(old);
        kernels.push(document.source().file(syntax::FileId::MAIN).path.to_path_buf());
        search.read_builds(search::candidates(workspace, &search, is_candidate), kernels);
    }
    let outcome = search.finish();
    if let Some((obstacle, location)) = outcome.obstacle {
        let place = location.map(|it| describe_location(workspace, &it)).unwrap_or_default();
        return Err(explain(obstacle, old, new, &place));
    }
    let named_by_host = word.targets.iter().find_map(|target| match target {
        Target::Symbol(it) => it.symbol().is_kernel.then_some(Named::Kernel),
        Target::Macro(_) => Some(Named::Macro),
        Target::MacroParameter { .. } => None,
    });
    let edits = outcome.found.into_iter().filter(|(_, role)| *role != Role::Doubtful);
    Ok(Rename { locations: edits.map(|(location, _)| location).collect(), named_by_host })
}

fn renamable_word(document: &Document, offset: usize) -> Result<Resolved<'_>, String> {
    let word = resolve::word_at(document, offset).ok_or("There is no name here to rename.")?;
    let old = word.text;
    let obstacle = |target: &Target<'_>| match target {
        Target::Symbol(it) if it.symbol().is_built_in() => Some(Obstacle::BuiltIn),
        Target::Symbol(it) if it.model.dialect().is_cpp => Some(Obstacle::Cpp),
        Target::Macro(id) if document.source()[*id].span.file == syntax::FileId::BUILT_IN => {
            Some(Obstacle::BuiltIn)
        }
        _ => None,
    };
    match word.targets.iter().find_map(obstacle) {
        Some(obstacle) => Err(explain(obstacle, old, "", "")),
        None if word.targets.is_empty() && is_reserved(old) => {
            Err(explain(Obstacle::BuiltIn, old, "", ""))
        }
        None if word.targets.is_empty() => {
            Err(format!("`{old}` cannot be renamed: no declaration of it is in sight."))
        }
        None => Ok(word),
    }
}

fn is_reserved(name: &str) -> bool {
    syntax::KEYWORDS.iter().any(|it| it.0 == name)
        || matches!(name, "defined" | "__VA_ARGS__")
        || reference::kind(name).is_some_and(|it| it != reference::Kind::Attribute)
}

fn check_new_name(word: &Resolved<'_>, new: &str) -> Result<(), String> {
    if !text::is_identifier(new) || !new.bytes().all(text::is_word_byte) {
        return Err(format!(
            "`{new}` is not a name. Use letters, digits and `_`, and start with no digit."
        ));
    }
    // A local or a field may be called `length`.
    let may_hide_function = word.targets.iter().all(|target| match target {
        Target::Symbol(it) => {
            it.symbol().is_local() || matches!(Kind::from(it.symbol()), Kind::Field)
        }
        Target::MacroParameter { .. } => true,
        Target::Macro(_) => false,
    });
    if is_reserved(new) && !(may_hide_function && reference::function(new).is_some()) {
        return Err(format!("`{new}` is a name of OpenCL C itself. Choose another."));
    }
    Ok(())
}

fn rename_parameter(
    document: &Document,
    name: Span,
    end: usize,
    new: &str,
) -> Result<Rename, String> {
    let (text, path) = (document.text(), &document.source().file(document.file).path);
    let list = text[..name.start as usize].rfind('(').unwrap_or(0);
    if text::tokens_in(text, list..end).any(|it| text[it.range()] == *new) {
        return Err(format!("The macro already uses `{new}`. Choose another name."));
    }
    let spans = highlights::parameter_uses(document, name, end).into_iter();
    Ok(Rename {
        locations: spans.map(|it| Location { path: path.clone(), range: it.range() }).collect(),
        named_by_host: None,
    })
}

/// Whether the text has an argument or an operand of `##` that could be pasted into `name`.
fn has_piece_of(text: &str, name: &str) -> bool {
    use TokenKind::{CloseParen, Comma, End, HashHash, OpenParen};
    let (mut before, mut piece) = (End, false);
    text::tokens_in(text, 0..text.len()).any(|token| {
        let is_whole =
            piece && (before == HashHash || matches!(token.kind, Comma | CloseParen | HashHash));
        let word = &text[token.range()];
        let is_part = match word.len() {
            1 => name.starts_with(word) || name.ends_with(word),
            _ => name.contains(word),
        };
        let is_operand = is_part && before == HashHash || piece && token.kind == HashHash;
        let found = is_operand || is_whole && matches!(before, OpenParen | Comma);
        if !is_part {
            before = token.kind;
        }
        piece = is_part;
        found
    })
}

fn describe_location(workspace: &dyn Workspace, location: &Location) -> String {
    let text = workspace.text(&location.path).unwrap_or_default();
    let line = text.bytes().take(location.range.start).filter(|it| *it == b'\n').count() + 1;
    format!(" at {}:{line}", location.path.file_name().unwrap_or_default().display())
}

fn explain(obstacle: Obstacle, old: &str, new: &str, place: &str) -> String {
    let reason = match obstacle {
        Obstacle::BuiltIn => "it belongs to OpenCL C".to_owned(),
        Obstacle::InOptions => {
            "the build options in the settings name it. Move them to opencl.json".to_owned()
        }
        Obstacle::Cpp => "in C++ for OpenCL its uses are known by name only".to_owned(),
        Obstacle::Pasted => format!("the macro call{place} pastes it with `##`"),
        Obstacle::Shared => format!("the `{old}`{place} also stands for something else"),
        Obstacle::InForeignMacro => {
            format!("the macro{place} names it, and other kernels may call that")
        }
        Obstacle::Unresolved => format!("it is not clear what the `{old}`{place} means"),
        Obstacle::Taken => format!("`{new}` is already declared{place}. Choose another name"),
        Obstacle::TakenByMacro => format!("`{new}` is a macro{place}. Choose another name"),
        Obstacle::Captured => {
            format!("it would be confused with the `{new}`{place}. Choose another name")
        }
    };
    format!("`{old}` cannot be renamed: {reason}.")
}
