//! The synthetic text that is read before the main file.

use std::fmt::Write;

use reference::{Definition, Feature};

use crate::{Define, Dialect, Options};

/// Nearly every driver's compiler is built on clang, so it is assumed until the driver has been asked.
const CLANG_MACROS: &[(&str, &str)] = &[
    ("__clang__", "1"),
    ("__clang_major__", "19"),
    ("__clang_minor__", "1"),
    ("__clang_patchlevel__", "0"),
    ("__llvm__", "1"),
    ("__CHAR_BIT__", "8"),
    ("__SIZEOF_SHORT__", "2"),
    ("__SIZEOF_INT__", "4"),
    ("__SIZEOF_LONG__", "8"),
    ("__SIZEOF_FLOAT__", "4"),
    ("__SIZEOF_DOUBLE__", "8"),
    ("__ORDER_LITTLE_ENDIAN__", "1234"),
    ("__ORDER_BIG_ENDIAN__", "4321"),
];

/// The macros of the language, the device and its compiler.
pub(crate) fn built_in_text(options: &Options, dialect: &Dialect) -> String {
    let target = &options.target;
    let mut text = String::new();
    let mut define = |name: &str, value: &str| text.extend(["#define ", name, " ", value, "\n"]);
    for constant in reference::CONSTANTS.iter().filter(|constant| dialect.has(constant.needs)) {
        match constant.definition {
            Definition::Macro { parameters: None, replacement } => {
                define(constant.name, replacement)
            }
            Definition::Macro { parameters: Some(parameters), replacement } => {
                define(&format!("{}({})", constant.name, parameters.join(", ")), replacement);
            }
            Definition::Enumerator(_) | Definition::ByCompiler => {}
        }
    }
    // A device is at least as new as the language that it is asked to build.
    let least_version = if dialect.version > 300 { dialect.version } else { 0 };
    define("__OPENCL_VERSION__", &target.opencl_version.max(least_version).to_string());
    CLANG_MACROS.iter().for_each(|(name, value)| define(name, value));
    let pointer_size = (target.address_bits / 8).to_string();
    define("__SIZEOF_POINTER__", &pointer_size);
    define("__SIZEOF_SIZE_T__", &pointer_size);
    define("__BYTE_ORDER__", if target.is_little_endian { "1234" } else { "4321" });
    define("__STDC__", "1");
    define(
        "__SIZE_MAX__",
        if target.address_bits == 32 { "4294967295U" } else { "18446744073709551615UL" },
    );
    if dialect.is_cpp {
        define("__cplusplus", "201703L");
        define("__CL_CPP_VERSION_1_0__", "100");
        define("__CL_CPP_VERSION_2021__", "202100");
        define("__OPENCL_CPP_VERSION__", if dialect.version >= 300 { "202100" } else { "100" });
    } else {
        define("__STDC_VERSION__", "199901L");
        define("__OPENCL_C_VERSION__", &dialect.version.to_string());
    }
    let switches = [
        ("__ENDIAN_LITTLE__", target.is_little_endian),
        ("__IMAGE_SUPPORT__", target.has_images),
        ("__FAST_RELAXED_MATH__", options.fast_relaxed_math),
    ];
    let features = target.features.iter().filter(|_| dialect.version >= 300);
    let core = Feature::ALL.iter().filter(|feature| feature.is_core_in(dialect.version));
    (switches.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| *name))
        .chain(target.extensions.iter().chain(features).map(String::as_str))
        .chain(core.map(|feature| feature.name()))
        .chain((dialect.version >= 310).then_some("__opencl_c_subgroups"))
        .filter(|name| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        })
        .for_each(|name| define(name, "1"));
    for define in &target.compiler_macros {
        if let Define::Set { name, .. } = define {
            write_define(&mut text, &Define::Unset(name.clone()));
        }
        write_define(&mut text, define);
    }
    text
}

/// One directive for each `-D`, `-U` and prelude.
pub(crate) fn options_text(options: &Options) -> String {
    let mut text = String::new();
    options.defines.iter().for_each(|define| write_define(&mut text, define));
    for prelude in &options.preludes {
        let path = first_line(&prelude.to_string_lossy());
        let _ = if path.contains('"') {
            writeln!(text, "#include <{path}>")
        } else {
            writeln!(text, "#include \"{path}\"")
        };
    }
    text
}

fn write_define(text: &mut String, define: &Define) {
    // The blank line keeps a final backslash from swallowing the next directive.
    let _ = match define {
        Define::Set { name, value } => {
            writeln!(text, "#define {} {}\n", first_line(name), first_line(value))
        }
        Define::Unset(name) => writeln!(text, "#undef {}\n", first_line(name)),
    };
}

fn first_line(text: &str) -> String {
    text.split(['\n', '\r']).next().unwrap_or_default().to_owned()
}
