//! Seeded random damage to real kernels. `PROPERTY_ROUNDS` multiplies the number of cases.

use std::path::Path;

use corpus::{Kernel, Set, front_end, mistakes};
use fastrand::Rng;
use fuzz::analysis::{Reuse, assert_edit_is_exact, assert_same, exercise, lint};
use lints::Linter;
use sema::{Analysis, Analyzer, FileId, Language, MemoryLoader, Request};

fn cases(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("PROPERTY_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

/// darktable's files in memory, where a test may change them.
fn darktable() -> (Vec<Kernel>, MemoryLoader) {
    let (corpus, mut loader) = (corpus::fetch(Set::Darktable).unwrap(), MemoryLoader::default());
    for path in corpus.folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        loader.insert(&path, front_end::read(&path).unwrap());
    }
    (
        corpus
            .kernels
            .into_iter()
            .filter(|kernel| kernel.path.metadata().unwrap().len() < 25_000)
            .collect(),
        loader,
    )
}

const SCRAPS: &[&str] = &[
    "\n#if 0\n",
    "\n#else\n",
    "\n#endif\n",
    "\n#elif",
    "\n#include \"common.h\"\n",
    "\n#include __FILE__\n",
    "\n#define ",
    "\n#define float(a, ...) #a ## __VA_OPT__(,) float(\n",
    "\n#undef ",
    "\n#line 7\n",
    "\n#pragma pack(1)\n",
    "/*",
    "*/",
    "//",
    "\\\n",
    "\\",
    "\r",
    "\0",
    "é",
    "\u{feff}",
    "😀",
    "\"",
    "'",
    "##",
    "...",
    "^",
    "%:",
    "_Pragma(",
    "__LINE__",
    "defined ",
    "typedef ",
    "struct ",
    "enum ",
    "union {",
    "sizeof ",
    "__attribute__((",
    "__typeof__(",
    "_Generic(",
    "__asm__(",
    "[[",
    "({",
    "= {.",
    "= {[",
    "case ",
    "__builtin_offsetof(",
    "template <class T> ",
    "namespace n {",
    "::",
    "0x",
    "1e",
    "pipe ",
];

fn damage(text: &str, rng: &mut Rng) -> String {
    let [a, b] = [(); 2].map(|()| text.floor_char_boundary(rng.usize(..=text.len())));
    let near = text.floor_char_boundary(a + rng.usize(..200));
    match rng.u8(..8) {
        0 => text[..a].to_owned(),
        1 => [&text[..a], &text[near..]].concat(),
        2 => [&text[..b], &text[a..near], &text[b..]].concat(),
        3..=5 => [&text[..a], rng.choice(SCRAPS).unwrap(), &text[a..]].concat(),
        _ => mistakes::make(text, rng).map_or(text.to_owned(), |mistake| mistake.apply(text)),
    }
}

#[test]
fn damaged_kernels_cause_no_panic() {
    let (mut kernels, loader) = darktable();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../crates/sema/tests/cases");
    let mut own: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    own.sort();
    kernels.extend(
        own.iter()
            .cycle()
            .take(kernels.len())
            .map(|path| Kernel { path: path.clone(), options: Vec::new() }),
    );
    for seed in cases(400) {
        let rng = &mut Rng::with_seed(seed);
        let kernel = rng.choice(&kernels).unwrap();
        let text = (0..rng.u8(1..12))
            .fold(front_end::read(&kernel.path).unwrap(), |text, _| damage(&text, rng));
        let mut options = kernel.front_end_options();
        options.language =
            rng.choice([Language::C(110), Language::C(120), Language::C(200), Language::Cpp(200)]);
        let offsets = [(); 10].map(|()| rng.u32(..=text.len() as u32));
        let request =
            Request { path: &kernel.path, text: text.into(), options: &options, loader: &loader };
        let run = std::panic::AssertUnwindSafe(|| {
            exercise(&Analyzer::default().analyze(&request), &loader, &offsets)
        });
        assert!(std::panic::catch_unwind(run).is_ok(), "seed {seed}");
    }
}

#[test]
fn a_cached_analysis_equals_a_fresh_one() {
    let (kernels, pristine) = darktable();
    for seed in cases(25) {
        let rng = &mut Rng::with_seed(seed);
        let (kernel, mut loader, analyzer) =
            (rng.choice(&kernels).unwrap(), pristine.clone(), Analyzer::default());
        let (mut text, mut options) =
            (front_end::read(&kernel.path).unwrap(), kernel.front_end_options());
        let header = kernel.path.with_file_name("common.h");
        for step in 0..8 {
            let head = text.floor_char_boundary(text.find("#include").unwrap_or(0) + 60);
            match rng.u8(..10) {
                0 => loader.remove(&header),
                1 | 2 => loader.insert(&header, damage(&front_end::read(&header).unwrap(), rng)),
                3 => options.defines.push(sema::Define::from_option(
                    rng.choice(["x=y", "NORM_MIN", "float4=int"]).unwrap(),
                )),
                4 | 5 => text = damage(&text[..head], rng) + &text[head..],
                _ => text = damage(&text, rng),
            }
            let request = Request {
                path: &kernel.path,
                text: text.as_str().into(),
                options: &options,
                loader: &loader,
            };
            assert_same(
                &analyzer.analyze(&request),
                &sema::analyze(&request),
                &format!("seed {seed}, step {step}"),
            );
        }
    }
}

#[test]
fn bodies_that_wait_equal_those_checked_at_once() {
    let (corpus, loader) = (corpus::fetch(Set::Hashcat).unwrap(), front_end::DiskLoader::default());
    let kernel = corpus.kernel("m01400_a0-pure.cl").unwrap();
    let (text, options, analyzer) =
        (front_end::read(&kernel.path).unwrap(), kernel.front_end_options(), Analyzer::default());
    analyzer.analyze(&loader.request(kernel, &*text, &options));
    let request =
        loader.request(kernel, text.replace("gid >= GID_CNT", "gdi >= GID_CNT"), &options);
    assert_same(&analyzer.analyze(&request), &sema::analyze(&request), "hashcat");
}

const STATEMENTS: &[&str] = &[
    "",
    "\n\n",
    "missing = 1;",
    "missing(0.5);",
    "half h = 1;",
    "atomic_int a;",
    "int local = 1;",
    "int unused;",
    "late(1);",
    "if (get_local_id(0)) return;",
    "barrier(CLK_LOCAL_MEM_FENCE);",
    "early(1);",
    "spare();",
    "struct Late *p; p->x;",
    "Late x;",
    "LATE;",
    "EARLY;",
    "void late(int);",
    "// opencl-ignore-file\n",
    "// opencl-ignore\n",
    "\n#if 0\nspare\n#endif\n",
    "\n#pragma unroll\n",
    "\n#undef EARLY\n",
    "return 0.1;",
    "f(",
    "(",
    ")",
    "{",
    "}",
    "x.",
    "__COUNTER__;",
];

/// Declarations around a kernel's own, whose meaning changes from its top to its bottom.
fn surrounded(text: &str) -> String {
    format!(
        "#define EARLY 1\nvoid late(int);\nstruct Late;\nstatic void spare(void) {{ }}\nint early(int x) {{\nreturn x;\n}}\n{text}\n\
         #undef EARLY\n#define LATE 1\ntypedef struct Late {{ int x; }} Late;\nvoid late(int x) {{\nbarrier(1);\n}}\n\
         kernel void last(local int *t) {{\nif (early(1)) late(2);\nt[0] = 0;\n}}\n"
    )
}

#[test]
fn an_edit_of_one_body_gives_what_a_fresh_start_does() {
    let (kernels, loader) = darktable();
    let mut reuses = Vec::new();
    for seed in cases(120) {
        let rng = &mut Rng::with_seed(seed);
        let kernel = rng.choice(&kernels).unwrap();
        let (text, options) = (front_end::read(&kernel.path).unwrap(), kernel.front_end_options());
        let insert =
            |text: &str, at: usize, piece: &str| [&text[..at], piece, &text[at..]].concat();
        let after_statement = |text: &str, rng: &mut Rng| {
            rng.choice(text.match_indices(";\n").collect::<Vec<_>>()).unwrap().0 + 2
        };
        // A short text has most edits land in the functions that depend on each other.
        let mut text = surrounded(if rng.bool() {
            &text
        } else {
            "kernel void k(global int *o) {\n*o = 1;\n}"
        });
        for _ in 0..rng.u8(..4) {
            text = insert(&text, after_statement(&text, rng), rng.choice(STATEMENTS).unwrap());
        }
        let request = Request {
            path: &kernel.path,
            text: text.as_str().into(),
            options: &options,
            loader: &loader,
        };
        let (earlier, mut linter) = (Analyzer::default().analyze(&request), Linter::default());
        lint(&mut linter, &earlier);
        for step in 0..10 {
            let at = after_statement(&text, rng);
            let edited = match rng.u8(..6) {
                0 => damage(&text, rng),
                1 => [&text[..text[..at - 1].rfind('\n').unwrap_or(0)], &text[at - 1..]].concat(),
                _ => insert(&text, at, rng.choice(STATEMENTS).unwrap()),
            };
            let request = Request { text: edited.into(), ..request.clone() };
            reuses.push(assert_edit_is_exact(
                &earlier,
                &mut linter,
                &request,
                &format!("seed {seed}, step {step}"),
            ));
        }
    }
    for reuse in [Reuse::Nothing, Reuse::Analysis, Reuse::AnalysisAndLints] {
        let count = reuses.iter().filter(|it| **it == reuse).count();
        assert!(
            count > reuses.len() / 50,
            "only {count} of {} edits reused {reuse:?}",
            reuses.len()
        );
    }
}

#[test]
fn completion_in_an_edited_body_is_that_of_the_whole_file() {
    let (kernels, loader) = darktable();
    let mut compared = 0;
    for seed in cases(150) {
        let rng = &mut Rng::with_seed(seed);
        let kernel = rng.choice(&kernels).unwrap();
        let (text, options) = (front_end::read(&kernel.path).unwrap(), kernel.front_end_options());
        let offset =
            rng.choice(text.match_indices([';', '.', '}']).collect::<Vec<_>>()).unwrap().0 + 1;
        let earlier = [&text[..offset], " ", &text[offset..]].concat().into();
        let request =
            Request { path: &kernel.path, text: text.into(), options: &options, loader: &loader };
        let completions = |analysis: Analysis| {
            let document = ide::Document { analysis, file: FileId::MAIN };
            (
                ide::completion::completions(&document, offset, 300, &|_, _| vec![]),
                document.is_inactive(offset),
            )
        };
        if let Some(edit) = Analyzer::default()
            .analyze(&Request { text: earlier, ..request.clone() })
            .edit_body(&request.text)
        {
            assert_eq!(
                completions(edit.partial),
                completions(sema::analyze(&request)),
                "seed {seed}"
            );
            compared += 1;
        }
    }
    assert!(compared > 75, "only {compared} edits were analysed alone");
}

#[test]
fn kernels_that_share_their_includes_equal_those_analysed_alone() {
    let (corpus, loader) = (corpus::fetch(Set::Hashcat).unwrap(), front_end::DiskLoader::default());
    let (analyzer, options) =
        (Analyzer::default(), corpus.kernel("m01400_a0-pure.cl").unwrap().front_end_options());
    let analyses = ["m01400_a0-pure.cl", "m01410_a0-pure.cl", "m00000_a1-pure.cl"].map(|name| {
        let kernel = corpus.kernel(name).unwrap();
        let request = loader.request(kernel, front_end::read(&kernel.path).unwrap(), &options);
        let shared = analyzer.analyze(&request);
        assert_same(&shared, &sema::analyze(&request), name);
        assert_eq!(*shared.source().file(FileId::MAIN).path, *kernel.path);
        shared
    });
    assert_eq!(analyses[0].prefix_id(), analyses[1].prefix_id());
}
