//! The build options and the device, as far as the front end cares.

use std::path::{Path, PathBuf};

use reference::{Feature, Features, Needs, Version};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// `-cl-std`. Without it a `.clcpp` file is C++, and any other has the target's default version.
    pub language: Option<Language>,
    /// `-D` and `-U`, in order.
    pub defines: Vec<Define>,
    /// `-I`, in order.
    pub include_folders: Vec<PathBuf>,
    /// Files that are read before the main one: preludes and `-include`. A relative path is looked up as an include.
    pub preludes: Vec<PathBuf>,
    /// `-cl-single-precision-constant`
    pub single_precision_constants: bool,
    /// `-cl-fast-relaxed-math`
    pub fast_relaxed_math: bool,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    /// 100, 110, 120, 200, 300 or 310.
    C(Version),
    /// C++ for OpenCL, with the OpenCL C that it builds on: 200 for 1.0, and 300 for 2021.
    Cpp(Version),
}

impl Language {
    /// Reads the value of `-cl-std`, such as `CL2.0` or `CLC++2021`.
    pub fn from_cl_std(value: &str) -> Option<Language> {
        Some(match value.to_ascii_uppercase().as_str() {
            "CL" | "CL1.0" => Language::C(100),
            "CL1.1" => Language::C(110),
            "CL1.2" => Language::C(120),
            "CL2.0" => Language::C(200),
            "CL3.0" => Language::C(300),
            "CL3.1" => Language::C(310),
            "CLC++" | "CLC++1.0" => Language::Cpp(200),
            "CLC++2021" => Language::Cpp(300),
            _ => return None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Define {
    /// `name` may have parameters: `MAX(a,b)`.
    Set {
        name: String,
        value: String,
    },
    Unset(String),
}

impl Define {
    /// Reads what follows `-D`: `NAME` or `NAME=VALUE`.
    pub fn from_option(text: &str) -> Define {
        let (name, value) = text.split_once('=').unwrap_or((text, "1"));
        Define::Set { name: name.to_owned(), value: value.to_owned() }
    }
}

/// A device. The default is a capable one, for when there is none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// `__OPENCL_VERSION__`
    pub opencl_version: Version,
    /// The language version when there is no `-cl-std`.
    pub default_version: Version,
    pub extensions: Vec<String>,
    /// The `__opencl_c_` macros of OpenCL C 3.0.
    pub features: Vec<String>,
    pub has_images: bool,
    /// 32 or 64.
    pub address_bits: u8,
    pub is_little_endian: bool,
    /// What the driver's compiler was found to predefine. It outranks all that follows from the fields above, and
    /// the assumption that the compiler is a recent clang.
    pub compiler_macros: Vec<Define>,
    /// Whether no driver will check the kernel, so that the names of other vendors must be reported here.
    pub rejects_other_vendors: bool,
}

impl Default for Target {
    fn default() -> Target {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        Target {
            opencl_version: 300,
            default_version: 120,
            extensions: owned(reference::EXTENSIONS),
            features: owned(reference::FEATURES),
            has_images: true,
            address_bits: 64,
            is_little_endian: true,
            compiler_macros: Vec::new(),
            rejects_other_vendors: false,
        }
    }
}

/// The language that one file is read in: what the options, the target and the file's name come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub version: Version,
    pub is_cpp: bool,
    pub features: Features,
    pub address_bits: u8,
    pub(crate) has_global_variables: bool,
    pub(crate) single_precision_constants: bool,
    pub(crate) rejects_other_vendors: bool,
}

impl Dialect {
    pub fn new(options: &Options, path: &Path) -> Dialect {
        let target = &options.target;
        let is_clcpp =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("clcpp"));
        let (version, is_cpp) = match options.language {
            Some(Language::Cpp(version)) => (version, true),
            _ if is_clcpp => (200, true),
            Some(Language::C(version)) => (version, false),
            None => (target.default_version, false),
        };
        let has = |name: &str| {
            let is_in_force =
                version >= 300 || name == "__opencl_c_fp64" || name.contains("dot_product");
            target.extensions.iter().any(|extension| extension == name)
                || is_in_force && target.features.iter().any(|feature| feature == name)
        };
        Dialect {
            version,
            is_cpp,
            features: Features::available(version, has),
            address_bits: target.address_bits,
            has_global_variables: version == 200
                || has("__opencl_c_program_scope_global_variables"),
            single_precision_constants: options.single_precision_constants,
            rejects_other_vendors: target.rejects_other_vendors,
        }
    }

    /// Whether a built-in with these needs exists.
    pub fn has(&self, needs: Needs) -> bool {
        needs.is_met(self.version, self.features)
    }

    pub fn has_generic_address_space(&self) -> bool {
        self.features.contains(Feature::GenericAddressSpace)
    }
}
