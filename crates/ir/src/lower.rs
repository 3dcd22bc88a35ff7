//! From the typed tree to the IR. Only what the chosen kernels reach is lowered.

mod builder;
mod built_in;
mod call;
mod constant;
mod conversion;
mod declaration;
mod expression;
mod fragment;
mod initializer;
mod layouts;
mod operator;
mod place;
mod statement;

use std::sync::Arc;

use base::AddressSpace;
use rustc_hash::{FxHashMap, FxHashSet};
use sema::{Analysis, Body, Model, SymbolId, TypeKind, Value};
use syntax::{
    Name, TokenId,
    tree::{Declarator, ExprId, Tree},
};

use self::builder::Builder;
pub use self::{
    fragment::{Fragment, lower_expression},
    layouts::value_type,
};
use crate::{
    Address, Binding, BlockId, Case, Function, FunctionId, InstructionKind, Kernel, Layout,
    LocalId, Operand, Parameter, Program, Statement, TokenRange, Type, VariableId,
};

/// Bounds the recursion of the lowering, in which calls and expressions nest together.
const MAX_DEPTH: usize = 3 * syntax::limits::CHAIN;

/// Lowers these kernels, which must be defined in `analysis`. It needs the front end's large stack.
pub fn lower(analysis: &Analysis, kernels: &[SymbolId]) -> Program {
    Unit::new(analysis).kernels(kernels)
}

/// The same with an [`InstructionKind::Statement`] before each statement, and so that a variable which a work-item has
/// jumped over is uninitialised.
pub fn lower_for_debugging(analysis: &Analysis, kernels: &[SymbolId]) -> Program {
    let mut unit = Unit::new(analysis);
    unit.program.is_for_debugging = true;
    unit.kernels(kernels)
}

/// Code that has no meaning in the IR.
struct Unsupported {
    /// Words that name it.
    what: String,
    range: TokenRange,
}

type Result<T> = std::result::Result<T, Unsupported>;

/// What the functions of one translation unit share while they are lowered.
struct Unit<'a> {
    analysis: &'a Analysis,
    program: Program,
    /// By the name in the definition. `None` while a function is being lowered.
    functions: FxHashMap<TokenId, Option<FunctionId>>,
    /// The declarator that defines each variable at program scope.
    definitions: FxHashMap<Name, &'a Declarator>,
    /// The variables that outlive a call, by the name in their definition.
    lasting: FxHashMap<TokenId, VariableId>,
    /// By the first token of the struct's or the union's declaration.
    records: FxHashMap<TokenId, Option<Arc<Layout>>>,
    /// The tokens at which `#pragma OPENCL FP_CONTRACT` changes, and whether it is then on.
    contraction: Vec<(TokenId, bool)>,
    depth: usize,
}

impl<'a> Unit<'a> {
    fn new(analysis: &'a Analysis) -> Unit<'a> {
        let (source, tree) = (analysis.source(), analysis.model().tree());
        let mut definitions = FxHashMap::default();
        for declaration in tree.items.iter().map(|it| &tree[*it]) {
            let is_extern = declaration.specifiers.storage == Some(syntax::tree::Storage::Extern);
            for declarator in &tree[declaration.declarators] {
                match declarator.name.map(|it| source[it].name) {
                    Some(name) if declarator.initializer.is_some() => {
                        _ = definitions.insert(name, declarator)
                    }
                    Some(name) if !is_extern => _ = definitions.entry(name).or_insert(declarator),
                    _ => {}
                }
            }
        }
        let contraction = source.pragmas().filter_map(|pragma| {
            match Vec::from_iter(pragma.text.split_whitespace())[..] {
                [_, "FP_CONTRACT", state] => Some((pragma.position, state != "OFF")),
                _ => None,
            }
        });
        let (program, functions, lasting, records) = Default::default();
        let contraction = contraction.collect();
        Unit { analysis, program, functions, definitions, lasting, records, contraction, depth: 0 }
    }

    fn kernels(mut self, kernels: &[SymbolId]) -> Program {
        for &kernel in kernels {
            let body = self.analysis.body(kernel).expect("a kernel has a body");
            let function = self.function(body).expect("no function is being lowered");
            let written = self.program.written_parameters(function);
            let parameters = (body.function.parameters.iter().zip(written))
                .map(|(symbol, is_written)| self.parameter(body.model, *symbol, is_written))
                .collect();
            let required_sub_group_size = required_sub_group_size(body);
            self.program.kernels.push(Kernel { function, parameters, required_sub_group_size });
        }
        self.finish()
    }

    fn finish(self) -> Program {
        let mut lasting = Vec::from_iter(self.lasting);
        lasting.sort_unstable();
        Program { lasting, ..self.program }
    }

    /// `None` if the function is being lowered, and so calls itself.
    fn function(&mut self, body: Body<'a>) -> Option<FunctionId> {
        let key = body.function.name_token;
        if let Some(known) = self.functions.get(&key) {
            return *known;
        }
        self.functions.insert(key, None);
        let mut lowerer =
            Lowerer::new(self, body.model, body.model.name(body.function.symbol), key.into());
        lowerer.function_body(body);
        let id = lowerer.finish();
        self.functions.insert(key, Some(id));
        Some(id)
    }

    fn parameter(&mut self, model: &Model, symbol: SymbolId, is_written: bool) -> Parameter {
        let ty = model[symbol].ty;
        let (is_struct, pointee) =
            (matches!(model.kind(ty), TypeKind::Record(_)), model.pointee(ty));
        Parameter {
            name: model.name(symbol).to_owned(),
            pointee: pointee.or(is_struct.then_some(ty)).and_then(|it| self.layout(model, it)),
            is_struct,
            is_local: pointee.and_then(|it| it.address_space()) == Some(AddressSpace::Local),
            is_written: is_written
                && !pointee
                    .map_or(ty.access().is_none_or(|it| it == sema::Access::ReadOnly), |it| {
                        it.is_const() || it.address_space() == Some(AddressSpace::Constant)
                    }),
        }
    }
}

fn required_sub_group_size(Body { model, function, .. }: Body<'_>) -> Option<u64> {
    let (tree, source) = (model.tree(), model.source());
    let declaration = &tree[function.declaration];
    let own = tree[declaration.declarators].iter().flat_map(|it| &tree[it.attributes]);
    let attribute = (tree[declaration.specifiers.attributes].iter().chain(own))
        .find(|it| source.text(source[it.name]).trim_matches('_') == "intel_reqd_sub_group_size")?;
    match model.value(*tree[attribute.arguments].first()?)? {
        Value::Int(size) => u64::try_from(size).ok().filter(|it| *it > 0),
        Value::Float(_) => None,
    }
}

/// What an expression gives.
#[derive(Clone, Copy)]
enum Rvalue {
    Void,
    Operand(Operand),
    /// A struct or a union stays in memory.
    Aggregate(Address),
}

/// An open `switch`.
struct Switch {
    ty: Type,
    cases: Vec<Case>,
    default: Option<BlockId>,
}

/// Lowers one function.
struct Lowerer<'a, 'u> {
    unit: &'u mut Unit<'a>,
    model: &'a Model,
    tree: &'a Tree,
    code: Builder,
    bindings: FxHashMap<SymbolId, Binding>,
    /// The names that must live in memory, whatever their type.
    address_taken: FxHashSet<SymbolId>,
    /// The type that the function returns, with the parameter that says where a struct goes.
    result: (sema::Type, Option<LocalId>),
    labels: FxHashMap<Name, BlockId>,
    break_targets: Vec<BlockId>,
    continue_targets: Vec<BlockId>,
    switches: Vec<Switch>,
}

impl<'a, 'u> Lowerer<'a, 'u> {
    fn new(unit: &'u mut Unit<'a>, model: &'a Model, name: &str, range: TokenRange) -> Self {
        let (bindings, address_taken, labels, break_targets, continue_targets, switches) =
            Default::default();
        let (tree, code, result) =
            (model.tree(), Builder::new(name, range), (sema::Type::VOID, None));
        Lowerer {
            unit,
            model,
            tree,
            code,
            bindings,
            address_taken,
            result,
            labels,
            break_targets,
            continue_targets,
            switches,
        }
    }

    fn finish(self) -> FunctionId {
        let mut bindings = Vec::from_iter(self.bindings);
        bindings.sort_unstable_by_key(|it| it.0);
        self.unit.program.functions.push(Function { bindings, ..self.code.finish() });
        FunctionId::new(self.unit.program.functions.len() - 1)
    }

    /// Runs `lower` one level deeper, with `range` as the source of the instructions that it emits.
    fn nested<T>(
        &mut self,
        range: TokenRange,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.code.range, range);
        self.unit.depth += 1;
        let result = match self.unit.depth {
            ..MAX_DEPTH => lower(self),
            _ => Err(self.unsupported("code that is nested this deeply")),
        };
        self.unit.depth -= 1;
        self.code.range = outer;
        result
    }

    /// Marks a place where a debugger can stop.
    fn mark(&mut self, kind: Statement, range: TokenRange) {
        if self.unit.program.is_for_debugging {
            let outer = std::mem::replace(&mut self.code.range, range);
            self.code.emit(None, InstructionKind::Statement(kind));
            self.code.range = outer;
        }
    }

    fn unsupported(&self, what: impl Into<String>) -> Unsupported {
        Unsupported { what: what.into(), range: self.code.range }
    }

    /// Emits what stands for unsupported code. It assigns `result`, if there is one.
    fn opaque(&mut self, Unsupported { what, range }: Unsupported, result: Option<LocalId>) {
        let outer = std::mem::replace(&mut self.code.range, range);
        self.code.emit(result, InstructionKind::Opaque(what));
        self.code.range = outer;
    }

    fn token_text(&self, token: TokenId) -> &'a str {
        self.model.source().text(self.model.source()[token])
    }

    /// An expression's text with its macros expanded, cut short if it is long.
    fn text(&self, expr: ExprId) -> String {
        const LONGEST: usize = 24;
        let tokens = self.model.source().tokens(self.tree[expr].range);
        let start = self.model.source().render(&tokens[..tokens.len().min(LONGEST)]);
        if tokens.len() > LONGEST { start + "…" } else { start }
    }
}
