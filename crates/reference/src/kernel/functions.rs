//! Built-in functions by name. The index is made on the first lookup, and a function's overloads
//! when they are first asked for.

mod expand;

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use self::expand::Instance;
use super::id::BuiltIn;
use super::needs::Needs;
use super::special::Special;
use super::table;
use super::types::Type;
use crate::pattern;

pub fn function(name: &str) -> Option<&'static Function> {
    INDEX.positions.get(name).map(|&position| &INDEX.functions[position])
}

/// Every built-in function once, related ones together.
pub fn functions() -> &'static [Function] {
    &INDEX.functions
}

#[derive(Debug)]
pub struct Function {
    name: String,
    id: BuiltIn,
    special: Option<Special>,
    instances: Vec<Instance>,
    overloads: OnceLock<Vec<Overload>>,
}

/// One concrete way to call a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overload {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub is_variadic: bool,
    pub needs: Needs,
    /// The position in [`Function::signatures`] of the generic form that this came from.
    pub signature: usize,
}

/// A generic signature, for display.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// `gentype fmax(gentype x, sgentype y)`
    pub label: String,
    /// Each is a substring of the label: `gentype x`.
    pub parameters: Vec<String>,
    /// What `gentype` stands for, or empty: `vectors of float, double, half`.
    pub gentype: String,
    /// What all its overloads need.
    pub needs: Needs,
}

impl Function {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn id(&self) -> BuiltIn {
        self.id
    }

    /// The vector width that is part of its name, as in `vload4`.
    pub fn width(&self) -> Option<u8> {
        self.instances[0].width.parse().ok()
    }

    pub fn special(&self) -> Option<Special> {
        self.special
    }

    pub fn overloads(&self) -> &[Overload] {
        self.overloads.get_or_init(|| {
            let mut overloads = Vec::new();
            for (position, instance) in self.instances.iter().enumerate() {
                instance.push_overloads(position, &mut overloads);
            }
            if self.special == Some(Special::Reinterpret) {
                overloads.retain(|it| it.result.base.size() == it.parameters[0].base.size());
            }
            overloads
        })
    }

    pub fn signatures(&self) -> Vec<Signature> {
        let signature = |(position, instance): (usize, &Instance)| {
            let own = self.overloads().iter().filter(|it| it.signature == position);
            instance.signature(&self.name, shared_needs(own))
        };
        self.instances.iter().enumerate().map(signature).collect()
    }

    /// The label of the first signature. Cheap enough to call for every row of a completion list.
    pub fn label(&self) -> String {
        self.instances[0].signature(&self.name, Needs::NOTHING).label
    }

    /// What the table states for all signatures. Cheap, as it leaves out what the types add, such
    /// as `cl_khr_fp64` for `convert_double`.
    pub fn stated_needs(&self) -> Needs {
        self.instances.iter().map(|it| it.needs).reduce(Needs::shared).unwrap_or(Needs::NOTHING)
    }

    /// What all overloads need.
    pub fn needs(&self) -> Needs {
        shared_needs(self.overloads().iter())
    }
}

fn shared_needs<'a>(overloads: impl Iterator<Item = &'a Overload>) -> Needs {
    overloads.map(|it| it.needs).reduce(Needs::shared).unwrap_or(Needs::NOTHING)
}

#[derive(Default)]
struct Index {
    functions: Vec<Function>,
    positions: HashMap<String, usize>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for row in table::rows() {
        let patterns = pattern::expand(row.names);
        for &element in row.elements {
            for &width in row.widths {
                for pattern in &patterns {
                    let name = pattern.replace('$', element).replace('#', width);
                    let function = index.entry(name);
                    debug_assert!(
                        function.instances.is_empty() || function.id == row.id,
                        "{}",
                        function.name
                    );
                    (function.id, function.special) = (row.id, row.special);
                    function.instances.extend(row.forms.iter().map(|form| Instance {
                        form,
                        element,
                        width,
                        needs: row.needs.and(form.needs),
                    }));
                }
            }
        }
    }
    index
});

impl Index {
    fn entry(&mut self, name: String) -> &mut Function {
        let position = *self.positions.entry(name).or_insert_with_key(|name| {
            self.functions.push(Function {
                name: name.clone(),
                id: BuiltIn::Pure,
                special: None,
                instances: Vec::new(),
                overloads: OnceLock::new(),
            });
            self.functions.len() - 1
        });
        &mut self.functions[position]
    }
}
