//! What an editor shows in the source of a paused function: values beside the lines, and under the pointer.

use base::TokenId;
use project::{FileRange, Position};
use sema::{Model, Span, TypeKind};
use syntax::tree::{ExprId, ExprKind};

use super::{Debugger, Frame};

impl Debugger {
    /// Each number and vector beside its declaration. Beside the statement that is next, the variables and the
    /// elements that it names.
    pub fn inline_values(&mut self, frame: Frame) -> Result<Vec<(FileRange, String)>, String> {
        let (kernels, site) = (self.timeline.kernels.clone(), self.site(frame)?);
        let kernel = &kernels[self.timeline.step_index()];
        let (model, source) = (&*kernel.model, kernel.model.source());
        let visible = self.visible(site);
        let declared = visible
            .iter()
            .filter(|it| model[**it].is_local())
            .filter_map(|it| model[*it].name_token);
        let mut spans = Vec::from_iter(declared.filter_map(|it| source.editable(it)));
        // After a store, the site is only a part of its statement.
        let module = kernel.module();
        let statement =
            (0..=site).rev().take_while(|it| module.function_at(*it) == module.function_at(site));
        let range = module.range(
            statement.into_iter().find(|it| module.statement_at(*it).is_some()).unwrap_or(site),
        );
        let named = (range.first.index()..=range.last.index()).map(TokenId::new);
        let named = named.filter(|it| {
            source.editable(*it).is_some()
                && model.resolve(*it).is_some_and(|it| visible.contains(&it))
        });
        spans.extend(
            named.filter_map(|it| {
                Some(source.display(model.tree()[object_around(model, it)?].range))
            }),
        );

        let mut values: Vec<(FileRange, String)> = Vec::new();
        for span in spans {
            let text = &source.file(span.file).text[span.range()];
            let Some((place, value)) = kernel.unit.place(span).zip(self.evaluate(frame, text).ok())
            else {
                continue;
            };
            let label = format!("{text} = {}", self.describe(&value, false).text);
            let is_small = value.model.shape(value.ty).is_some()
                || matches!(value.model.kind(value.ty), TypeKind::Pointer(_))
                    && !label.ends_with(&format!("&{text}[0]"));
            if is_small
                && !values.iter().any(|it| it.0.start().line == place.start().line && it.1 == label)
            {
                values.push((place, label));
            }
        }
        Ok(values)
    }

    /// The expression to evaluate when the pointer is at a place in a frame's file: a macro, or a name with the
    /// indices and the members that follow it.
    pub fn expression_at(&self, frame: Frame, position: Position) -> Option<(FileRange, String)> {
        let (kernel, file) = (
            self.timeline.kernel(),
            self.stack(frame.lane).into_iter().nth(frame.depth)?.place.file,
        );
        let (unit, model, source) = (&kernel.unit, &*kernel.model, kernel.model.source());
        let id = unit.file_id(&file)?;
        let offset = match unit.string().filter(|_| id == sema::FileId::MAIN) {
            Some(string) => string.offset_of(file.offset(position))?,
            None => file.offset(position),
        } as u32;
        let of_macro = source.expansions_in(id).map(|it| source.call_span(it.0)).find(|call| {
            source.macro_at(id, offset).is_some_and(|(_, name)| name.start == call.start)
        });
        let span: Span = of_macro.or_else(|| {
            let token =
                source.tokens_spelled_at(id, offset).find(|it| source[*it].kind.is_word())?;
            let range =
                object_around(model, token).map_or(token.into(), |it| model.tree()[it].range);
            Some(source.editable(range).unwrap_or(source.spelling(token)))
        })?;
        Some((unit.place(span)?, source.file(span.file).text[span.range()].to_owned()))
    }
}

/// For `a` in `a[i].x + 1`, that is `a[i].x`. For `s` in `s.x`, it is `s`, which has more to show.
fn object_around(model: &Model, token: TokenId) -> Option<ExprId> {
    let tree = model.tree();
    let mut around =
        tree.exprs.iter_from(0).filter(|it| it.1.range.contains(token)).map(|it| ExprId::new(it.0));
    let mut object = around
        .next()
        .filter(|it| matches!(tree[*it].kind, ExprKind::Name | ExprKind::Member { .. }))?;
    for outer in around {
        object = match (tree[outer].kind, tree[object].kind) {
            (ExprKind::Index { base, .. }, _)
            | (ExprKind::Member { base, .. }, ExprKind::Index { .. })
                if base == object =>
            {
                outer
            }
            _ => break,
        };
    }
    Some(object)
}
