//! Levels, silencing, headers, broken code and extreme code.

use base::Severity;
use lints::{Linter, Rule, Settings};
use sema::FileId;

use crate::fixture::{self, Fixture, check};

fn rules(files: &str) -> Vec<Rule> {
    let rules = Fixture::new(files).lints_in("/main.cl").into_iter().map(|it| it.rule().unwrap());
    rules.filter(|it| *it != Rule::Unused).collect()
}

#[test]
fn levels() {
    let analysis = Fixture::new("kernel void k(global float *p, int n) { *p *= 0.1; }").analyze();
    let levels = |levels: Vec<_>| {
        let lints = Linter::default().lint(
            &analysis,
            FileId::MAIN,
            &Settings { severities: &levels, device: None },
        );
        lints.iter().map(|it| it.severity).collect::<Vec<_>>()
    };
    assert_eq!(levels(vec![]), [Severity::Hint, Severity::Warning]);
    assert_eq!(
        levels(vec![(Rule::Unused, None), (Rule::DoublePromotion, Some(Severity::Error))]),
        [Severity::Error]
    );
}

#[test]
fn comments_silence() {
    check(
        Rule::DoublePromotion,
        r#"
data[0] *= 0.1; // opencl-ignore: double-promotion
data[0] *= «0.1»;

// opencl-ignore: unused, double-promotion -- the reference does so too
// opencl-ignore: racy-update
data[0] *= 0.1;
data[0] *= «0.1»;

data[0] *= 0.1; /* opencl-ignore */

data[0] *= «0.1»; // opencl-ignore: unused

data[0] *= «0.1»; // opencl-ignore: dubble-promotion

data[0] *= «0.1»; printf("// opencl-ignore");

data[0] *= 0.1; // opencl-ignore: unused
// opencl-ignore-file: double-promotion
data[0] *= 0.1;"#,
    );
}

#[test]
fn the_offered_comment_silences_its_line_alone() {
    for (before, after) in [("\n    ", "\n"), ("\r\n\t", "\r\n"), (" \\\n", "\n"), ("/*\n*/", "\n")]
    {
        let mut text =
            format!("kernel void k(global float *p) {{{before}p[0] *= 0.1;{after}p[1] *= 0.2; }}");
        let (offset, comment) =
            lints::silencer(&text, text.find("0.1").unwrap(), Rule::DoublePromotion);
        text.insert_str(offset, &comment);
        check(Rule::DoublePromotion, &text.replace("0.2", "«0.2»"));
    }
}

#[test]
fn a_header_is_linted_only_when_asked_about() {
    let fixture = Fixture::new(
        "//- /a.h\nfloat dim(float x) { return x * 0.1; }\n//- /main.cl\n#include \"a.h\"\nkernel void k(void) {}",
    );
    assert_eq!((fixture.lints_in("/a.h").len(), fixture.lints_in("/main.cl").len()), (1, 0));
}

#[test]
fn an_error_elsewhere_hides_nothing_certain() {
    assert_eq!(rules("vendor_call();\nif (lid) SYNC;"), [Rule::DivergentBarrier]);
    assert_eq!(rules("shared[lid] = 1;\nMY_BARRIER();\ndata[gid] = shared[0];"), []);
    assert_eq!(rules("int x;\nSET(x);\nints[gid] = x;"), []);
    assert_eq!(rules("data[MY_ID + 1] += 1;\nif (LEADER) data[0] += 1;"), []);
}

const CLEAN: &str =
    "kernel void sum(global const float *data, global float *sums, local float *part, int n) {
    int id = get_local_id(0);
    float own;
    if (get_global_id(0) < n) { own = data[get_global_id(0)] * 0.5f; } else { own = 0.0f; }
    part[id] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (id < stride) { part[id] += part[id + stride]; }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0) { printf(\"%f\", part[0]); sums[get_group_id(0)] += part[0]; }
}";

#[test]
fn a_kernel_or_a_line_that_is_half_typed_has_no_lints() {
    for end in 12..=CLEAN.len() {
        assert_eq!(Fixture::new(&CLEAN[..end]).lints_in("/main.cl"), [], "{}", &CLEAN[..end]);
        let text =
            format!("{}{}", &CLEAN[..end], &CLEAN[end + CLEAN[end..].find('\n').unwrap_or(0)..]);
        let analysis = Fixture::new(&text).analyze();
        if !analysis.diagnostics().is_empty() {
            assert_eq!(fixture::lint(&analysis, FileId::MAIN), [], "{text}");
        }
    }
}

#[test]
fn no_deleted_word_makes_a_rule_panic() {
    let words: Vec<&str> = CLEAN.split_inclusive([' ', '(', ')', '[', ']', ';']).collect();
    for skipped in 1..words.len() {
        let text = [&words[..skipped], &words[skipped + 1..]].concat().concat();
        assert!(
            Fixture::new(&text)
                .lints_in("/main.cl")
                .iter()
                .all(|it| it.span.end as usize <= text.len())
        );
    }
}

#[test]
fn deep_and_recursive_code_ends() {
    let nested = |open: &str, close: &str, count| {
        format!("{}SYNC;{}", open.repeat(count), close.repeat(count))
    };
    let chain: String =
        (0..500).map(|it| format!("void f{}(void) {{ f{it}(); f{it}(); }}\n", it + 1)).collect();
    let cases = [
        format!("shared[lid{}] = 0;", " + n".repeat(4000)),
        format!("data[gid] = data[1]{};", " * 2.0f".repeat(4000)),
        format!("if (lid{}) data[gid] = 0;", " && n".repeat(4000)),
        format!("{} {{}}", "if (n == 1) n = lid; else ".repeat(4000)),
        format!("{}shared[n] = shared[lid];", "n = n * n + lid; if (n) n++;".repeat(2000)),
        nested("for (int i = 0; i < n; i++) { shared[lid] += i;", "}", 60),
        "shared[lid * 0x7fffffffffffffffL * 2] = shared[lid * (-0x7fffffffffffffffL - 1) / -1 >> 70];".to_owned(),
    ];
    let first = "if (lid) SYNC;\n";
    let calls = [
        format!("void f0(void) {{ SYNC; }}\n{chain}kernel void k(void) {{ if (get_local_id(0)) SYNC; f500(); }}"),
        "void b(int); void a(int x) { b(x); SYNC; } void b(int x) { a(x); } kernel void k(void) { if (get_local_id(0)) a(1); }".to_owned(),
    ];
    for case in cases.map(|it| format!("{first}{it}")).into_iter().chain(calls) {
        let large_stack = std::thread::Builder::new().stack_size(syntax::limits::STACK_SIZE);
        let found = large_stack.spawn(move || rules(&case)).unwrap().join().unwrap();
        assert!(found.contains(&Rule::DivergentBarrier));
    }
}

/// The rules that fire after each of the edits, which replace the `@` of the text. They must be those of a fresh start.
#[track_caller]
fn rules_while_typing(text: &str, edits: &[&str]) -> Vec<Vec<Rule>> {
    let (mut whole, mut linter, settings) =
        (None::<sema::Analysis>, Linter::default(), Settings::default());
    let rules = edits.iter().map(|edit| {
        let fixture = Fixture::new(&text.replace('@', edit));
        let edit = whole.as_ref().and_then(|whole| whole.edit_body(&fixture.request().text));
        let lints = edit.and_then(|edit| linter.lint_edit(&edit, &settings));
        let lints = lints.unwrap_or_else(|| {
            linter.lint(whole.insert(fixture.analyze()), FileId::MAIN, &settings)
        });
        assert_eq!(lints, Linter::default().lint(&fixture.analyze(), FileId::MAIN, &settings));
        lints.into_iter().map(|it| it.rule().unwrap()).collect()
    });
    rules.collect()
}

#[test]
fn an_edit_keeps_the_lints_above_it_true() {
    let is_called_below = "static float f(float x) {\nreturn x * 0.1;\n}\nkernel void k() {\n@\n}";
    let [both, one] = [vec![Rule::Unused, Rule::DoublePromotion], vec![Rule::DoublePromotion]];
    assert_eq!(
        rules_while_typing(is_called_below, &["", ";", "f(1);", ""]),
        [both.clone(), both.clone(), one, both]
    );
}
