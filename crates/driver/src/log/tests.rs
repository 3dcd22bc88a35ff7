use std::{fmt::Write, fs, path::Path, sync::Arc};

use expect_test::{Expect, expect, expect_file};
use project::{BuildOptions, FileRange, Files, SourceFile};

use crate::{ComputedIncludes, FlatSource, Verdict, flatten};

/// The source as a driver saw it when the log was recorded: nothing inlined, nothing removed.
fn unflattened(text: &str, headers: &[(&str, &str)]) -> FlatSource {
    let mut files = Files::default();
    for (name, text) in headers {
        files.set_buffer(Arc::new(SourceFile::new(Path::new("/project").join(name), text)));
    }
    // A computed include is left to the driver, which makes the folder's files the user's.
    let text = text.replace("#include \"bad.h\"", "#include BAD_H").replace("#line", "//ine");
    let kernel = Arc::new(SourceFile::new("/project/k.cl".into(), &text));
    flatten(
        base::Trust::Trusted.permit().unwrap(),
        &kernel,
        &BuildOptions::default(),
        &ComputedIncludes::default(),
        &files.reader(),
    )
}

fn render(verdict: &Verdict) -> String {
    let at = |it: &FileRange| format!("{}:{} `{}`", it.file.name(), it.start().line + 1, it.text());
    let mut out = String::new();
    for problem in &verdict.problems {
        let place = if problem.span == FileRange::top(&problem.span.file) {
            "top".into()
        } else {
            at(&problem.span)
        };
        writeln!(out, "{:?} {place}: {}", problem.severity, problem.message).unwrap();
        for note in &problem.notes {
            writeln!(out, "  note {}: {}", at(&note.span), note.message).unwrap();
        }
    }
    out
}

#[test]
fn recorded_logs() {
    for driver in ["pocl-3.1", "pocl-7.1", "intel-cpu-2026", "nvidia-580"] {
        let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("test-data");
        let recording = fs::read(data.join(format!("{driver}.json"))).unwrap();
        let recording: serde_json::Value = serde_json::from_slice(&recording).unwrap();
        let headers = recording["headers"].as_object().unwrap().iter();
        let headers: Vec<_> =
            headers.map(|(name, text)| (&**name, text.as_str().unwrap())).collect();
        let mut out = String::new();
        for case in recording["cases"].as_array().unwrap() {
            let text = |key: &str| case[key].as_str().unwrap();
            // Where a driver honoured `#line 1`, it counted from the line after it.
            let skip = usize::from(text("log").contains("my kernel.cl"));
            let source: String = text("source").split_inclusive('\n').skip(skip).collect();
            let status = case["status"].as_i64().unwrap() as i32;
            let verdict = Verdict::from_log(&unflattened(&source, &headers), status, text("log"));
            write!(out, "## {}\n{}", text("case"), render(&verdict)).unwrap();
        }
        expect_file![data.join(format!("{driver}.txt"))].assert_eq(&out);
    }
}

const KERNEL: &str =
    "// ext\nint ext(int);\nkernel void k(global int *o) {\n    o[0] = nope + ext(1);\n}\n";

#[track_caller]
fn check(log: &str, expected: Expect) {
    expected.assert_eq(&render(&Verdict::from_log(&unflattened(KERNEL, &[]), -11, log)));
}

#[test]
fn every_name_for_the_main_file() {
    for name in [
        "/tmp/comgr-4a1b2c/input/CompileSource",
        r"C:\Users\A B\AppData\Local\Temp\comgr-4a1b2c\input\CompileSource",
        "<program source>",
        "program_source",
        "1",
        "<source>",
        "BC-src-code",
        "input.cl",
        "",
    ] {
        let log = format!(
            "{name}:4:12: error: no such name\n    o[0] = nope;\n           ^\n1 error generated.\nError: Failed to compile opencl source (from CL or HIP source to LLVM IR).\n"
        );
        check(&log, expect!["Error k.cl:4 `nope`: no such name\n"]);
    }
}

#[test]
fn legacy_amd_wraps_its_text_and_has_no_column() {
    check(
        "\"C:\\Temp\\OCL1234T5.cl\", line 4: error: identifier\n          \"nope\" is undefined\n      o[0] = nope;\n             ^\n\n\"/tmp/OCL1.cl\", line 2: warning: unused\n  int ext(int);\n          ^\n\n1 error detected in the compilation of \"OCL1234T5.cl\".\nFrontend phase failed compilation.\n",
        expect![[r#"
            Error k.cl:4 `o[0] = nope + ext(1);`: identifier "nope" is undefined
            Warning k.cl:2 `int ext(int);`: unused
        "#]],
    );
}

#[test]
fn vivante() {
    check(
        "(4:12) : error : undefined identifier: 'nope'\n(4:0) : error : syntax error\n",
        expect![[r#"
            Error k.cl:4 `nope`: undefined identifier: 'nope'
            Error k.cl:4 `o[0] = nope + ext(1);`: syntax error
        "#]],
    );
}

#[test]
fn a_back_end_error_is_placed_by_the_name_it_mentions() {
    check(
        "error: too much private memory\nin kernel: 'k'\nerror: backend compiler failed build.\n",
        expect!["Error k.cl:3 `k`: too much private memory\n"],
    );
    check(
        "error: undefined reference to `ext'\nin function: 'ext' called by kernel: 'k'\n",
        expect!["Error k.cl:2 `ext`: undefined reference to `ext'\n"],
    );
    check(
        "lld: error: undefined hidden symbol: ext\n",
        expect!["Error k.cl:2 `ext`: undefined hidden symbol: ext\n"],
    );
    check(
        "Cannot find symbol _Z3exti in kernel library\n",
        expect!["Error k.cl:2 `ext`: Cannot find symbol _Z3exti in kernel library\n"],
    );
}

#[test]
fn a_line_of_the_ptx_is_not_a_line_of_the_kernel() {
    check(
        "ptxas application ptx input, line 4; error   : Unknown modifier '.x'\nptxas fatal   : Ptx assembly aborted due to errors\n",
        expect!["Error top: Unknown modifier '.x'\n"],
    );
}

#[test]
fn a_failed_build_is_never_silent() {
    check(
        "",
        expect![[r#"
        Error top: The build failed with CL_BUILD_PROGRAM_FAILURE.
        The driver's log is empty. Another device may say more.
    "#]],
    );
    check(
        "Gremlins.\n",
        expect![[r#"
        Error top: The build failed with CL_BUILD_PROGRAM_FAILURE.
        Gremlins.
    "#]],
    );
}

#[test]
fn the_drivers_headers_and_quoted_source_stay_out() {
    check(
        "cl_kernel.h:9:1: warning: theirs\ncl_kernel.h:9:2: note: theirs too\n<kernel>:4:12: error: ours\nerror: goto error; // a:1:1: error: x\n^\n",
        expect!["Error k.cl:4 `nope`: ours\n"],
    );
    check(
        "/usr/include/opencl-c.h:9:1: error: broken\n<kernel>:2:5: note: by this\n",
        expect![[r#"
            Error k.cl:2 `ext`: broken
              note k.cl:2 `ext`: by this
        "#]],
    );
}

#[test]
fn the_log_names_the_users_places() {
    let verdict =
        Verdict::from_log(&unflattened(KERNEL, &[]), -11, "error: /t/x.cl:4:12: no\nDone\n");
    assert_eq!(verdict.log, "error: /project/k.cl:4:12: no\nDone\n");
}

proptest::proptest! {
    #[test]
    fn any_failed_log_gives_an_error(
        log in "(error: |note: |warning: |<Spelling=|in kernel: |\", line |symbol |_Z|99999999999|[0-9]:|: |          |[\"é>()^'\r\n]){0,30}",
    ) {
        let verdict = Verdict::from_log(&unflattened(KERNEL, &[]), -11, &log);
        proptest::prop_assert!(verdict.problems.iter().any(|it| it.severity == project::Severity::Error));
    }
}
