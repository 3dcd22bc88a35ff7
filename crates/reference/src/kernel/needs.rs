//! The language version, extensions and optional features that a built-in needs.

use std::fmt;

/// An OpenCL C version as `__OPENCL_C_VERSION__` spells it: 100, 110, 120, 200, 300 or 310.
pub type Version = u16;

/// What must hold for a built-in, or one overload of it, to exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    pub since: Version,
    /// All of these are needed.
    pub features: Features,
}

impl Needs {
    pub const NOTHING: Needs = Needs { since: 100, features: Features::NONE };

    pub fn is_met(self, version: Version, available: Features) -> bool {
        self.since <= version && self.features.without(available).is_empty()
    }

    pub(crate) const fn since(version: Version) -> Needs {
        Needs { since: version, features: Features::NONE }
    }

    pub(crate) const fn with(self, feature: Feature) -> Needs {
        Needs { since: self.since, features: self.features.with(feature) }
    }

    /// What is needed to meet both.
    pub(crate) const fn and(self, other: Needs) -> Needs {
        let since = if self.since > other.since { self.since } else { other.since };
        Needs { since, features: Features(self.features.0 | other.features.0) }
    }

    /// What the two have in common.
    pub(crate) fn shared(self, other: Needs) -> Needs {
        let features = Features(self.features.0 & other.features.0);
        Needs { since: self.since.min(other.since), features }
    }
}

/// Reads as a noun phrase: "OpenCL C 2.0 and cl_khr_mipmap_image".
impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        if self.since > 100 || self.features.is_empty() {
            write!(f, "OpenCL C {}.{}", self.since / 100, self.since / 10 % 10)?;
            separator = " and ";
        }
        for feature in self.features.iter() {
            write!(f, "{separator}{}", feature.name())?;
            separator = " and ";
        }
        Ok(())
    }
}

/// A set of [`Feature`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(u64);

impl Features {
    pub const NONE: Features = Features(0);
    pub const ALL: Features = Features((1 << Feature::ALL.len()) - 1);

    /// The features of a compiler that speaks `version` and predefines the macros that `is_defined` accepts.
    pub fn available(version: Version, is_defined: impl Fn(&str) -> bool) -> Features {
        let is_available = |feature: &&Feature| {
            feature.is_core_in(version) || feature.macros().iter().any(|name| is_defined(name))
        };
        Feature::ALL.iter().filter(is_available).fold(Features::NONE, |set, it| set.with(*it))
    }

    pub const fn with(self, feature: Feature) -> Features {
        Features(self.0 | 1 << feature as u8)
    }

    pub fn without(self, other: Features) -> Features {
        Features(self.0 & !other.0)
    }

    pub fn contains(self, feature: Feature) -> bool {
        self.with(feature) == self
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |feature| self.contains(*feature))
    }
}

macro_rules! features {
    ($($variant:ident = $($name:literal)|+,)*) => {
        /// An extension, or a feature that OpenCL C 3.0 made optional.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Feature { $($variant,)* }

        impl Feature {
            pub const ALL: &[Feature] = &[$(Feature::$variant,)*];

            /// The macros that announce it; any one is enough.
            pub fn macros(self) -> &'static [&'static str] {
                match self { $(Feature::$variant => &[$($name),+],)* }
            }
        }
    };
}

features! {
    Fp16 = "cl_khr_fp16",
    Fp64 = "cl_khr_fp64" | "__opencl_c_fp64" | "cl_amd_fp64",
    GenericAddressSpace = "__opencl_c_generic_address_space",
    Pipes = "__opencl_c_pipes",
    DeviceEnqueue = "__opencl_c_device_enqueue",
    WorkGroupFunctions = "__opencl_c_work_group_collective_functions",
    AtomicOrderSeqCst = "__opencl_c_atomic_order_seq_cst",
    AtomicScopeDevice = "__opencl_c_atomic_scope_device",
    AtomicScopeAllDevices = "__opencl_c_atomic_scope_all_devices",
    ReadWriteImages = "__opencl_c_read_write_images",
    Image3dWrites = "cl_khr_3d_image_writes" | "__opencl_c_3d_image_writes",
    DepthImages = "cl_khr_depth_images",
    MsaaImages = "cl_khr_gl_msaa_sharing",
    Mipmaps = "cl_khr_mipmap_image",
    MipmapWrites = "cl_khr_mipmap_image_writes",
    GlobalInt32BaseAtomics = "cl_khr_global_int32_base_atomics",
    GlobalInt32ExtendedAtomics = "cl_khr_global_int32_extended_atomics",
    LocalInt32BaseAtomics = "cl_khr_local_int32_base_atomics",
    LocalInt32ExtendedAtomics = "cl_khr_local_int32_extended_atomics",
    Int64BaseAtomics = "cl_khr_int64_base_atomics",
    Int64ExtendedAtomics = "cl_khr_int64_extended_atomics",
    FloatAtomics = "cl_ext_float_atomics",
    Subgroups = "cl_khr_subgroups" | "__opencl_c_subgroups" | "cl_intel_subgroups",
    SubgroupExtendedTypes = "cl_khr_subgroup_extended_types",
    SubgroupVote = "cl_khr_subgroup_non_uniform_vote",
    SubgroupBallot = "cl_khr_subgroup_ballot",
    SubgroupArithmetic = "cl_khr_subgroup_non_uniform_arithmetic",
    SubgroupShuffle = "cl_khr_subgroup_shuffle",
    SubgroupShuffleRelative = "cl_khr_subgroup_shuffle_relative",
    SubgroupClusteredReduce = "cl_khr_subgroup_clustered_reduce",
    SubgroupRotate = "cl_khr_subgroup_rotate",
    WorkGroupUniformArithmetic = "cl_khr_work_group_uniform_arithmetic",
    ExtendedBitOps = "cl_khr_extended_bit_ops",
    DotProduct = "__opencl_c_integer_dot_product_input_4x8bit",
    DotProductPacked = "__opencl_c_integer_dot_product_input_4x8bit_packed",
    KernelClock = "cl_khr_kernel_clock",
}

impl Feature {
    /// The name to show a user.
    pub fn name(self) -> &'static str {
        self.macros()[0]
    }

    /// Whether every compiler has it in this version of the language, whatever the device lists.
    pub fn is_core_in(self, version: Version) -> bool {
        version == 200 && self.is_core_in_2_0() || version >= 310 && self.is_core_since_3_1()
    }

    fn is_core_since_3_1(self) -> bool {
        use Feature::*;
        matches!(
            self,
            Subgroups
                | SubgroupExtendedTypes
                | SubgroupRotate
                | SubgroupShuffle
                | SubgroupShuffleRelative
                | ExtendedBitOps
                | DotProductPacked
        )
    }

    /// OpenCL C 3.0 made these optional again.
    pub fn is_core_in_2_0(self) -> bool {
        use Feature::*;
        matches!(
            self,
            GenericAddressSpace
                | Pipes
                | DeviceEnqueue
                | WorkGroupFunctions
                | AtomicOrderSeqCst
                | AtomicScopeDevice
                | AtomicScopeAllDevices
                | ReadWriteImages
                | Image3dWrites
                | DepthImages
        )
    }
}
