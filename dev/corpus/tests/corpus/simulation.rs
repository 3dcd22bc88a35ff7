use corpus::{Set, clang::Clang, lowering, piglit};

#[test]
fn real_kernels_lower_to_valid_ir_that_can_be_simulated() {
    let clang = Clang::find().unwrap();
    for (set, count) in [(Set::Darktable, 36), (Set::Piglit, 60), (Set::Hashcat, 6)] {
        let result =
            lowering::check(&clang, &corpus::fetch(set).unwrap().sample(count), 1).unwrap();
        assert!(
            result.files * 2 > count && result.invalid.is_empty() && result.refused.is_empty(),
            "{result:#?}"
        );
    }
}

/// docs/reference/accuracy.md says why the tests of these files fail.
#[test]
fn piglits_programs_give_their_values() {
    let result = piglit::run(2).unwrap();
    let mut files = Vec::from_iter(result.failures.iter().filter_map(|it| it.split(':').next()));
    files.dedup();
    let known = [
        "builtin-float-pow-1.0.generated.cl",
        "amdgcn-f32-inline-immediates.cl",
        "constant-load.cl",
        "program-tester-check-local-size-test-should-skip.cl",
    ];
    assert_eq!(files, known, "{:#?}", result.failures);
    assert!(result.tests > 3000 && result.failures.len() <= 8, "{:#?}", result.failures);
}
