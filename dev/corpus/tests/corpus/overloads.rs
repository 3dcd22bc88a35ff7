//! Calls every core and Khronos overload that clang's `opencl-c.h` declares, without that header.

use std::fmt::Write;

use corpus::Kernel;
use corpus::clang::Clang;
use corpus::front_end::{self, DiskLoader};
use sema::{Model, Type};
use syntax::tree::{ExprId, ExprKind};

fn check(version: &str, at_least: usize) {
    let (clang, loader) = (Clang::find().unwrap(), DiskLoader::default());
    let mut file = tempfile::NamedTempFile::new().unwrap();
    std::io::Write::write_all(&mut file, b"#include <opencl-c.h>\n").unwrap();
    let kernel =
        Kernel { path: file.path().to_owned(), options: vec![format!("-cl-std={version}")] };
    let options = kernel.options_like(&clang).unwrap();
    let header = clang
        .preprocess(&kernel.options, &kernel.path, |file| file.ends_with("/opencl-c.h"))
        .unwrap();
    let declared = sema::analyze(&loader.request(&kernel, &*header, &options));
    let declared = declared.model();
    assert_eq!(
        declared.functions().count(),
        header.matches(");").count(),
        "a declaration was not understood"
    );

    let (mut calls, mut expected) =
        ("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n".to_owned(), Vec::new());
    for (number, function) in declared.functions().enumerate() {
        let name = declared.name(function.symbol);
        if ["intel_", "amd_", "arm_"].iter().any(|vendor| name.starts_with(vendor)) {
            continue;
        }
        let signature = declared.signature(declared[function.symbol].ty).unwrap();
        let names: Vec<String> =
            (0..signature.parameters.len()).map(|index| format!("p{index}")).collect();
        let types = declared[signature.parameters].iter().map(|&ty| declared.type_text(ty));
        let parameters: Vec<String> =
            types.zip(&names).map(|(ty, name)| format!("{ty} {name}")).collect();
        writeln!(
            calls,
            "void f{number}({}) {{ {name}({}); }}",
            parameters.join(", "),
            names.join(", ")
        )
        .unwrap();
        expected.push(plain_text(declared, signature.result));
    }
    assert!(expected.len() >= at_least, "{} overloads", expected.len());
    println!("{version}: {} overloads", expected.len());

    let analysis = sema::analyze(&loader.request(&kernel, &*calls, &options));
    let (model, lines) = (analysis.model(), calls.lines().collect::<Vec<_>>());
    let errors: Vec<String> = front_end::errors(&analysis)
        .iter()
        .map(|it| format!("{} {it}", lines[it.line - 1]))
        .collect();
    assert!(errors.is_empty(), "{}", errors.join("\n"));
    let calls = model
        .tree()
        .exprs
        .iter_from(0)
        .filter(|(_, expr)| matches!(expr.kind, ExprKind::Call { .. }));
    let results: Vec<String> =
        calls.map(|(index, _)| plain_text(model, model.type_of(ExprId::new(index)))).collect();
    assert_eq!(results.len(), expected.len());
    for ((result, expected), line) in results.iter().zip(&expected).zip(&lines[1..]) {
        assert!(result == expected && result != "?", "{line} gives {result}, not {expected}");
    }
}

fn plain_text(model: &Model, ty: Type) -> String {
    model.type_text(model.aliased(ty).unwrap_or(ty).unqualified())
}

#[test]
fn every_overload_of_1_2_resolves() {
    check("CL1.2", 8000);
}

#[test]
fn every_overload_of_2_0_resolves() {
    check("CL2.0", 10_000);
}

#[test]
fn every_overload_of_3_0_resolves() {
    check("CL3.0", 10_000);
}
