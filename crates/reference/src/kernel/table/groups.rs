//! Work-items, work-groups, sub-groups, and kernels that enqueue kernels.

use super::Feature::*;
use super::*;

const COLLECTED: &[Scalar] = &[Int, UInt, Long, ULong, Float, Double, Half];
const NARROW: &[Scalar] = &[Char, UChar, Short, UShort];

const PREDICATE: &[Form] = &[plain("int (int predicate)")];
const PER_DIMENSION: &[Form] = &[plain("size_t (uint dimension)")];
const COUNT: &[Form] = &[plain("uint ()")];
const BLOCK_QUERY: &[Form] = &[plain("uint (void (^block)())")];

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    row("get_work_dim", COUNT),
    query("get_global_id", PER_DIMENSION, WorkItemQuery::GlobalId),
    query("get_global_size", PER_DIMENSION, WorkItemQuery::GlobalRange),
    query("get_local_id", PER_DIMENSION, WorkItemQuery::LocalId),
    query("get_local_size", PER_DIMENSION, WorkItemQuery::LocalSize),
    query("get_group_id", PER_DIMENSION, WorkItemQuery::GroupId),
    query("get_num_groups", PER_DIMENSION, WorkItemQuery::NumGroups),
    query("get_global_offset", PER_DIMENSION, WorkItemQuery::GlobalRange).since(110),
    query("get_enqueued_local_size", PER_DIMENSION, WorkItemQuery::LocalSize).since(200),
    query("get_global_linear_id", &[plain("size_t ()")], WorkItemQuery::GlobalId).since(200),
    query("get_local_linear_id", &[plain("size_t ()")], WorkItemQuery::LocalId).since(200),

    row("barrier", &[plain("void (cl_mem_fence_flags flags)")]).id(BuiltIn::Barrier(Scope::WorkGroup)),
    row("work_group_barrier", BARRIER).since(200).id(BuiltIn::Barrier(Scope::WorkGroup)),

    work_group("work_group_{all,any}", PREDICATE).id(BuiltIn::Collective(Scope::WorkGroup)),
    work_group("work_group_broadcast", &[
        generic("gentype (gentype x, size_t local_id)", COLLECTED, SCALAR),
        generic("gentype (gentype x, size_t local_id_x, size_t local_id_y)", COLLECTED, SCALAR),
        generic("gentype (gentype x, size_t local_id_x, size_t local_id_y, size_t local_id_z)", COLLECTED, SCALAR),
    ]).id(BuiltIn::Collective(Scope::WorkGroup)),
    work_group("work_group_reduce_{add,min,max}", &[generic("gentype (gentype x)", COLLECTED, SCALAR)]).id(BuiltIn::Collective(Scope::WorkGroup)),
    work_group("work_group_{scan_inclusive,scan_exclusive}_{add,min,max}", &[generic("gentype (gentype x)", COLLECTED, SCALAR)]).id(BuiltIn::Scan(Scope::WorkGroup)),
    work_group("work_group_reduce_mul", &[generic("gentype (gentype x)", COLLECTED, SCALAR)])
        .with(WorkGroupUniformArithmetic).id(BuiltIn::Collective(Scope::WorkGroup)),
    work_group("work_group_{scan_inclusive,scan_exclusive}_mul", &[generic("gentype (gentype x)", COLLECTED, SCALAR)])
        .with(WorkGroupUniformArithmetic).id(BuiltIn::Scan(Scope::WorkGroup)),
    work_group("work_group_reduce_{and,or,xor}", &[generic("gentype (gentype x)", &[Int, UInt, Long, ULong], SCALAR)])
        .with(WorkGroupUniformArithmetic).id(BuiltIn::Collective(Scope::WorkGroup)),
    work_group("work_group_{scan_inclusive,scan_exclusive}_{and,or,xor}", &[generic("gentype (gentype x)", &[Int, UInt, Long, ULong], SCALAR)])
        .with(WorkGroupUniformArithmetic).id(BuiltIn::Scan(Scope::WorkGroup)),
    work_group("work_group_reduce_logical_{and,or,xor}", PREDICATE).with(WorkGroupUniformArithmetic).id(BuiltIn::Collective(Scope::WorkGroup)),
    work_group("work_group_{scan_inclusive,scan_exclusive}_logical_{and,or,xor}", PREDICATE).with(WorkGroupUniformArithmetic).id(BuiltIn::Scan(Scope::WorkGroup)),

    row("get_sub_group_size", COUNT).with(Subgroups).id(BuiltIn::NonUniformSubGroup),
    row("get_max_sub_group_size get_num_sub_groups", COUNT).with(Subgroups),
    query("get_sub_group_id", COUNT, WorkItemQuery::SubGroupId).with(Subgroups),
    query("get_sub_group_local_id", COUNT, WorkItemQuery::SubGroupLocalId).with(Subgroups),
    row("get_enqueued_num_sub_groups", COUNT).since(200).with(Subgroups),
    row("sub_group_barrier", BARRIER).with(Subgroups).id(BuiltIn::Barrier(Scope::SubGroup)),
    row("sub_group_{all,any}", PREDICATE).with(Subgroups).id(BuiltIn::Collective(Scope::SubGroup)),
    row("sub_group_broadcast", &[
        generic("gentype (gentype x, uint sub_group_local_id)", COLLECTED, SCALAR).with(Subgroups),
        generic("gentype (gentype x, uint sub_group_local_id)", NARROW, SCALAR).with(SubgroupExtendedTypes),
        generic("gentype (gentype x, uint sub_group_local_id)", NUMBERS, VECTORS).with(SubgroupExtendedTypes),
    ]).id(BuiltIn::Collective(Scope::SubGroup)),
    row("sub_group_reduce_{add,min,max}", &[
        generic("gentype (gentype x)", COLLECTED, SCALAR).with(Subgroups),
        generic("gentype (gentype x)", NARROW, SCALAR).with(SubgroupExtendedTypes),
    ]).id(BuiltIn::Collective(Scope::SubGroup)),
    row("sub_group_{scan_inclusive,scan_exclusive}_{add,min,max}", &[
        generic("gentype (gentype x)", COLLECTED, SCALAR).with(Subgroups),
        generic("gentype (gentype x)", NARROW, SCALAR).with(SubgroupExtendedTypes),
    ]).id(BuiltIn::Scan(Scope::SubGroup)),
    row("sub_group_elect", &[plain("int ()")]).with(SubgroupVote).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_non_uniform_{all,any}", PREDICATE).with(SubgroupVote).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_non_uniform_all_equal", &[generic("int (gentype x)", NUMBERS, SCALAR)]).with(SubgroupVote).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_non_uniform_broadcast", &[generic("gentype (gentype x, uint index)", NUMBERS, ANY_WIDTH)]).with(SubgroupBallot).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_broadcast_first", &[generic("gentype (gentype x)", NUMBERS, SCALAR)]).with(SubgroupBallot).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_ballot", &[plain("uint4 (int predicate)")]).with(SubgroupBallot).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_inverse_ballot", &[plain("int (uint4 ballot)")]).with(SubgroupBallot).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_ballot_bit_extract", &[plain("int (uint4 ballot, uint index)")]).with(SubgroupBallot).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_ballot_{bit_count,inclusive_scan,exclusive_scan,find_lsb,find_msb}", &[plain("uint (uint4 ballot)")]).with(SubgroupBallot).id(BuiltIn::NonUniformSubGroup),
    row("get_sub_group_{eq,ge,gt,le,lt}_mask", &[plain("uint4 ()")]).with(SubgroupBallot).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_non_uniform_{reduce,scan_inclusive,scan_exclusive}_{add,mul,min,max}", &[generic("gentype (gentype x)", NUMBERS, SCALAR)])
        .with(SubgroupArithmetic).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_non_uniform_{reduce,scan_inclusive,scan_exclusive}_{and,or,xor}", &[generic("gentype (gentype x)", INTEGERS, SCALAR)])
        .with(SubgroupArithmetic).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_non_uniform_{reduce,scan_inclusive,scan_exclusive}_logical_{and,or,xor}", PREDICATE).with(SubgroupArithmetic).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_shuffle", &[generic("gentype (gentype x, uint index)", NUMBERS, SCALAR)]).with(SubgroupShuffle).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_shuffle_xor", &[generic("gentype (gentype x, uint mask)", NUMBERS, SCALAR)]).with(SubgroupShuffle).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_shuffle_{up,down}", &[generic("gentype (gentype x, uint delta)", NUMBERS, SCALAR)]).with(SubgroupShuffleRelative).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_clustered_reduce_{add,mul,min,max}", &[generic("gentype (gentype x, uint cluster_size)", NUMBERS, SCALAR)])
        .with(SubgroupClusteredReduce).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_clustered_reduce_{and,or,xor}", &[generic("gentype (gentype x, uint cluster_size)", INTEGERS, SCALAR)])
        .with(SubgroupClusteredReduce).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_clustered_reduce_logical_{and,or,xor}", &[plain("int (int predicate, uint cluster_size)")]).with(SubgroupClusteredReduce).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_rotate", &[generic("gentype (gentype x, int delta)", NUMBERS, SCALAR)]).with(SubgroupRotate).id(BuiltIn::NonUniformSubGroup),
    row("sub_group_clustered_rotate", &[generic("gentype (gentype x, int delta, uint cluster_size)", NUMBERS, SCALAR)]).with(SubgroupRotate).id(BuiltIn::NonUniformSubGroup),

    row("clock_read_{device,work_group,sub_group}", &[plain("ulong ()")]).with(KernelClock).id(BuiltIn::Clock),
    row("clock_read_hilo_{device,work_group,sub_group}", &[plain("uint2 ()")]).with(KernelClock).id(BuiltIn::Clock),

    enqueue("enqueue_kernel", &[
        plain("int (queue_t queue, kernel_enqueue_flags_t flags, ndrange_t range, void (^block)(), ...)"),
        plain("int (queue_t queue, kernel_enqueue_flags_t flags, ndrange_t range, uint wait_count, \
               const generic clk_event_t *wait_list, generic clk_event_t *event, void (^block)(), ...)"),
    ]).special(Special::Block),
    enqueue("get_kernel_{work_group_size,preferred_work_group_size_multiple}", BLOCK_QUERY).special(Special::Block),
    enqueue("get_kernel_{sub_group_count,max_sub_group_size}_for_ndrange", &[plain("uint (ndrange_t range, void (^block)())")])
        .with(Subgroups).special(Special::Block),
    enqueue("enqueue_marker", &[plain("int (queue_t queue, uint wait_count, const generic clk_event_t *wait_list, generic clk_event_t *event)")]),
    enqueue("get_default_queue", &[plain("queue_t ()")]),
    enqueue("ndrange_1D", &[
        plain("ndrange_t (size_t global_size)"),
        plain("ndrange_t (size_t global_size, size_t local_size)"),
        plain("ndrange_t (size_t global_offset, size_t global_size, size_t local_size)"),
    ]),
    enqueue("ndrange_{2D,3D}", &[
        plain("ndrange_t (const private size_t *global_size)"),
        plain("ndrange_t (const private size_t *global_size, const private size_t *local_size)"),
        plain("ndrange_t (const private size_t *global_offset, const private size_t *global_size, const private size_t *local_size)"),
    ]),
    enqueue("{retain,release}_event", &[plain("void (clk_event_t event)")]),
    enqueue("create_user_event", &[plain("clk_event_t ()")]),
    enqueue("is_valid_event", &[plain("bool (clk_event_t event)")]),
    enqueue("set_user_event_status", &[plain("void (clk_event_t event, int status)")]),
    enqueue("capture_event_profiling_info", &[plain("void (clk_event_t event, clk_profiling_info name, global void *value)")]),
];

const BARRIER: &[Form] = &[
    plain("void (cl_mem_fence_flags flags)"),
    plain("void (cl_mem_fence_flags flags, memory_scope scope)"),
];

const fn work_group(names: &'static str, forms: &'static [Form]) -> Row {
    row(names, forms).since(200).with(WorkGroupFunctions)
}

const fn query(names: &'static str, forms: &'static [Form], query: WorkItemQuery) -> Row {
    row(names, forms).id(BuiltIn::WorkItem(query))
}

const fn enqueue(names: &'static str, forms: &'static [Form]) -> Row {
    row(names, forms).since(200).with(DeviceEnqueue).id(BuiltIn::Enqueue)
}
