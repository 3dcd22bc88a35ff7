//! Checks the host reference against the installed Khronos headers.

use std::io::Write;
use std::process::{Command, Stdio};

use reference::{Kind, host};

#[test]
fn every_function_has_the_headers_signature_and_version() {
    let source = without_comments(&cl_h());
    let declarations: Vec<_> = source.split("extern CL_API_ENTRY").skip(1).collect();
    assert_eq!(declarations.len(), 114);
    for declaration in declarations {
        let (declaration, suffix) = declaration.split_once("CL_API_SUFFIX__VERSION_").unwrap();
        let name = declaration.split('(').next().unwrap().split_whitespace().last().unwrap();
        let words = declaration.split_whitespace().filter(|it| !it.starts_with("CL_API_"));
        let ours = host::signature(name).unwrap_or_else(|| panic!("{name} is missing"));
        assert_eq!(ours.replace(' ', ""), words.collect::<String>());

        let hover = host::markdown(name).unwrap();
        let is_deprecated = suffix[3..].starts_with("_DEPRECATED");
        assert_eq!(hover.contains("**Deprecated**"), is_deprecated, "{name}");
        // The suffix of a deprecated function is the last version in which it was current.
        let version = suffix[..3].replace('_', ".");
        assert!(is_deprecated || hover.contains(&format!("Since OpenCL {version}.")), "{name}");
    }
}

#[test]
fn every_error_and_every_device_and_platform_query_is_described() {
    let source = cl_h();
    for (heading, at_least) in
        [("Error Codes", 60), ("cl_platform_info", 8), ("cl_device_info", 100)]
    {
        let (_, section) = source.split_once(&format!("/* {heading} */")).unwrap();
        let section = section.split("\n\n/* cl_").next().unwrap();
        let defines = section.lines().filter_map(|line| line.strip_prefix("#define "));
        let names: Vec<_> = defines.filter_map(|it| it.split(' ').next()).collect();
        assert!(names.len() >= at_least, "{heading}: {names:?}");
        for name in names {
            assert!(host::description(name).is_some(), "{name} is missing");
        }
    }
}

#[test]
fn every_name_exists_and_every_error_has_its_number() {
    // These headers need Windows to compile.
    let is_direct_x = |name: &str| name.contains("_D3D1") || name.contains("_DX9_");
    let mut source = "#include <CL/opencl.h>\n#include <CL/cl_egl.h>\n".to_owned();
    for entry in reference::entries().iter().filter(|it| it.is_host && !is_direct_x(&it.name)) {
        let name = &entry.name;
        // The headers are older than OpenCL 3.1.
        if host::markdown(name).is_some_and(|it| it.contains("Since OpenCL 3.1")) {
            continue;
        }
        source += &match (entry.kind, host::error_code(name)) {
            (_, Some(code)) => format!("_Static_assert({name} == {code}, \"\");\n"),
            (Kind::Function, _) => continue,
            _ => format!("_Static_assert(sizeof({name}), \"\");\n"),
        };
    }
    cc(&["-fsyntax-only"], &source);
}

fn cl_h() -> String {
    let dependencies = cc(&["-M"], "#include <CL/cl.h>\n");
    let path = dependencies.split_whitespace().find(|it| it.ends_with("/cl.h")).unwrap();
    std::fs::read_to_string(path).unwrap()
}

fn without_comments(source: &str) -> String {
    source.split("/*").map(|part| part.split_once("*/").map_or(part, |it| it.1)).collect()
}

fn cc(arguments: &[&str], source: &str) -> String {
    let mut child = Command::new("cc")
        .args(arguments)
        .args(["-DCL_TARGET_OPENCL_VERSION=300", "-xc", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("a C compiler must be installed");
    child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "the compiler's messages are above");
    String::from_utf8(output.stdout).unwrap()
}
