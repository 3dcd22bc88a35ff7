//! Seeded random damage to real kernels. `PROPERTY_ROUNDS` multiplies the number of cases.

use std::path::Path;

use corpus::front_end;
use corpus::{Kernel, Set, mistakes};
use fastrand::Rng;
use fuzz::analysis::{assert_same, exercise, lint};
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
        let (kernel, mut loader, mut analyzer) =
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
fn typing_at_one_place_gives_what_a_fresh_start_does() {
    let (kernels, loader) = darktable();
    let mut resumed_count = 0;
    for seed in cases(40) {
        let rng = &mut Rng::with_seed(seed);
        let kernel = rng.choice(&kernels).unwrap();
        let (text, options) = (front_end::read(&kernel.path).unwrap(), kernel.front_end_options());
        let (before, after) = text.split_at(text.floor_char_boundary(rng.usize(..text.len())));
        let (mut analyzer, mut linter) = (Analyzer::default(), Linter::default());
        for step in 0..5 {
            let text = [before, rng.choice(SCRAPS).unwrap(), after].concat().into();
            let request = Request { path: &kernel.path, text, options: &options, loader: &loader };
            let (resumed, fresh) = (analyzer.analyze(&request), sema::analyze(&request));
            let case = format!("seed {seed}, step {step}");
            assert_same(&resumed, &fresh, &case);
            assert_eq!(lint(&mut linter, &resumed), lint(&mut Linter::default(), &fresh), "{case}");
            resumed_count += usize::from(resumed.settled().is_some());
        }
    }
    assert!(resumed_count > 40, "only {resumed_count} analyses took over earlier functions");
}

#[test]
fn an_analysis_around_a_place_knows_the_same_there() {
    let (kernels, loader) = darktable();
    for seed in cases(150) {
        let rng = &mut Rng::with_seed(seed);
        let kernel = rng.choice(&kernels).unwrap();
        let (text, options) = (front_end::read(&kernel.path).unwrap(), kernel.front_end_options());
        let offset = rng.choice(text.match_indices([';', '.', '}']).collect::<Vec<_>>()).unwrap().0
            as u32
            + 1;
        let request =
            Request { path: &kernel.path, text: text.into(), options: &options, loader: &loader };
        let completions = |analysis: Analysis| {
            let document = ide::Document { analysis, file: FileId::MAIN };
            let list =
                ide::completion::completions(&document, offset as usize, 300, &|_, _| vec![]);
            (list, document.is_inactive(offset as usize))
        };
        // An earlier edit at the same place.
        let mut analyzer = Analyzer::default();
        for text in [request.text[..offset as usize].into(), request.text.clone()] {
            analyzer.analyze(&Request { text, ..request.clone() });
        }
        assert_eq!(
            completions(analyzer.analyze_around(&request, offset)),
            completions(sema::analyze(&request)),
            "seed {seed}"
        );
    }
}

#[test]
fn bodies_that_wait_equal_those_checked_at_once() {
    let (corpus, loader) = (corpus::fetch(Set::Hashcat).unwrap(), front_end::DiskLoader::default());
    let kernel = corpus.kernel("m01400_a0-pure.cl").unwrap();
    let (text, options, mut analyzer) =
        (front_end::read(&kernel.path).unwrap(), kernel.front_end_options(), Analyzer::default());
    analyzer.analyze(&loader.request(kernel, &*text, &options));
    let request =
        loader.request(kernel, text.replace("gid >= GID_CNT", "gdi >= GID_CNT"), &options);
    assert_same(&analyzer.analyze(&request), &sema::analyze(&request), "hashcat");
}
