//! Offline compilation, and the preprocessed source.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Compiles a kernel, open or not, with its build context.
pub enum Compile {}

impl crate::Request for Compile {
    const METHOD: &'static str = "opencl/compile";
    type Params = CompileParams;
    type Result = CompileResult;
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompileParams {
    pub uri: String,
    #[serde(flatten)]
    pub recipe: Recipe,
    /// A configuration of `opencl.json`, in place of the one in use.
    pub configuration: Option<String>,
    /// Build options that come after all others.
    #[serde(default)]
    pub build_options: Vec<String>,
    /// The URI of the file to write. Without it, the output comes back as text.
    pub output: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompileResult {
    /// The exit status that the `compile` subcommand would have.
    pub status: u8,
    /// The diagnostics as `FILE:LINE:COLUMN: error: text`, and why the work could not be done.
    pub messages: String,
    pub text: Option<String>,
}

/// What to make of a kernel, and with what.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    /// `driver`, `clang`, `ocloc`, `ioc64`, `ioc32` or `openclc`, or the name or path of one such
    /// program. By default the driver makes a binary, and clang all else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compiler: Option<String>,
    #[serde(default)]
    pub emit: Emit,
    /// The processor, in the compiler's own terms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The size of a pointer: 32, or by default 64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits: Option<u8>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Emit {
    #[default]
    Binary,
    Spirv,
    SpirvText,
    Spir,
    LlvmIr,
    Asm,
}

impl Emit {
    pub const ALL: [Emit; 6] =
        [Emit::Binary, Emit::Spirv, Emit::SpirvText, Emit::Spir, Emit::LlvmIr, Emit::Asm];

    pub fn name(self) -> &'static str {
        match self {
            Emit::Binary => "binary",
            Emit::Spirv => "spirv",
            Emit::SpirvText => "spirv-text",
            Emit::Spir => "spir",
            Emit::LlvmIr => "llvm-ir",
            Emit::Asm => "asm",
        }
    }
}

impl fmt::Display for Emit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What the compilers on this machine can make. It runs none of them.
pub enum ListRecipes {}

impl crate::Request for ListRecipes {
    const METHOD: &'static str = "opencl/recipes";
    type Params = ListRecipesParams;
    type Result = Recipes;
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListRecipesParams {}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipes {
    /// The recipes of the compilers that were found, grouped by compiler, the most usual first.
    pub files: Vec<Recipe>,
    /// The recipes whose output is for reading, whether or not their tools were found.
    pub views: Vec<View>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub title: String,
    pub recipe: Recipe,
    /// The program that is not installed.
    pub missing: Option<String>,
}

/// An open kernel's text after the server's own preprocessor; `null` if it is not open.
pub enum Preprocess {}

impl crate::Request for Preprocess {
    const METHOD: &'static str = "opencl/preprocess";
    type Params = PreprocessParams;
    type Result = Option<String>;
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PreprocessParams {
    pub uri: String,
}
