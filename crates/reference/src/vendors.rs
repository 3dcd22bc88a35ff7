//! The names that vendors' extensions add to OpenCL C.
//!
//! Each vendor has far more, and new ones with each driver. So any name with a vendor's prefix is accepted, and calls
//! are not checked. The commonest are listed here for hovers and completion, with those that have no prefix.

pub struct Vendor {
    /// As in `cl_qcom_dot_product8` and `qcom_dot8_acc`.
    pub prefix: &'static str,
    /// The `target` of `opencl.json` that stands for its devices.
    pub target: Option<&'static str>,
}

pub struct VendorName {
    pub extension: &'static str,
    pub name: &'static str,
    /// Empty for a type or a constant. `gentype` and a final `n` stand for several types.
    pub signature: &'static str,
    pub summary: &'static str,
}

const VENDORS: [Vendor; 5] = [
    Vendor { prefix: "amd", target: Some("amd") },
    Vendor { prefix: "arm", target: Some("mali") },
    Vendor { prefix: "img", target: None },
    Vendor { prefix: "intel", target: Some("intel") },
    Vendor { prefix: "qcom", target: Some("adreno") },
];

macro_rules! names {
    ($($extension:literal: { $($name:literal, $signature:literal, $summary:literal;)* })*) => {
        pub const NAMES: &[VendorName] = &[
            $($(VendorName { extension: $extension, name: $name, signature: $signature, summary: $summary },)*)*
        ];
    };
}

names! {
    "cl_amd_media_ops": {
        "amd_bitalign", "uintn (uintn high, uintn low, uintn bits)", "The low word of `high` and `low` joined and shifted right.";
        "amd_bytealign", "uintn (uintn high, uintn low, uintn bytes)", "As `amd_bitalign`, by whole bytes.";
        "amd_lerp", "uintn (uintn a, uintn b, uintn rounding)", "The mean of each pair of bytes.";
        "amd_pack", "uint (float4 values)", "Four numbers as the bytes of one word.";
        "amd_sad", "uintn (uintn a, uintn b, uintn sum)", "Adds the absolute differences of the bytes to `sum`.";
        "amd_sad4", "uint (uint4 a, uint4 b, uint sum)", "As `amd_sad`, over sixteen bytes.";
        "amd_sadhi", "uintn (uintn a, uintn b, uintn sum)", "As `amd_sad`, into the upper half of `sum`.";
        "amd_unpack0", "floatn (uintn word)", "The lowest byte as a number.";
        "amd_unpack1", "floatn (uintn word)", "The second byte as a number.";
        "amd_unpack2", "floatn (uintn word)", "The third byte as a number.";
        "amd_unpack3", "floatn (uintn word)", "The highest byte as a number.";
    }
    "cl_amd_media_ops2": {
        "amd_bfe", "gentype (gentype word, uintn offset, uintn width)", "A bit field of `word`.";
        "amd_bfm", "uintn (uintn width, uintn offset)", "A mask for a bit field.";
        "amd_max3", "gentype (gentype a, gentype b, gentype c)", "The greatest of three.";
        "amd_median3", "gentype (gentype a, gentype b, gentype c)", "The middle one of three.";
        "amd_min3", "gentype (gentype a, gentype b, gentype c)", "The least of three.";
        "amd_msad", "uintn (uintn a, uintn b, uintn sum)", "As `amd_sad`, without the bytes that are 0 in `b`.";
        "amd_sadd", "uintn (uintn a, uintn b, uintn sum)", "Adds the absolute difference of two words to `sum`.";
        "amd_sadw", "uintn (uintn a, uintn b, uintn sum)", "As `amd_sad`, for 16-bit halves.";
    }
    "cl_amd_popcnt": {
        "popcnt", "gentype (gentype bits)", "How many bits are set, like `popcount`.";
    }
    "cl_arm_controlled_kernel_termination": {
        "arm_terminate_kernel", "void (arm_termination_reason reason)", "Ends the whole launch early.";
        "arm_termination_reason", "", "Why a launch ends early.";
        "ARM_TERMINATION_FAILURE", "", "The launch ends as failed.";
        "ARM_TERMINATION_SUCCESS", "", "The launch ends as complete.";
    }
    "cl_arm_core_id": {
        "arm_get_core_id", "uint (void)", "The number of the core that runs this work-group.";
    }
    "cl_arm_integer_dot_product_int8": {
        "arm_dot", "int (char4 a, char4 b)", "The dot product of four bytes. Unsigned ones give a `uint`.";
    }
    "cl_arm_integer_dot_product_accumulate_int8": {
        "arm_dot_acc", "int (char4 a, char4 b, int sum)", "Adds `arm_dot(a, b)` to `sum`.";
    }
    "cl_arm_integer_dot_product_accumulate_saturate_int8": {
        "arm_dot_acc_sat", "int (char4 a, char4 b, int sum)", "As `arm_dot_acc`, but the result saturates.";
    }
    "cl_ext_atomic_counters_32": {
        "counter32_t", "", "A kernel's parameter that `atomic_inc` and `atomic_dec` count with.";
    }
    "cl_ext_atomic_counters_64": {
        "counter64_t", "", "As `counter32_t`, with 64 bits.";
    }
    "cl_ext_image_raw10_raw12": {
        "CLK_UNSIGNED_INT_RAW10_EXT", "", "The channel type of a camera's 10-bit image.";
        "CLK_UNSIGNED_INT_RAW12_EXT", "", "The channel type of a camera's 12-bit image.";
    }
    "cl_intel_split_work_group_barrier": {
        "intel_work_group_barrier_arrive", "void (cl_mem_fence_flags flags)", "Reaches a barrier without waiting there.";
        "intel_work_group_barrier_wait", "void (cl_mem_fence_flags flags)", "Waits until the whole group has arrived.";
    }
    "cl_intel_subgroups": {
        "intel_sub_group_block_read", "uint (const global uint *p)", "The sub-group reads consecutive words, one for each work-item.";
        "intel_sub_group_block_read2", "uint2 (const global uint *p)", "As `intel_sub_group_block_read`, two for each.";
        "intel_sub_group_block_read4", "uint4 (const global uint *p)", "As `intel_sub_group_block_read`, four for each.";
        "intel_sub_group_block_read8", "uint8 (const global uint *p)", "As `intel_sub_group_block_read`, eight for each.";
        "intel_sub_group_block_write", "void (global uint *p, uint data)", "The sub-group writes consecutive words, one from each work-item.";
        "intel_sub_group_block_write2", "void (global uint *p, uint2 data)", "As `intel_sub_group_block_write`, two from each.";
        "intel_sub_group_block_write4", "void (global uint *p, uint4 data)", "As `intel_sub_group_block_write`, four from each.";
        "intel_sub_group_block_write8", "void (global uint *p, uint8 data)", "As `intel_sub_group_block_write`, eight from each.";
        "intel_sub_group_shuffle", "gentype (gentype data, uint id)", "The `data` of another work-item of the sub-group.";
        "intel_sub_group_shuffle_down", "gentype (gentype current, gentype next, uint delta)", "The `current` of a later work-item, or its `next` past the end.";
        "intel_sub_group_shuffle_up", "gentype (gentype previous, gentype current, uint delta)", "The `current` of an earlier work-item, or its `previous` before the start.";
        "intel_sub_group_shuffle_xor", "gentype (gentype data, uint mask)", "The `data` of the work-item whose id differs in the bits of `mask`.";
    }
    "cl_qcom_dot_product8": {
        "qcom_dot8_acc", "int (uint a, uint b, int sum)", "Adds the dot product of two words' bytes to `sum`.";
    }
    "cl_qcom_subgroup_shuffle": {
        "qcom_sub_group_shuffle_xor", "gentype (gentype data, uint mask, width, gentype fallback)", "The `data` of the work-item whose id differs in the bits of `mask`.";
        "CLK_SUB_GROUP_SHUFFLE_WIDTH_WAVE_SIZE_QCOM", "", "Shuffles across the whole sub-group.";
    }
}

pub fn find(name: &str) -> Option<&'static VendorName> {
    NAMES.iter().find(|it| it.name == name)
}

/// The vendor whose prefix a function or a type has, or whose suffix a constant has.
pub fn vendor_of(name: &str) -> Option<&'static Vendor> {
    VENDORS.iter().find(|it| belongs_to(name, it.prefix))
}

/// Whether enabling an extension, such as `cl_qcom_dot_product8`, makes a name known.
pub fn enables(extension: &str, name: &str) -> bool {
    let vendor = extension
        .strip_prefix("cl_")
        .and_then(|it| it.split('_').next())
        .filter(|it| !["khr", "ext", "clang"].contains(it));
    vendor.is_some_and(|it| belongs_to(name, it))
        || find(name).is_some_and(|it| it.extension == extension)
}

fn belongs_to(name: &str, prefix: &str) -> bool {
    let (first, last) =
        (name.split('_').next().unwrap_or_default(), name.rsplit('_').next().unwrap_or_default());
    first != name
        && (first == prefix || name.starts_with("CL") && last.eq_ignore_ascii_case(prefix))
}

impl VendorName {
    /// Such as `uint amd_pack(float4 values)`.
    pub fn declaration(&self) -> String {
        self.signature
            .split_once('(')
            .map_or(self.name.to_owned(), |(result, rest)| format!("{result}{}({rest}", self.name))
    }

    pub fn markdown(&self) -> String {
        format!(
            "```opencl\n{}\n```\n\n{} From `{}`.",
            self.declaration(),
            self.summary,
            self.extension
        )
    }
}
