//! The options that a project may give a compiler before it is trusted.
//!
//! Drivers hand their options to clang, which can be told to load a library or write a file. Macros and includes never
//! reach a compiler as options. Of the rest, only those known to change nothing but the generated code and the
//! warnings pass.

use super::BuildOptions;

const FLAGS: [&str; 21] = [
    "-w",
    "-g",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-cl-single-precision-constant",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
    "-cl-nv-verbose",
    "-cl-intel-greater-than-4GB-buffer-required",
];

/// Each is followed by one plain word.
const PREFIXES: [&str; 4] = ["-W", "-cl-std=", "-cl-nv-maxrregcount=", "-cl-nv-opt-level="];

impl BuildOptions {
    /// Removes and returns the options that may do harm, but for those that were in force in `earlier`.
    pub(crate) fn remove_harmful(&mut self, earlier: &BuildOptions) -> Vec<String> {
        let mut removed: Vec<String> =
            self.other.extract_if(earlier.other.len().., |it| !is_harmless(it)).collect();
        let standard = self.standard.as_ref().map(|it| format!("-cl-std={it}"));
        if let Some(option) =
            standard.filter(|it| self.standard != earlier.standard && !is_harmless(it))
        {
            self.standard.clone_from(&earlier.standard);
            removed.push(option);
        }
        removed
    }
}

fn is_harmless(option: &str) -> bool {
    // A space would begin another option, and a comma pass one on, as in `-Wp,-load`.
    let is_plain =
        |word: &str| word.chars().all(|it| it.is_ascii_alphanumeric() || "+-.=".contains(it));
    FLAGS.contains(&option)
        || PREFIXES.iter().filter_map(|it| option.strip_prefix(it)).any(is_plain)
}
