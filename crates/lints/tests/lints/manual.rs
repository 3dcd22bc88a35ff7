//! docs/reference/lints.md is made of the rules' doc comments, and their examples are true.

use std::fs;
use std::process::Command;

use expect_test::expect_file;
use lints::Rule;
use sema::{FileId, Options, TypeKind};

use crate::fixture::{self, Fixture};

fn documentation(rule: Rule) -> String {
    let path =
        format!("{}/src/rules/{}.rs", env!("CARGO_MANIFEST_DIR"), rule.name().replace('-', "_"));
    let source = fs::read_to_string(path).unwrap();
    let lines = source.lines().map_while(|it| it.strip_prefix("//!"));
    lines.map(|it| format!("{}\n", it.strip_prefix(' ').unwrap_or(it))).collect()
}

fn example(rule: Rule, label: &str) -> Fixture {
    let text = documentation(rule);
    let code =
        text.split_once(&format!("{label}:\n\n```c\n")).unwrap().1.split_once("```").unwrap().0;
    Fixture { options: Options::default(), ..Fixture::new(code) }
}

#[test]
fn the_manual_is_fresh() {
    let section = |rule: Rule| {
        let level = format!("{:?}", rule.default_severity()).to_lowercase();
        format!("## {}\n\nDefault: `{level}`. {}\n", rule.name(), documentation(rule))
    };
    let page = include_str!("manual.md")
        .replace("\r\n", "\n")
        .replace("RULES\n\n", &Rule::ALL.map(section).concat());
    let notice = "<!-- Generated from crates/lints by `UPDATE_EXPECT=1 cargo test -p lints`. -->";
    expect_file!["../../../../docs/reference/lints.md"].assert_eq(&format!("{notice}\n\n{page}"));
}

#[test]
fn each_bad_example_breaks_only_its_rule_and_each_good_one_none() {
    for rule in Rule::ALL {
        for (label, expected) in [("Bad", vec![rule]), ("Good", vec![])] {
            let analysis = example(rule, label).analyze();
            assert_eq!(analysis.diagnostics(), []);
            let mut found: Vec<Rule> = fixture::lint(&analysis, FileId::MAIN)
                .iter()
                .map(|it| it.rule().unwrap())
                .collect();
            found.dedup();
            assert_eq!(found, expected, "{label} example of {}", rule.name());
        }
    }
}

/// What Oclgrind says of two groups of 64, with buffers of ones and every number 100.
fn simulate(example: &Fixture) -> String {
    let analysis = example.analyze();
    let model = analysis.model();
    let kernel = model.functions().next_back().unwrap();
    let arguments = kernel.parameters.iter().map(|&it| match model.kind(model[it].ty) {
        TypeKind::Pointer(_) => "<size=512 fill=1>\n",
        _ => "<size=4> 100\n",
    });
    let folder = tempfile::tempdir().unwrap();
    let launch = format!(
        "example.cl\n{}\n128 1 1\n64 1 1\n{}",
        model.name(kernel.symbol),
        arguments.collect::<String>()
    );
    fs::write(folder.path().join("example.cl"), &example.marked).unwrap();
    fs::write(folder.path().join("example.sim"), launch).unwrap();
    let output = Command::new("oclgrind-kernel")
        .args(["--data-races", "--uniform-writes", "example.sim"])
        .current_dir(folder.path())
        .output()
        .expect("oclgrind-kernel did not start; install the package oclgrind");
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{said}");
    said
}

#[test]
fn oclgrind_agrees_on_the_barrier_and_race_examples() {
    for (rule, complaint) in [
        (Rule::DivergentBarrier, "Work-group divergence detected (barrier)"),
        (Rule::MissingBarrier, "data race at local memory"),
        (Rule::RacyUpdate, "data race at global memory"),
    ] {
        let said = simulate(&example(rule, "Bad"));
        assert!(said.contains(complaint), "{}: {said}", rule.name());
        assert_eq!(simulate(&example(rule, "Good")), "", "{}", rule.name());
    }
}
