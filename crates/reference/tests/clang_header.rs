//! Checks the table of built-ins against the `opencl-c.h` of the installed clang 19.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};

use reference::{
    AddressSpace, Base, CONSTANTS, Definition, Feature, Features, Scalar, Version, functions,
};

const FEW_FEATURES: &str = "-all,+__opencl_c_images,+__opencl_c_int64";
const CONFIGURATIONS: [(Version, &str); 5] =
    [(120, "+all"), (120, "-all"), (200, "+all"), (300, "+all"), (300, FEW_FEATURES)];

#[test]
fn overloads_equal_the_headers() {
    let mut declared_anywhere = BTreeSet::new();
    let mut wrong = Vec::new();
    for (version, extensions) in CONFIGURATIONS {
        let header = Header::read(version, extensions);
        assert!(header.overloads.len() > 5000, "{} overloads", header.overloads.len());
        let ours = our_overloads(version, header.features);
        wrong.extend(header.overloads.difference(&ours).map(|it| format!("{version}: lacks {it}")));
        // A name that the header lacks in this configuration must be unavailable to us too.
        let names: BTreeSet<_> = header.overloads.iter().map(|it| name_of(it)).collect();
        let early = ours.iter().map(|it| name_of(it)).filter(|it| !names.contains(it));
        wrong.extend(early.map(|it| format!("{version} {extensions}: offers {it}")));
        declared_anywhere.extend(header.overloads);
    }
    // clang does not have this extension's functions.
    let unknown = Features::NONE.with(Feature::WorkGroupUniformArithmetic);
    let ours = our_overloads(300, Features::ALL.without(unknown));
    let extra = ours.difference(&declared_anywhere).filter(|it| !is_left_out_by_clang(it));
    wrong.extend(extra.map(|it| format!("adds {it}")));
    wrong.dedup();
    assert!(wrong.is_empty(), "{} differences:\n{}", wrong.len(), wrong.join("\n"));
}

/// Overloads that exist by the specification, but that the header has for some address spaces only.
fn is_left_out_by_clang(overload: &str) -> bool {
    overload.contains("generic atomic_intptr_t") || overload.contains("generic atomic_uintptr_t")
}

#[test]
fn macros_equal_the_headers() {
    for (version, extensions) in CONFIGURATIONS {
        let header = Header::read(version, extensions);
        // The header is older than OpenCL C 3.1.
        for constant in CONSTANTS.iter().filter(|it| it.name != "CL_VERSION_3_1") {
            let Definition::Macro { replacement, .. } = constant.definition else { continue };
            let ours = constant.needs.is_met(version, header.features).then_some(replacement);
            let theirs = header.macros.get(constant.name).map(String::as_str);
            assert_eq!(ours, theirs, "{} in {version} {extensions}", constant.name);
        }
        let is_public = |name: &&String| {
            name.starts_with(|c: char| c.is_ascii_uppercase())
                && !name.ends_with("_INTEL")
                && !name.ends_with("_EXT")
                && *name != "MAX_WORK_DIM"
        };
        for name in header.macros.keys().filter(is_public) {
            assert!(reference::constant(name).is_some(), "{name} is missing");
        }
        for name in header.macros.keys().filter(|it| it.starts_with("as_")) {
            assert!(reference::function(name).is_some(), "{name} is missing");
        }
    }
}

#[test]
fn every_signature_expands_and_no_overload_repeats() {
    for function in functions() {
        let overloads = function.overloads();
        for (position, signature) in function.signatures().iter().enumerate() {
            let overload = overloads.iter().find(|it| it.signature == position);
            let overload = overload.unwrap_or_else(|| panic!("{} is empty", signature.label));
            let count = overload.parameters.len() + usize::from(overload.is_variadic);
            assert_eq!(count, signature.parameters.len(), "{}", signature.label);
        }
        let distinct: BTreeSet<_> =
            overloads.iter().map(|it| format!("{:?}", it.parameters)).collect();
        assert_eq!(distinct.len(), overloads.len(), "{}", function.name());
    }
}

#[test]
fn needs_follow_from_the_types() {
    let fract = reference::function("fract").unwrap();
    let overload = fract.overloads().iter().find(|it| {
        it.result.base == Base::Vector(Scalar::Double, 4)
            && it.parameters[1].pointer.unwrap().space == AddressSpace::Generic
    });
    assert_eq!(
        overload.unwrap().needs.to_string(),
        "OpenCL C 2.0 and cl_khr_fp64 and __opencl_c_generic_address_space"
    );
    assert_eq!(fract.needs().to_string(), "OpenCL C 1.0");
}

fn our_overloads(version: Version, features: Features) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    // The compiler itself knows the special ones.
    for function in functions().iter().filter(|it| it.special().is_none()) {
        for overload in function.overloads().iter().filter(|it| it.needs.is_met(version, features))
        {
            let parameters: Vec<_> = overload.parameters.iter().map(|it| it.to_string()).collect();
            lines.insert(format!(
                "{}({}) {}",
                function.name(),
                parameters.join(", "),
                overload.result
            ));
        }
    }
    lines
}

fn name_of(overload: &str) -> &str {
    overload.split('(').next().unwrap()
}

struct Header {
    overloads: BTreeSet<String>,
    macros: BTreeMap<String, String>,
    features: Features,
}

impl Header {
    fn read(version: Version, extensions: &str) -> Header {
        let output = Command::new("clang-19")
            .args(["-x", "cl", "--target=spir64", "-cl-no-stdinc", "-include", "opencl-c.h"])
            .args(["-E", "-P", "-dD", "-", "-Xclang", &format!("-cl-ext={extensions}")])
            .arg(format!("-cl-std=CL{}.{}", version / 100, version / 10 % 10))
            .stdin(Stdio::null())
            .output()
            .expect("clang-19 must be installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let (mut macros, mut code) = (BTreeMap::new(), String::new());
        for line in String::from_utf8(output.stdout).unwrap().lines() {
            if let Some(definition) = line.strip_prefix("#define ") {
                let (head, replacement) = definition.split_once(' ').unwrap_or((definition, ""));
                macros.insert(name_of(head).to_owned(), replacement.trim().to_owned());
            } else if !line.trim_start().starts_with('#') {
                code.push_str(line);
                code.push(' ');
            }
        }
        let features = Features::available(version, |name| macros.contains_key(name));
        let has_generic = features.contains(Feature::GenericAddressSpace);
        let unqualified = if has_generic { "generic" } else { "private" };
        let overloads = code.split(';').filter_map(|it| declaration(it, unqualified)).collect();
        Header { overloads, macros, features }
    }
}

/// Rewrites a declaration into the form of `our_overloads`.
fn declaration(text: &str, unqualified: &str) -> Option<String> {
    // The header's generic float atomics are not guarded, and turn into useless private ones.
    let is_private_atomic = unqualified == "private" && text.contains("volatile atomic_");
    if !text.contains("overloadable") || is_private_atomic {
        return None;
    }
    let mut text = text.to_owned();
    while let Some(start) = text.find("__attribute__((") {
        let end = start + text[start..].find("))")? + 2;
        text.replace_range(start..end, " ");
    }
    let (head, parameters) = text.trim().strip_suffix(')')?.split_once('(')?;
    let (result, name) = head.trim().rsplit_once(' ')?;
    if ["intel_", "amd_", "arm_"].iter().any(|vendor| name.starts_with(vendor)) {
        return None;
    }
    let parameters = parameters.split(',').filter(|it| !matches!(it.trim(), "" | "void"));
    let parameters: Vec<_> = parameters.map(|it| spelling(it, unqualified)).collect();
    Some(format!("{name}({}) {}", parameters.join(", "), spelling(result, unqualified)))
}

fn spelling(text: &str, unqualified: &str) -> String {
    let text = text.replace("unsigned ", "u").replace("__", "");
    let words: Vec<_> = text.split([' ', '*', '[']).collect();
    let find = |wanted: &[&str]| words.iter().copied().find(|word| wanted.contains(word));
    let prefix = |wanted: &[&str]| find(wanted).map(|word| format!("{word} ")).unwrap_or_default();
    let base = words.iter().find(|word| Base::from_name(word).is_some()).expect(&text);
    if !text.contains(['*', '[']) {
        let access = prefix(&["read_only", "write_only", "read_write"]);
        let is_default = access.is_empty() && base.starts_with("image");
        return format!("{}{base}", if is_default { "read_only " } else { &access });
    }
    // An array parameter decays to a private pointer.
    let unqualified = if text.contains('[') { "private" } else { unqualified };
    let space = find(&["global", "local", "constant", "private", "generic"]).unwrap_or(unqualified);
    format!("{}{}{space} {base} *", prefix(&["const"]), prefix(&["volatile"]))
}
