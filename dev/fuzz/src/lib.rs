//! The fuzzer's targets. Each takes any text, and panics if a promise about it is broken.
//!
//! `npm run fuzz` searches for such texts. Those that it has found are in `findings/TARGET/`, and
//! the tests try them again.

pub mod analysis;
mod build_log;
mod editor;
mod host_source;
mod kernel;
mod options;
mod simulation;

use syntax::limits::STACK_SIZE;

pub type Target = fn(&str);

pub const TARGETS: [(&str, Target); 8] = [
    ("syntax", kernel::syntax),
    ("front-end", kernel::front_end),
    ("simulator", simulation::kernels),
    ("editor", editor::features),
    ("build-log", build_log::verdict),
    ("options", options::options),
    ("opencl-json", options::manifest),
    ("host-source", host_source::kernels),
];

/// Runs `work` as the server would.
pub fn on_large_stack(work: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
        thread.expect("a thread can be started").join().expect("the target does not panic");
    });
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use super::*;

    /// A form of each kind, with a space between any two tokens.
    const FORMS: &str = "typedef struct S { int a : 2 , b [ 2 ] ; } T ; enum { A = 1 , B } ;
        kernel __attribute__ ( ( x ( 1 ) ) ) void k ( global T * p , int ( * f ) ( int ) ) {
        T t = { . a = 1 , { [ 0 ] = 2 } } ; float2 v = ( float2 ) ( ( 1 , 2 ) ) ;
        for ( int i = 0 ; i < 2 ; i ++ ) switch ( i ) { case 0 : p -> a = i ? min ( i , 1 ) : 2 ; } }";

    #[test]
    fn no_word_at_any_place_stops_the_parser() {
        let marks = "( ) [ ] { } , ; : . = * ^ # ... x 1".split(' ');
        let words: Vec<&str> = syntax::KEYWORDS.iter().map(|it| it.0).chain(marks).collect();
        for (place, _) in FORMS.match_indices(' ') {
            let (before, after) = FORMS.split_at(place);
            words.iter().for_each(|word| kernel::syntax(&format!("{before} {word}{after}")));
        }
    }

    #[test]
    fn a_text_may_end_at_any_token() {
        for (place, _) in FORMS.match_indices(' ') {
            // The last byte picks OpenCL C 1.2.
            kernel::front_end(&FORMS[..=place]);
            editor::features(&FORMS[..=place]);
        }
    }

    #[test]
    fn what_the_fuzzer_found_stays_mended() {
        let findings = Path::new(env!("CARGO_MANIFEST_DIR")).join("findings");
        for folder in findings.read_dir().unwrap().map(Result::unwrap) {
            let (_, target) = TARGETS.into_iter().find(|it| folder.file_name() == it.0).unwrap();
            for file in folder.path().read_dir().unwrap().map(Result::unwrap) {
                println!("{}", file.path().display());
                let bytes = fs::read(file.path()).unwrap();
                on_large_stack(|| target(&String::from_utf8_lossy(&bytes)));
            }
        }
    }
}
