//! The comments by which a user marks a string as OpenCL C.

/// `//CL//`, or PyOpenCL's `//CL:mako//`, or `/* opencl */`.
pub(crate) fn starts_with_marker(text: &str) -> bool {
    let text = text.trim_start();
    let named =
        text.strip_prefix("/*").and_then(|it| it.trim_start().split_at_checked("opencl".len()));
    text.starts_with("//CL//")
        || text.starts_with("//CL:")
        || named.is_some_and(|(name, rest)| {
            name.eq_ignore_ascii_case("opencl") && rest.trim_start().starts_with("*/")
        })
}
