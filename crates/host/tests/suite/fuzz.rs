//! Any text gives kernels whose places lie in it, in order.

use host::Language::*;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\"", "\"", "'", "\"\"\"", "'''", "f\"", "f'''", "r#\"", "\"#", "R\"(", ")\"", "R\"é(", "STRINGIFY(",
    "kernel void f(global int *p) {", "\"kernel void f() {", "\"//CL//\n", "/* opencl */", "(", ")", "{",
    "}", "{{", "}}", "[", "]", "\\", "\\n", "\\x", "\\u{", "\\u00e9", "\\7", "\n", "\r\n", " ", "é", "😀",
    "\u{a0}", "+", "<<", ",", ";", "=", "%", "%s", "%(a)s", "%%", "$", "${", "@", "<%", "%>", "{% ", "%}",
    "% if", "#", "##", "#define S(x) #x\n", "#define ", "#if A\n", "S(", "//", "/*", "*/", "a", "N", "1",
    ".format(", "concat!(", "-D",
];

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

    #[test]
    fn places_lie_in_the_source(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40)) {
        let source = pieces.concat();
        if let Some(plain) = host::unwrap(&format!("R\"({source}")) {
            prop_assert_eq!(plain.len(), source.len() + 3);
        }
        for language in [C, Java, Python, Rust] {
            let host = host::scan(&source, language);
            let mut end = 0;
            for kernel in &host.kernels {
                prop_assert!(end <= kernel.range.start);
                end = kernel.range.end;
                let characters = kernel.text.char_indices().map(|(at, it)| at..at + it.len_utf8());
                let places: Vec<_> = characters.map(|it| kernel.text.host_range(it)).collect();
                prop_assert!(places.is_sorted_by_key(|it| it.start));
                let colours = host::colours(kernel).into_iter().map(|it| it.0);
                let problems = crate::problems(&host, kernel, None).into_iter().map(|it| it.0);
                for place in places.into_iter().chain(colours).chain(problems) {
                    prop_assert!(source.get(place.clone()).is_some());
                    prop_assert!(kernel.range.start <= place.start && place.end <= end);
                }
            }
            for offset in (0..=source.len()).filter(|it| source.is_char_boundary(*it)) {
                if let Some((index, inside)) = host.locate(offset) {
                    prop_assert!(host.kernels[index].text.is_char_boundary(inside));
                }
            }
        }
    }
}
