//! A `printf` format that does not fit its arguments.
//!
//! The output is garbage or missing, and misleads just when a kernel is being debugged. OpenCL's formats differ from
//! C's: a vector needs its width and the size of its elements, as in `%v4hlf`, ids are as wide as a `long` on most
//! devices, there is no `%lld`, and `%zu` needs OpenCL C 3.1. The quick fix writes the specifier that fits.
//!
//! Bad:
//!
//! ```c
//! kernel void show(global const float4 *points) {
//!     printf("%d: %f\n", get_global_id(0), points[get_global_id(0)]);
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void show(global const float4 *points) {
//!     printf("%d: %v4hlf\n", (int)get_global_id(0), points[get_global_id(0)]);
//! }
//! ```

use std::ops::Range;

use sema::{AddressSpace, Model, Scalar, Span, Type, TypeKind};
use syntax::TokenId;
use syntax::tree::{ExprId, ExprKind};

use crate::Rule;
use crate::report::Report;

/// `%`, flags, width and precision, then `vector`, `length` and `conversion`.
struct Specifier<'a> {
    range: Range<usize>,
    /// Where `vector` starts.
    tail: usize,
    /// How many `int` arguments its `*` take.
    stars: usize,
    vector: Option<&'a str>,
    length: &'a str,
    conversion: Option<char>,
}

/// The text between the quotes of adjacent literals, and where each literal starts in it.
struct Format {
    text: String,
    literals: Vec<(usize, TokenId)>,
}

pub(crate) fn check(report: &mut Report<'_>, model: &Model, arguments: &[ExprId]) {
    let tree = model.tree();
    let Some((&first, values)) = arguments.split_first() else { return };
    let Some(format) = Format::of(model, first) else { return };
    let (mut values, mut offset) = (values.iter().copied(), 0);
    while let Some(specifier) = next_specifier(&format.text, offset) {
        offset = specifier.range.end;
        let written = &format.text[specifier.range.clone()];
        if written == "%%" {
            continue;
        }
        let span = format
            .span(report, specifier.range.clone())
            .unwrap_or_else(|| report.span(tree[first].range));
        let (value, flaw) = (values.nth(specifier.stars), specifier.flaw(model.dialect().version));
        let ty = value.map(|it| model.type_of(it).unqualified());
        let (at, message) = match (flaw, value.zip(ty)) {
            (Some(flaw), _) => (span, format!("`{written}` is not valid in OpenCL C: {flaw}.")),
            (None, None) => (span, format!("`{written}` has no argument.")),
            (None, Some((_, ty))) if specifier.accepts(model, ty) => continue,
            (None, Some((value, ty))) => (
                report.span(tree[value].range),
                format!(
                    "`{written}` takes {}, but this is `{}`.",
                    specifier.wanted(),
                    model.type_text(ty)
                ),
            ),
        };
        let place = format.span(report, specifier.tail..specifier.range.end);
        let diagnostic = report.add(Rule::PrintfFormat, at, message);
        let is_understood = specifier.conversion.is_some_and(|it| "diouxXfFeEgGaAcsp".contains(it));
        if let Some(tail) =
            ty.and_then(|it| specifier.tail_for(model, it)).filter(|_| is_understood)
        {
            diagnostic.add_fix(
                format!("Use `{}{tail}`", &format.text[specifier.range.start..specifier.tail]),
                place,
                tail,
            );
        }
        if value.is_none() || !is_understood {
            return;
        }
    }
    if let Some(extra) = values.next() {
        report.add(
            Rule::PrintfFormat,
            report.span(tree[extra].range),
            "The format has no specifier for this argument.",
        );
    }
}

impl Format {
    fn of(model: &Model, expr: ExprId) -> Option<Format> {
        let (source, literal) = (model.source(), model.tree()[model.tree().without_parens(expr)]);
        let ExprKind::String = literal.kind else { return None };
        let mut format = Format { text: String::new(), literals: Vec::new() };
        for token in (literal.range.first.index()..=literal.range.last.index()).map(TokenId::new) {
            format.literals.push((format.text.len(), token));
            format.text.push_str(source.text(source[token]).strip_prefix('"')?.strip_suffix('"')?);
        }
        Some(format)
    }

    /// `None` unless the range is written out in one piece.
    fn span(&self, report: &Report<'_>, range: Range<usize>) -> Option<Span> {
        let &(start, token) =
            self.literals[..self.literals.partition_point(|it| it.0 <= range.start)].last()?;
        let literal = report.source().editable(token)?;
        let first = literal.start as usize + 1 + range.start - start;
        let written = report.source().file(literal.file).text.get(first..first + range.len())?;
        (*written == self.text[range.clone()])
            .then(|| Span::new(literal.file, first..first + range.len()))
    }
}

fn next_specifier(text: &str, from: usize) -> Option<Specifier<'_>> {
    let start = from + text[from..].find('%')?;
    let past = |offset: usize, characters: &str| {
        text.len() - text[offset..].trim_start_matches(|it| characters.contains(it)).len()
    };
    let tail = past(past(start + 1, "-+ #0"), "0123456789.*");
    let is_vector = text[tail..].starts_with('v');
    let length = if is_vector { past(tail + 1, "0123456789") } else { tail };
    let end = past(length, "hlLzjtq");
    let conversion = text[end..].chars().next().filter(|it| *it != '\\');
    Some(Specifier {
        range: start..end + conversion.map_or(0, char::len_utf8),
        tail,
        stars: text[start..tail].matches('*').count(),
        vector: is_vector.then(|| &text[tail + 1..length]),
        length: &text[length..end],
        conversion,
    })
}

impl Specifier<'_> {
    fn is_of(&self, conversions: &str) -> bool {
        self.conversion.is_some_and(|it| conversions.contains(it))
    }

    fn is_float(&self) -> bool {
        self.is_of("fFeEgGaA")
    }

    /// The size in bytes that the length names.
    fn size(&self) -> Option<u64> {
        ["hh", "h", "hl", "l"].iter().position(|it| *it == self.length).map(|it| 1 << it)
    }

    /// Whether the length is that of `size_t` or `ptrdiff_t`.
    fn is_address_sized(&self) -> bool {
        matches!(self.length, "z" | "t")
    }

    fn flaw(&self, version: u16) -> Option<&'static str> {
        let is_number = self.is_float() || self.is_of("diouxX");
        Some(match (self.vector, self.length) {
            _ if !is_number && !self.is_of("csp") => {
                "it does not end in a conversion such as `d` or `f`. A percent sign is `%%`"
            }
            (_, "z" | "t") if version < 310 => "the lengths `z` and `t` need OpenCL C 3.1",
            (None, "z" | "t") if self.is_of("diouxX") => return None,
            (_, "z" | "t") => "the lengths `z` and `t` are only for integers that are not vectors",
            (_, length) if !length.is_empty() && self.size().is_none() => {
                "the lengths are `hh`, `h`, `hl` and `l`"
            }
            (None, "") => return None,
            _ if !is_number => "only numbers have a length or a vector width",
            (Some(width), _) if !["2", "3", "4", "8", "16"].contains(&width) => {
                "a vector has 2, 3, 4, 8 or 16 components"
            }
            (Some(_), "") => "a vector needs the length of its elements, `hh`, `h`, `hl` or `l`",
            (None, "hl") => "`hl` is only for vectors",
            (None, "h") | (_, "hh") if self.is_float() => {
                "this length does not go with a floating-point conversion"
            }
            _ => return None,
        })
    }

    fn accepts(&self, model: &Model, ty: Type) -> bool {
        match (model.shape(ty), model.pointee(ty)) {
            (Some((scalar, width)), _) => {
                let fits = match self.vector {
                    Some(wanted) => {
                        wanted == width.to_string() && self.size() == Some(scalar.size() as u64)
                    }
                    None if self.is_address_sized() => {
                        width == 1 && scalar.size().max(4) == model.size_type().size()
                    }
                    None => {
                        width == 1
                            && (scalar.is_float() || (scalar.size() == 8) == (self.length == "l"))
                    }
                };
                fits && !self.is_of("sp") && scalar.is_float() == self.is_float()
            }
            (_, Some(pointee)) => {
                let is_text = model.layout(pointee).is_none_or(|it| it.size == 1)
                    && matches!(pointee.address_space(), None | Some(AddressSpace::Constant));
                self.is_of("p") || self.is_of("s") && is_text
            }
            _ => model.kind(ty) == TypeKind::Unknown,
        }
    }

    fn wanted(&self) -> String {
        let elements = if self.is_float() {
            ["", "half", "float", "double"]
        } else {
            ["char", "short", "int", "long"]
        };
        match (self.vector.zip(self.size()), self.conversion) {
            (Some((width, size)), _) => format!("`{}{width}`", elements[size.ilog2() as usize]),
            (_, Some('s')) => "a string literal".to_owned(),
            (_, Some('p')) => "a pointer".to_owned(),
            _ if self.is_float() => "`float` or `double`".to_owned(),
            _ if self.is_address_sized() => "`size_t` or `ptrdiff_t`".to_owned(),
            _ if self.length == "l" => "`long` or `ulong`".to_owned(),
            _ => "`int` or `uint`".to_owned(),
        }
    }

    /// The width, length and conversion that would print a value of this type.
    fn tail_for(&self, model: &Model, ty: Type) -> Option<String> {
        let (scalar, width) = model.shape(ty)?;
        let conversion = match self.conversion? {
            kept if scalar.is_float() && self.is_float()
                || !scalar.is_float() && self.is_of("ouxX") =>
            {
                kept
            }
            _ if scalar.is_float() => 'f',
            _ if scalar.is_unsigned() => 'u',
            _ => 'd',
        };
        Some(match (width, scalar) {
            (1, Scalar::Long | Scalar::ULong) => format!("l{conversion}"),
            (1, _) => conversion.to_string(),
            _ => format!(
                "v{width}{}{conversion}",
                ["hh", "h", "hl", "l"][scalar.size().ilog2() as usize]
            ),
        })
    }
}
