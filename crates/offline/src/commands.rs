//! Each compiler's command line. It runs in a folder that holds its input, and writes [`OUTPUT`].

use driver::FlatSource;
use protocol::compile::{Emit, Recipe};

use crate::Error;

pub(crate) const OUTPUT: &str = "output";
pub(crate) const OCLOC_SPIRV_OUTPUT: &str = "output.spv";

/// With no recipe it only checks the kernel.
pub(crate) fn clang(
    recipe: Option<&Recipe>,
    source: &FlatSource,
    input: &str,
) -> Result<Vec<String>, Error> {
    let options = source.options();
    let standard = options.standard.as_deref().unwrap_or("CL1.2");
    let mut line = words("-x cl -Xclang -finclude-default-header -fno-crash-diagnostics");
    // An excerpt would show the flat text's line numbers.
    line.extend(words("-fno-caret-diagnostics -fno-color-diagnostics"));
    line.push(format!("-cl-std={standard}"));
    // A driver defines this and clang does not.
    line.push(format!("-D__OPENCL_VERSION__={}", least_device_version(standard)));
    line.extend(clang_target(recipe.unwrap_or(&Recipe::default()))?);
    line.extend(words(match recipe.map(|it| it.emit) {
        None => "-fsyntax-only",
        Some(Emit::Asm) => "-S",
        Some(Emit::LlvmIr) => "-S -emit-llvm -fno-discard-value-names",
        // The optimiser makes instructions and integer widths that llvm-spirv refuses. The driver
        // that loads the module optimises it.
        Some(Emit::Spirv | Emit::SpirvText) => "-c -emit-llvm -Xclang -disable-llvm-passes",
        Some(Emit::Spir | Emit::Binary) => "-c -emit-llvm",
    }));
    // Unoptimised, C99's `inline` leaves a function without a definition.
    if recipe.is_some_and(is_spirv) && !options.is_cpp() {
        line.push("-fgnu89-inline".to_owned());
    }
    line.extend(options.include_dirs.iter().map(|it| format!("-I{}", it.display())));
    let is_a_vendors =
        |option: &&String| ["-cl-nv-", "-cl-intel-"].iter().any(|v| option.starts_with(v));
    line.extend(options.other.iter().filter(|it| !is_a_vendors(it)).cloned());
    line.extend([input, "-o", OUTPUT].map(str::to_owned));
    Ok(line)
}

fn clang_target(recipe: &Recipe) -> Result<Vec<String>, Error> {
    let is_narrow = recipe.bits == Some(32);
    let (spir, nvptx) = if is_narrow { ("spir", "nvptx") } else { ("spir64", "nvptx64") };
    let default = if recipe.emit == Emit::Asm { nvptx } else { spir };
    let target = recipe.target.as_deref().unwrap_or(default);
    let (triple, processor) = match target {
        "spir32" | "spirv32" => ("spir".to_owned(), None),
        "spirv64" => ("spir64".to_owned(), None),
        "nvptx" | "nvptx64" => (format!("{target}-nvidia-nvcl"), None),
        "amdgcn" => ("amdgcn-amd-amdhsa".to_owned(), None),
        _ if target.starts_with("sm_") => (format!("{nvptx}-nvidia-nvcl"), Some("-march")),
        _ if target.starts_with("gfx") => ("amdgcn-amd-amdhsa".to_owned(), Some("-mcpu")),
        _ => (target.to_owned(), None),
    };
    let is_spir = triple.starts_with("spir");
    if recipe.emit == Emit::Asm && is_spir {
        return Err(Error::Other(format!(
            "{target} has no assembly. Name a target such as sm_80 or gfx1030, or emit spirv-text."
        )));
    } else if (recipe.emit == Emit::Spir || is_spirv(recipe)) && !is_spir {
        return Err(Error::Other(format!(
            "{} is the same for every device. Leave the target out, or emit asm or llvm-ir.",
            recipe.emit
        )));
    }
    let mut line = vec![format!("--target={triple}")];
    line.extend(processor.map(|flag| format!("{flag}={target}")));
    if triple.starts_with("amdgcn") {
        // Else clang stops unless ROCm's device libraries are installed.
        line.push("-nogpulib".to_owned());
    }
    Ok(line)
}

fn least_device_version(standard: &str) -> u32 {
    match standard.to_ascii_uppercase().as_str() {
        "CL" | "CL1.0" => 100,
        "CL1.1" => 110,
        "CL1.2" => 120,
        "CL2.0" | "CLC++" | "CLC++1.0" => 200,
        "CL3.1" => 310,
        _ => 300,
    }
}

pub(crate) fn ocloc(recipe: &Recipe, source: &FlatSource, input: &str) -> Vec<String> {
    let device = recipe.target.as_deref().unwrap_or("tgllp");
    let mut line = Vec::from(["compile", "-file", input, "-device", device].map(str::to_owned));
    line.extend(["-output", OUTPUT, "-output_no_suffix"].map(str::to_owned));
    line.extend(recipe.bits.map(|it| format!("-{it}")));
    line.extend(is_spirv(recipe).then(|| "-spv_only".to_owned()));
    line.extend(joined(source).into_iter().flat_map(|it| ["-options".to_owned(), it]));
    line
}

pub(crate) fn ioc(recipe: &Recipe, source: &FlatSource, input: &str) -> Vec<String> {
    let bits = recipe.bits.unwrap_or(64);
    let output = match recipe.emit {
        Emit::Spirv | Emit::SpirvText => format!("spirv{bits}"),
        Emit::Spir => format!("spir{bits}"),
        Emit::LlvmIr => "llvm".to_owned(),
        Emit::Binary | Emit::Asm => "ir".to_owned(),
    };
    let mut line = vec![
        "-cmd=build".to_owned(),
        format!("-device={}", recipe.target.as_deref().unwrap_or("cpu")),
        format!("-input={input}"),
        format!("-{output}={OUTPUT}"),
    ];
    line.extend(joined(source).map(|it| format!("-bo={it}")));
    line
}

pub(crate) fn openclc(recipe: &Recipe, source: &FlatSource, input: &str) -> Vec<String> {
    let mut line = words("-emit-llvm -c -arch");
    let default = || format!("gpu_{}", recipe.bits.unwrap_or(64));
    line.push(recipe.target.clone().unwrap_or_else(default));
    line.extend(source.arguments());
    line.extend([input, "-o", OUTPUT].map(str::to_owned));
    line
}

pub(crate) fn is_spirv(recipe: &Recipe) -> bool {
    matches!(recipe.emit, Emit::Spirv | Emit::SpirvText)
}

pub(crate) fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

/// The options as one string, as a driver takes them.
fn joined(source: &FlatSource) -> Option<String> {
    Some(source.arguments().join(" ")).filter(|it| !it.is_empty())
}
