//! Conversions, vector loads and stores, asynchronous copies, fences, pipes and `printf`.

use super::Feature::*;
use super::*;
use crate::AddressSpace;

const INTEGER_NAMES: &[&str] =
    &["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
const FLOAT_NAMES: &[&str] = &["float", "double", "half"];
const VECTOR_SUFFIXES: &[&str] = &["2", "3", "4", "8", "16"];
const ANY_SUFFIX: &[&str] = &["", "2", "3", "4", "8", "16"];

const CONVERT: &[Form] = &[generic("$# (gentype# x)", NUMBERS, SCALAR)];
const REINTERPRET: &[Form] = &[generic("$# (gentype x)", NUMBERS, ANY_WIDTH)];
const LOAD_HALF: &[Form] =
    &[plain("float# (size_t offset, const global|local|constant|private|generic half *p)")];
const STORE_HALF: &[Form] =
    &[plain("void (float#|double# data, size_t offset, global|local|private|generic half *p)")];

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    row("convert_$#{,_sat}{,_rte,_rtz,_rtp,_rtn}", CONVERT).elements(INTEGER_NAMES).widths(ANY_SUFFIX).id(BuiltIn::Conversion),
    row("convert_$#{,_rte,_rtz,_rtp,_rtn}", CONVERT).elements(FLOAT_NAMES).widths(ANY_SUFFIX).id(BuiltIn::Conversion),
    row("as_$#", REINTERPRET).elements(INTEGER_NAMES).widths(ANY_SUFFIX).special(Special::Reinterpret).id(BuiltIn::Conversion),
    row("as_$#", REINTERPRET).elements(FLOAT_NAMES).widths(ANY_SUFFIX).special(Special::Reinterpret).id(BuiltIn::Conversion),
    row("as_$", REINTERPRET).elements(&["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"]).special(Special::Reinterpret).id(BuiltIn::Conversion),

    row("vload#", &[generic("gentype# (size_t offset, const global|local|constant|private|generic gentype *p)", NUMBERS, SCALAR)])
        .widths(VECTOR_SUFFIXES).id(BuiltIn::VectorLoad),
    row("vstore#", &[generic("void (gentype# data, size_t offset, global|local|private|generic gentype *p)", NUMBERS, SCALAR)])
        .widths(VECTOR_SUFFIXES).id(BuiltIn::Store),
    row("vload_half#", LOAD_HALF).widths(ANY_SUFFIX).id(BuiltIn::HalfLoad),
    row("vloada_half#", LOAD_HALF).widths(VECTOR_SUFFIXES).id(BuiltIn::HalfLoad),
    row("vstore_half#{,_rte,_rtz,_rtp,_rtn}", STORE_HALF).widths(ANY_SUFFIX).id(BuiltIn::Store),
    row("vstorea_half#{,_rte,_rtz,_rtp,_rtn}", STORE_HALF).widths(VECTOR_SUFFIXES).id(BuiltIn::Store),

    row("async_work_group_copy", &[
        generic("event_t (local gentype *dst, const global gentype *src, size_t count, event_t event)", NUMBERS, ANY_WIDTH),
        generic("event_t (global gentype *dst, const local gentype *src, size_t count, event_t event)", NUMBERS, ANY_WIDTH),
    ]).id(BuiltIn::AsyncCopy),
    row("async_work_group_strided_copy", &[
        generic("event_t (local gentype *dst, const global gentype *src, size_t count, size_t src_stride, event_t event)", NUMBERS, ANY_WIDTH),
        generic("event_t (global gentype *dst, const local gentype *src, size_t count, size_t dst_stride, event_t event)", NUMBERS, ANY_WIDTH),
    ]).since(110).id(BuiltIn::AsyncCopy),
    row("wait_group_events", &[plain("void (int count, private|generic event_t *events)")]).id(BuiltIn::AsyncCopy),
    row("prefetch", &[generic("void (const global gentype *p, size_t count)", NUMBERS, ANY_WIDTH)]),

    row("{,read_,write_}mem_fence", &[plain("void (cl_mem_fence_flags flags)")]).id(BuiltIn::Fence),
    row("get_fence", &[
        plain("cl_mem_fence_flags (generic void *p)"),
        plain("cl_mem_fence_flags (const generic void *p)"),
    ]).since(200).with(GenericAddressSpace),
    to_space("to_global", &["global"], AddressSpace::Global),
    to_space("to_local", &["local"], AddressSpace::Local),
    to_space("to_private", &["private"], AddressSpace::Private),

    row("printf", &[plain("int (const constant char *format, ...)")]).since(120).special(Special::Printf).id(BuiltIn::Printf),

    pipe("read_pipe", &[
        plain("int (read_only pipe T p, generic void *packet)"),
        plain("int (read_only pipe T p, reserve_id_t reservation, uint index, generic void *packet)"),
    ]),
    pipe("write_pipe", &[
        plain("int (write_only pipe T p, const generic void *packet)"),
        plain("int (write_only pipe T p, reserve_id_t reservation, uint index, const generic void *packet)"),
    ]),
    pipe("reserve_{read,write}_pipe", RESERVE),
    pipe("commit_{read,write}_pipe", COMMIT),
    pipe("work_group_reserve_{read,write}_pipe", RESERVE).id(BuiltIn::Collective(Scope::WorkGroup)),
    pipe("work_group_commit_{read,write}_pipe", COMMIT).id(BuiltIn::Collective(Scope::WorkGroup)),
    pipe("sub_group_reserve_{read,write}_pipe", RESERVE).with(Subgroups).id(BuiltIn::NonUniformSubGroup),
    pipe("sub_group_commit_{read,write}_pipe", COMMIT).with(Subgroups).id(BuiltIn::NonUniformSubGroup),
    pipe("get_pipe_{num,max}_packets", &[plain("uint (pipe T p)")]),
    row("is_valid_reserve_id", &[plain("bool (reserve_id_t reservation)")]).since(200).with(Pipes),
];

const RESERVE: &[Form] = &[plain("reserve_id_t (pipe T p, uint packets)")];
const COMMIT: &[Form] = &[plain("void (pipe T p, reserve_id_t reservation)")];
const TO_SPACE: &[Form] = &[plain("$ void *(const generic void *p)")];

const fn pipe(names: &'static str, forms: &'static [Form]) -> Row {
    row(names, forms).since(200).with(Pipes).special(Special::Pipe).id(BuiltIn::Pipe)
}

const fn to_space(name: &'static str, word: &'static [&'static str], space: AddressSpace) -> Row {
    let row = row(name, TO_SPACE).elements(word);
    row.since(200).with(GenericAddressSpace).special(Special::ToAddressSpace(space))
}
