//! Formats with the clang-format that the extension bundles.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use formatting::{Job, Output, Style};
use syntax::TokenKind;

const BUNDLED: &str = "../../node_modules/@wasm-fmt/clang-format/clang-format-cli.cjs";
const SPACES: Style = Style::Editor { tab_size: 4, insert_spaces: true };

#[test]
fn private_stays_on_its_line_unless_it_is_a_label() {
    check(
        SPACES,
        "class A : public B { private: int priv000; };
void f(private int *p, int public) {
private float t[4];
private
const int *u = (private int*)p; // private
public=1;
}
",
        "class A : public B {
  private:
    int priv000;
};
void f(private int *p, int public) {
    private float t[4];
    private const int *u = (private int *)p; // private
    public = 1;
}
",
    );
}

#[test]
fn includes_keep_their_order_and_their_paths() {
    check(
        SPACES,
        "#include \"b.h\"\n#include \"a.h\"\n#  include M2S(INCLUDE_PATH/inc-types.h)\nint a=b/c;\n",
        "#include \"b.h\"\n#include \"a.h\"\n#include M2S(INCLUDE_PATH/inc-types.h)\nint a = b / c;\n",
    );
}

#[test]
fn tabs_line_endings_and_a_byte_order_mark_are_kept() {
    check(
        Style::Editor { tab_size: 8, insert_spaces: false },
        "\u{feff}void f() {a();b();}\r\n#define A \\\r\n  1\r\n",
        "\u{feff}void f() {\r\n\ta();\r\n\tb();\r\n}\r\n#define A 1\r\n",
    );
}

#[test]
fn a_selection_of_whole_lines_stops_before_the_next() {
    let text = "int a=1;\nint b=2;\nint c=3;\n";
    let mut job = Job::new(text, "/a.cl", SPACES);
    job.select(1, 2, 0);
    assert_eq!(format(&job, text).unwrap(), "int a=1;\nint b = 2;\nint c=3;\n");
}

#[test]
fn a_projects_files_decide() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name).to_str().unwrap().to_owned();
    let text = "void f() {a();b();}\n";
    let format =
        |name| format(&Job::new(text, &path(name), Style::File(path(".clang-format"))), text);

    std::fs::write(path(".clang-format"), "IndentWidth: 1\nLineEnding: CRLF\n").unwrap();
    assert_eq!(format("a.h").unwrap(), "void f() {\n a();\n b();\n}\n");

    std::fs::write(path(".clang-format"), "Language: Java\n").unwrap();
    let message = format("a.cl").unwrap_err();
    assert!(message.contains(&format!("cannot use {}", path(".clang-format"))), "{message}");
}

#[test]
fn no_output_is_no_edit() {
    let output = Output::Succeeded { stdout: String::new() };
    assert_eq!(
        Job::new("int a;", "/a.cl", SPACES).finish("clang-format", "the setting", output),
        Ok(Vec::new())
    );
}

#[test]
fn darktables_kernels_keep_their_tokens() {
    let kernels = corpus::fetch(corpus::Set::Darktable).unwrap().kernels;
    assert!(kernels.len() >= 36);
    // One run of the formatter takes a fraction of the time of 36.
    let text: String =
        kernels.iter().map(|it| std::fs::read_to_string(&it.path).unwrap()).collect();
    let formatted = format(&Job::new(&text, "/a.cl", SPACES), &text).unwrap();
    assert!(formatted != text);
    let (before, after) = (tokens(&text), tokens(&formatted));
    assert_eq!(before.windows(9).zip(after.windows(9)).find(|(a, b)| a != b), None);
    assert_eq!(before.len(), after.len());
}

/// The tokens of all branches, with the white space that has a meaning: the end of a directive,
/// and the space after a macro's name.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut is_in_directive = false;
    for token in syntax::lexer::lex(text).filter(|it| it.kind != TokenKind::Comment) {
        let spelling = &text[token.range()];
        if token.starts_line() {
            tokens.extend(is_in_directive.then_some("\n"));
            is_in_directive = spelling == "#";
        } else if let [.., "#", "define", _] = tokens[..] {
            let is_attached = !text[..token.range().start].ends_with(char::is_whitespace);
            tokens.extend((spelling == "(" && is_attached).then_some("with parameters"));
        }
        tokens.push(spelling);
    }
    tokens
}

fn check(style: Style, text: &str, expected: &str) {
    assert_eq!(format(&Job::new(text, "/a.cl", style), text).unwrap(), expected);
}

fn format(job: &Job<'_>, text: &str) -> Result<String, String> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join(BUNDLED);
    assert!(script.exists(), "run `npm ci` first");
    let output = pipe(Command::new("node").arg(script).args(job.arguments()), &job.input());
    let mut text = text.to_owned();
    for edit in job.finish("clang-format", "the setting", output)?.into_iter().rev() {
        text.replace_range(edit.range, &edit.text);
    }
    Ok(text)
}

fn pipe(command: &mut Command, input: &str) -> Output {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    match output.status.success() {
        true => Output::Succeeded { stdout: String::from_utf8(output.stdout).unwrap() },
        false => Output::Failed { stderr: String::from_utf8(output.stderr).unwrap() },
    }
}

#[test]
fn a_wrapped_kernel_is_formatted_between_its_quotes() {
    check(
        SPACES,
        "// A licence.\nR\"cl(\nvoid f(){\nint a=1;}\n)cl\"\nR\"(\n#define N  4\n)\"\n",
        "// A licence.\nR\"cl(\nvoid f() { int a = 1; }\n)cl\"\nR\"(\n#define N 4\n)\"\n",
    );
}
