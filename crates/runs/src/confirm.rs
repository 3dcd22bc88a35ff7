//! Has the driver confirm that the parameters are what the front end takes them for.
//!
//! Arguments are bytes in the front end's layout. If the driver's compiler reads a type otherwise, the kernel gets
//! other numbers than the entry names, and nothing fails. The driver names each parameter's type; a built-in type is
//! settled by that, and for any other the compiler evaluates assertions on the size, offset and type of each member.

use driver::{AddressSpace, FlatSource, Limits, launch::Launcher};

use crate::{Kind, Member, Parameter};

pub(crate) enum Confirmation<'a> {
    Confirmed,
    Differs(&'a Parameter),
    /// The driver cannot be asked about this one.
    Unknown(&'a Parameter),
}

pub(crate) async fn confirm<'a>(
    launcher: &mut Launcher,
    source: &FlatSource,
    ours: &'a [Parameter],
    theirs: &[Option<driver::Parameter>],
    limits: Limits,
) -> Confirmation<'a> {
    let mut answer = Confirmation::Confirmed;
    let mut asked = Vec::new();
    for (ours, theirs) in ours.iter().zip(theirs) {
        let Some(theirs) = theirs else {
            answer = Confirmation::Unknown(ours);
            continue;
        };
        let pointee = theirs.type_name.trim().strip_suffix('*').map(str::trim);
        if ours.name != theirs.name
            || !is_same_kind(&ours.kind, pointee.map(|_| theirs.address_space))
        {
            return Confirmation::Differs(ours);
        }
        let type_name = pointee.unwrap_or(&theirs.type_name);
        if ours.members.first().is_some_and(|it| it.type_name.as_deref() != Some(type_name)) {
            asked.push((ours, type_name));
        }
    }
    let Some(&(first, _)) = asked.first() else { return answer };

    // The program's macros must not touch the assertions' words.
    let questions: Vec<String> = asked
        .iter()
        .enumerate()
        .flat_map(|(index, it)| questions(index, it.1, &it.0.members))
        .collect();
    let paths = asked.iter().flat_map(|question| {
        question.0.members.iter().map(|member| member.path.as_str()).chain([question.1])
    });
    let mut names: Vec<&str> =
        paths.flat_map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    names.retain(|name| name.starts_with(|c: char| !c.is_ascii_digit()) && *name != "defined");
    let declarations: Vec<String> =
        names.iter().map(|it| format!("#undef {it}")).chain(questions).collect();
    let Some(compiled) = launcher.compiles(source, &declarations, limits).await else {
        return Confirmation::Unknown(first);
    };
    for ((parameter, _), compiled) in asked.iter().zip(compiled[names.len()..].chunks(2)) {
        match compiled {
            [true, true] => {}
            [true, false] => return Confirmation::Differs(parameter),
            _ => answer = Confirmation::Unknown(parameter),
        }
    }
    answer
}

/// `pointer` is the address space that the driver's parameter points to, if it is a pointer.
fn is_same_kind(kind: &Kind, pointer: Option<AddressSpace>) -> bool {
    match kind {
        Kind::Global { .. } => pointer == Some(AddressSpace::Global),
        Kind::Constant(_) => pointer == Some(AddressSpace::Constant),
        Kind::Local(_) => pointer == Some(AddressSpace::Local),
        Kind::Value(_) => pointer.is_none(),
        Kind::Image { .. } | Kind::Sampler | Kind::Unsupported => true,
    }
}

/// Two lines. The first compiles if the driver knows the type by its name and has GNU's built-ins, and the second if
/// the members are as believed.
fn questions(index: usize, type_name: &str, members: &[Member]) -> [String; 2] {
    let ty = format!("opencl_type_{index}");
    let assert = |name: &str, condition: &str| {
        format!("typedef char opencl_{name}_{index}[({condition}) ? 1 : -1];")
    };
    let can_ask = "__builtin_types_compatible_p(int, int) && __builtin_offsetof(struct { int a, b; }, b) == 4";
    let facts = members.iter().map(|Member { path, offset, size, type_name }| {
        let member = format!("(*({ty} *)0){path}");
        let is = |name: &str| format!("__builtin_types_compatible_p(__typeof__({member}), {name})");
        let mut fact = format!("sizeof({member}) == {size}");
        if let Some(path) = path.strip_prefix('.') {
            fact += &format!(" && __builtin_offsetof({ty}, {path}) == {offset}");
        }
        match type_name.as_deref() {
            Some("char") => format!("{fact} && ({} || {})", is("char"), is("signed char")),
            Some(name) => format!("{fact} && {}", is(name)),
            None => fact,
        }
    });
    [
        format!("typedef __typeof__({type_name}) {ty}; {}", assert("can_ask", can_ask)),
        assert("is_as_believed", &Vec::from_iter(facts).join(" && ")),
    ]
}
