//! Turns a generic form of the table into concrete overloads. `table.rs` explains the notation.

use super::{Overload, Signature};
use crate::kernel::needs::Needs;
use crate::kernel::table::Form;
use crate::kernel::types::{Access, AddressSpace, Base, Pointer, Scalar, Type};

/// A form instantiated for one function, with the values of `$` and `#`.
#[derive(Debug)]
pub(super) struct Instance {
    pub(super) form: &'static Form,
    pub(super) element: &'static str,
    pub(super) width: &'static str,
    pub(super) needs: Needs,
}

impl Instance {
    pub(super) fn signature(&self, name: &str, needs: Needs) -> Signature {
        let text = self.text();
        let (result, parameters) = split(&text);
        let gap = if result.ends_with('*') { "" } else { " " };
        Signature {
            label: format!("{result}{gap}{name}({})", parameters.join(", ")),
            parameters: parameters.into_iter().map(String::from).collect(),
            gentype: self.describe_gentype(),
            needs,
        }
    }

    pub(super) fn push_overloads(&self, signature: usize, overloads: &mut Vec<Overload>) {
        let text = self.text();
        let (result, mut parameters) = split(&text);
        let is_variadic = parameters.pop_if(|last| *last == "...").is_some();
        let elements = match self.form.elements {
            [] => &[Scalar::Int],
            elements => elements,
        };
        for &element in elements {
            for &width in self.form.widths {
                let result = alternatives(result, element, width)[0];
                let choices = parameters.iter().map(|it| alternatives(it, element, width));
                for parameters in product(choices) {
                    if mixes_generic_and_named(&parameters) {
                        continue;
                    }
                    let types = parameters.iter().chain([&result]);
                    let needs = types.fold(self.needs, |needs, it| needs.and(it.needs()));
                    overloads.push(Overload { result, parameters, is_variadic, needs, signature });
                }
            }
        }
    }

    fn text(&self) -> String {
        self.form.text.replace('$', self.element).replace('#', self.width)
    }

    fn describe_gentype(&self) -> String {
        if !self.form.text.contains("gentype") {
            return String::new();
        }
        let elements: Vec<_> = self.form.elements.iter().map(|it| it.name()).collect();
        let elements = elements.join(", ");
        // With a scalar, an `sgentype` form is the plain one, so the two can share a description.
        let has_scalar_twin = self.form.text.contains("sgentype") && self.form.widths.len() == 5;
        match self.form.widths {
            [1, 2, 3, 4, 8, 16] => format!("{elements}, and their vectors"),
            _ if has_scalar_twin => format!("{elements}, and their vectors"),
            [1] => elements,
            [2, 3, 4, 8, 16] => format!("vectors of {elements}"),
            widths => {
                let widths: Vec<_> = widths.iter().map(u8::to_string).collect();
                format!("{elements}, with {} components", widths.join(", "))
            }
        }
    }
}

fn split(text: &str) -> (&str, Vec<&str>) {
    let (result, parameters) = text.split_once('(').unwrap_or((text, ""));
    let parameters = parameters.strip_suffix(')').unwrap_or(parameters);
    (result.trim_end(), parameters.split(", ").filter(|it| !it.is_empty()).collect())
}

/// The types that one parameter or result stands for.
fn alternatives(text: &str, element: Scalar, width: u8) -> Vec<Type> {
    if text.contains("(^") {
        return vec![Type { base: Base::Block, pointer: None }];
    }
    let (mut spaces, mut accesses, mut bases) = (Vec::new(), Vec::new(), Vec::new());
    for word in text.split([' ', '|']) {
        if let Some(space) = AddressSpace::from_name(word) {
            spaces.push(space);
        } else if let Some(access) = Access::from_name(word) {
            accesses.push(access);
        } else if let Some(base) = base(word, element, width) {
            bases.push(base);
        }
    }
    if text.contains("pipe ") {
        return vec![Type { base: Base::Pipe, pointer: None }];
    }
    let is_const = text.contains("const ");
    let is_volatile = text.contains("volatile ");
    let mut types = Vec::new();
    for base in bases {
        if let Base::Image(image, _) = base {
            let images = accesses.iter().map(|&access| Base::Image(image, access));
            types.extend(images.map(|base| Type { base, pointer: None }));
        } else if spaces.is_empty() {
            types.push(Type { base, pointer: None });
        } else {
            let pointers = spaces.iter().map(|&space| Pointer { space, is_const, is_volatile });
            types.extend(pointers.map(|pointer| Type { base, pointer: Some(pointer) }));
        }
    }
    types
}

fn base(word: &str, element: Scalar, width: u8) -> Option<Base> {
    use Scalar::*;
    let shaped = |scalar, width| match width {
        1 => Base::Scalar(scalar),
        _ => Base::Vector(scalar, width),
    };
    let Some((prefix, suffix)) = word.split_once("gentype") else {
        let same_width = word.strip_suffix('n').and_then(Scalar::from_name);
        return same_width.map(|scalar| shaped(scalar, width)).or_else(|| Base::from_name(word));
    };
    let width = suffix.parse().unwrap_or(width);
    let same_size = |among: [Scalar; 4]| among[element.size().ilog2() as usize];
    Some(match prefix {
        "" => shaped(element, width),
        "s" => Base::Scalar(element),
        "i" => shaped(same_size([Char, Short, Int, Long]), width),
        "u" => shaped(same_size([UChar, UShort, UInt, ULong]), width),
        "atomic_" => Base::Atomic(element),
        _ => return None,
    })
}

fn product(choices: impl Iterator<Item = Vec<Type>>) -> Vec<Vec<Type>> {
    choices.fold(vec![Vec::new()], |heads, choice| {
        let longer = |head: &Vec<Type>, last: &Type| [head.as_slice(), &[*last]].concat();
        heads.iter().flat_map(|head| choice.iter().map(move |last| longer(head, last))).collect()
    })
}

/// A function has one overload with every pointer generic, not one for each pointer.
fn mixes_generic_and_named(parameters: &[Type]) -> bool {
    let spaces = || parameters.iter().filter_map(|it| Some(it.pointer?.space));
    spaces().any(|it| it == AddressSpace::Generic) && spaces().any(|it| it != AddressSpace::Generic)
}
