//! Variables and the places in them: declaring, reading, writing, and undoing a branch's writes.

use std::sync::Arc;

use host::Language;
use rustc_hash::FxHashMap;

use super::{Evaluator, Variable};
use crate::{
    ast::{Definition, Name, last_segment},
    facts::Moment,
    shared::{Key, Reader, Write},
    types::Type,
    value::{ANY_INDEX, Object, Place, Root, Step, Value},
};

/// The values that a branch left in the variables that it changed. `None` if the branch never ends.
pub(super) type Changes = Option<FxHashMap<Root, Value>>;

/// Keeps the variables of a Python module apart from attributes of the same name.
const MODULE_PREFIX: &str = "module ";

impl<'a> Evaluator<'a> {
    pub(super) fn declare(&mut self, name: Name, variable: Variable<'a>, value: Value) -> Place {
        let root = Root::Local(self.variables.len());
        self.scope.push((name, self.variables.len()));
        self.variables.push(variable);
        self.set(root.clone(), value);
        Place::of(root)
    }

    /// A place for a value that has no name.
    pub(super) fn temporary(&mut self, value: Value) -> Place {
        let place = self.declare(Name::default(), Variable::default(), value);
        self.scope.pop();
        place
    }

    /// The index of the variable that a name means.
    pub(super) fn variable(&self, name: &str) -> Option<usize> {
        let visible = self.scope.get(self.frame().visible_scope..)?;
        visible.iter().rev().find(|it| *it.0 == *name).map(|it| it.1)
    }

    pub(super) fn place_of_name(&mut self, name: &Name) -> Place {
        if let Some(index) = self.variable(name) {
            return self.variables[index].alias.clone().unwrap_or(Place::of(Root::Local(index)));
        }
        if self.is_python() {
            return Place::of(Root::Global(format!("{MODULE_PREFIX}{name}").into()));
        }
        let class = self.frame().function.and_then(|it| it.class.clone());
        match class.is_some_and(|it| self.field_of_class(&it, name).is_some())
            && self.variable("this").is_some()
        {
            true => self.place_of_name(&"this".into()).then(Step::Field(name.clone())),
            false => Place::of(Root::Global(last_segment(name).into())),
        }
    }

    /// The place that an assignment to a name goes to. A pointer is given a new target, and Python makes a variable.
    pub(super) fn target_of_name(&mut self, name: &Name) -> Place {
        let is_own =
            |this: &Self| this.scope[this.frame().own_scope..].iter().any(|it| it.0 == *name);
        match self.variable(name) {
            _ if self.is_python() && self.frame().function.is_some() && !is_own(self) => {
                // It may be declared `global`.
                let global = Place::of(Root::Global(format!("{MODULE_PREFIX}{name}").into()));
                self.publish(&global, &Value::Parameter);
                self.declare(name.clone(), Variable::default(), Value::Null)
            }
            Some(index) if !self.variables[index].is_reference => {
                let variable = &mut self.variables[index];
                (variable.alias, variable.origin) = (None, None);
                Place::of(Root::Local(index))
            }
            _ => self.place_of_name(name),
        }
    }

    pub(super) fn read(&mut self, place: &Place) -> Value {
        let own = self.values.get(&place.root).cloned();
        let own =
            own.and_then(|whole| place.path.iter().try_fold(whole, |value, step| value.at(step)));
        own.or_else(|| self.read_shared(place)).unwrap_or_default()
    }

    /// What other functions, or a global's initializer, put in a place.
    fn read_shared(&mut self, place: &Place) -> Option<Value> {
        let reader = (
            place.clone(),
            self.frame().file,
            self.frame().function.and_then(|it| it.class.as_ref()),
        );
        if let Some(known) = self.shared_reads.get(&reader) {
            return known.clone();
        }
        let value = self.find_shared(place);
        self.shared_reads.insert(reader, value.clone());
        value
    }

    fn find_shared(&mut self, place: &Place) -> Option<Value> {
        let key = Key::of(place)?;
        let mut parent = place.clone();
        let (inherited, is_own) = match (parent.path.pop(), &place.root) {
            (Some(step), _) => (self.read_shared(&parent).and_then(|it| it.at(&step)), false),
            (None, Root::Global(name)) => self.initial_value(name),
            (None, Root::Local(_)) => (None, false),
        };
        let class = self.frame().function.and_then(|it| it.class.as_ref());
        let sees_other_files = self.language == Language::C && !is_own;
        let stored = self.shared.read(
            &key,
            &Reader { file: self.file, class, sees_other_files },
            self.symbols,
        );
        self.facts.stores_read.add(key.last_name(), self.shared.is_stored_in(&key, self.file));
        match (inherited, stored) {
            (Some(Value::Null), stored) => stored,
            (Some(inherited), Some(stored)) => Some(inherited.join(&stored)),
            (inherited, stored) => inherited.or(stored),
        }
    }

    /// A variable of another Python module.
    pub(super) fn imported_value(&mut self, path: &str) -> Option<Value> {
        let (module, name) = path.rsplit_once('.')?;
        let is_it = |it: &Arc<crate::parse::ParsedFile>| {
            it.language == Language::Python
                && it.file.path().file_stem().is_some_and(|stem| stem == last_segment(module))
        };
        let file =
            self.symbols.files.iter().position(is_it).filter(|_| !path.starts_with("pyopencl"))?;
        let key = Key::of(&Place::of(Root::Global(format!("{MODULE_PREFIX}{name}").into())))?;
        self.facts.stores_read.add(key.last_name(), false);
        let value = self.shared.read(
            &key,
            &Reader { file, class: None, sees_other_files: false },
            self.symbols,
        );
        value.filter(|it| *it != Value::Unknown)
    }

    /// The value of a global's initializer or of an enumerator, and whether this file defines the name itself.
    fn initial_value(&mut self, name: &Name) -> (Option<Value>, bool) {
        let has_value = |it: &Definition| match it {
            Definition::Variable(variable) => variable.initializer.is_some(),
            other => matches!(other, Definition::Enumerator(..)),
        };
        let declared = self.definitions(name, false, |it| matches!(it, Definition::Variable(_)));
        let is_own =
            declared.iter().any(|it| it.file == self.file && it.item.words.contains("static"));
        let is_extern = declared.iter().any(|it| it.item.words.contains("extern"))
            || self.language != Language::C;
        let values = self.definitions(name, is_extern, has_value).into_iter().map(|found| {
            self.at_top_level(found.file, |this| match found.definition {
                Definition::Variable(variable) => {
                    let value = this.initial(variable);
                    let is_const = variable.ty.as_ref().is_some_and(|it| it.is_const);
                    if is_const { value } else { value.without_integers(&Value::Unknown) }
                }
                Definition::Enumerator(last, distance) => {
                    let last = last.as_deref().map_or(Some(0), |it| this.eval(it).integer());
                    last.and_then(|it| it.checked_add(*distance))
                        .map_or(Value::Unknown, Value::Integer)
                }
                _ => Value::Unknown,
            })
        });
        (Vec::from_iter(values).into_iter().reduce(|a, b| a.join(&b)), is_own)
    }

    pub(super) fn write(&mut self, place: &Place, value: Value) {
        self.observe(&value);
        let whole = self.values.get(&place.root).cloned().unwrap_or_default();
        // Only here can we see all that happens to an integer.
        let is_private = match &place.root {
            Root::Global(_) => self.is_python() && place.path.is_empty(),
            Root::Local(_) => place.path.is_empty() || is_fresh(&whole),
        };
        let value = if is_private { value } else { value.without_integers(&self.unknown_number()) };
        self.publish(place, &value);
        self.set(place.root.clone(), with(&whole, &place.path, value));
    }

    /// Lets other functions see a store.
    fn publish(&mut self, place: &Place, value: &Value) {
        let Some(key) = Key::of(place) else { return };
        let is_module_variable =
            self.is_python() && matches!(place.root, Root::Global(_)) && place.path.is_empty();
        let value = match value {
            Value::Null => return,
            Value::Lambda(_) | Value::Pointer(..) => Value::Unknown,
            _ if is_module_variable => value.clone(),
            _ if !self.is_python() && !is_worth_sharing(value, key.last_name()) => Value::Unknown,
            _ => value.without_integers(&self.unknown_number()),
        };
        let class =
            self.frame().function.and_then(|it| it.class.clone()).filter(|_| !is_module_variable);
        let write = Write { key, class, value };
        if self.seen_writes.insert(write.clone()) {
            self.facts.writes.push(write);
        }
    }

    pub(super) fn unknown_number(&self) -> Value {
        if self.is_python() { Value::Typed(Type::PythonNumber) } else { Value::Unknown }
    }

    /// Forgets the integers in a place, as something that we do not follow may change them.
    pub(super) fn forget_integers(&mut self, place: &Place) {
        let value = self.read(place);
        let forgotten = value.without_integers(&self.unknown_number());
        if forgotten != value {
            self.write(place, forgotten);
        }
    }

    fn set(&mut self, root: Root, value: Value) {
        let old = self.values.insert(root.clone(), value);
        self.trail.push((root, old));
    }

    /// Runs a branch in a block of its own, and undoes it.
    pub(super) fn branch(&mut self, run: impl FnOnce(&mut Self)) -> Changes {
        let (mark, outer) = (self.trail.len(), self.moment);
        self.block_count += 1;
        self.moment.block = self.block_count;
        run(self);
        let Moment { order, unknown_calls, .. } = self.moment;
        self.moment = Moment { order, unknown_calls, ..outer };
        let mut changes = FxHashMap::default();
        for (root, old) in self.trail.split_off(mark).into_iter().rev() {
            let new = match old {
                Some(old) => self.values.insert(root.clone(), old),
                None => self.values.remove(&root),
            };
            changes.entry(root).or_insert(new.unwrap_or_default());
        }
        std::mem::replace(&mut self.is_reachable, true).then_some(changes)
    }

    /// Continues with the joined values of the branches that end.
    pub(super) fn join(&mut self, branches: Vec<Changes>) {
        let ending: Vec<_> = branches.into_iter().flatten().collect();
        self.is_reachable = !ending.is_empty();
        let mut roots: Vec<&Root> = ending.iter().flat_map(|it| it.keys()).collect();
        let mut seen = rustc_hash::FxHashSet::default();
        roots.retain(|it| seen.insert(*it));
        for root in roots {
            let before = match self.values.get(root) {
                Some(value) => value.clone(),
                None if matches!(root, Root::Local(_)) || self.is_python() => Value::Null,
                None => self.read(&Place::of(root.clone())),
            };
            let values = ending.iter().map(|it| it.get(root).unwrap_or(&before).clone());
            let is_new = !self.values.contains_key(root) && before == Value::Unknown;
            let values = values.filter(|it| !is_new || *it != Value::Unknown);
            self.set(root.clone(), values.reduce(|a, b| a.join(&b)).unwrap_or_default());
        }
    }
}

/// A C program stores much that has nothing to do with OpenCL, and following it all would take many rounds.
fn is_worth_sharing(value: &Value, name: &str) -> bool {
    const HINTS: [&str; 8] = ["kern", "name", "file", "prog", "opt", "src", "source", "flag"];
    match value {
        Value::Text(text) => {
            text.is_notable()
                || text.is_short() && HINTS.iter().any(|it| name.to_ascii_lowercase().contains(it))
        }
        Value::List(items) => items.iter().any(|it| is_worth_sharing(it, name)),
        Value::Object(object) => object
            .fields
            .iter()
            .any(|it| it.1.is_handle() || it.1.text().is_some_and(|it| it.is_notable())),
        other => other.is_handle() || matches!(other, Value::Parameter | Value::Typed(_)),
    }
}

fn is_fresh(value: &Value) -> bool {
    match value {
        Value::Object(object) => object.is_fresh,
        other => matches!(other, Value::List(_) | Value::Null),
    }
}

/// `whole` with `value` at the end of a path in it.
fn with(whole: &Value, path: &[Step], value: Value) -> Value {
    let Some((step, rest)) = path.split_first() else { return value };
    let old = match (whole, step) {
        (Value::Object(object), step) => object.field(&step.key()).cloned(),
        (whole, step) => whole.at(step),
    };
    let new = with(old.as_ref().unwrap_or(&Value::Unknown), rest, value);
    match (whole, step) {
        (Value::List(items), Step::Index(index)) if old.is_some() => {
            let item = |(position, item): (usize, &Value)| match index {
                Some(index) if *index == position as i64 => new.clone(),
                Some(_) => item.clone(),
                None => item.join(&new),
            };
            Value::List(items.iter().enumerate().map(item).collect())
        }
        // Storing in a string or in an array of NumPy leaves it what it is.
        (Value::Text(_) | Value::Array(_), Step::Index(_)) => whole.clone(),
        _ => {
            let mut object = match whole {
                Value::Object(object) => (**object).clone(),
                other => Object { is_fresh: *other == Value::Null, ..Object::default() },
            };
            let key = step.key();
            let new =
                old.filter(|_| &*key == ANY_INDEX).map_or_else(|| new.clone(), |it| it.join(&new));
            object.set(key, new);
            Value::Object(Arc::new(object))
        }
    }
}
