//! A compiler that is a program, with the helpers that its output needs.

use std::{
    fs, io,
    path::Path,
    time::{Duration, Instant},
};

use driver::{FlatSource, Outcome, Scratch, Verdict};
use project::{Diagnostic, FileRange, Severity};
use protocol::compile::{Emit, Recipe};

use crate::{
    Compiled, Error, Kind, Toolbox,
    commands::{self, OCLOC_SPIRV_OUTPUT, OUTPUT, is_spirv, words},
    kind::compiler_name,
    tools::{Finished, TRANSLATOR, Tool},
};

const CL_BUILD_PROGRAM_FAILURE: i32 = -11;

pub struct Program {
    kind: Kind,
    /// `None` for a clang that only checks.
    recipe: Option<Recipe>,
    tool: Tool,
    /// From clang's bitcode to SPIR-V.
    translator: Option<Tool>,
    validator: Option<Tool>,
    /// spirv-dis, or else llvm-spirv, which has a plainer text form.
    disassembler: Option<Tool>,
}

impl Program {
    /// `kind` is the recipe's, and not the driver.
    pub async fn find(tools: &Toolbox, kind: Kind, recipe: &Recipe) -> Result<Program, Error> {
        let name = compiler_name(recipe);
        let candidates = tools.named(name).await;
        let missing = || Error::Missing(name.to_owned(), kind.advice());
        let mut program = Program::new(kind, candidates.first().ok_or_else(missing)?.clone());
        program.recipe = Some(recipe.clone());
        if kind == Kind::Clang && is_spirv(recipe) {
            let [clang, translator] = tools.with_translator(candidates).await?;
            (program.tool, program.translator) = (clang, Some(translator));
            program.validator = tools.first("spirv-val").cloned();
        }
        if recipe.emit == Emit::SpirvText {
            let tool = tools.first("spirv-dis").or(tools.first(TRANSLATOR));
            let tool = tool.or(program.translator.as_ref()).cloned();
            let advice = "Install SPIRV-Tools: the package is spirv-tools on most systems.";
            program.disassembler = Some(tool.ok_or(Error::Missing("spirv-dis".into(), advice))?);
        }
        Ok(program)
    }

    /// The newest clang, to check kernels with. Its builds have no output.
    pub async fn checker(tools: &Toolbox) -> Option<Program> {
        Some(Program::new(Kind::Clang, tools.named("clang").await.into_iter().next()?))
    }

    fn new(kind: Kind, tool: Tool) -> Program {
        Program { kind, recipe: None, tool, translator: None, validator: None, disassembler: None }
    }

    pub fn name(&self) -> &str {
        self.tool.name()
    }

    pub async fn build(&self, source: &FlatSource, deadline: Duration) -> Result<Compiled, Error> {
        let start = Instant::now();
        let scratch = Scratch::new()?;
        let (folder, input) = (scratch.path(), input_name(&source.kernel().name()));
        fs::write(folder.join(&input), source.text())?;
        let (arguments, output) = self.command(source, &input)?;
        let finished = self.tool.run(&arguments, folder, deadline).await?;
        if finished.status.code().is_none() {
            return Err(failure(&self.tool, &finished));
        }

        // A compiler that makes nothing has failed, whatever its exit status says.
        let mut output = folder.join(output);
        let passed = finished.status.success() && (self.recipe.is_none() || output.exists());
        let status = if passed { 0 } else { CL_BUILD_PROGRAM_FAILURE };
        let mut verdict = Verdict::from_log(source, status, &finished.log);
        let mut bytes = Vec::new();
        if verdict.outcome == Outcome::Passed && self.recipe.is_some() {
            if let Some(translator) = &self.translator {
                translate(translator, folder, deadline).await?;
                output = folder.join(MODULE);
                verdict.problems.extend(self.validate(source, folder, deadline).await);
            }
            if let Some(disassembler) = &self.disassembler {
                disassemble(disassembler, &output, folder, deadline).await?;
                output = folder.join(TEXT);
            }
            bytes = fs::read(output)?;
        }
        verdict.time = start.elapsed();
        Ok(Compiled { verdict, output: bytes })
    }

    /// The arguments, and the name of the file that they make.
    fn command(&self, source: &FlatSource, input: &str) -> Result<(Vec<String>, &str), Error> {
        Ok(match (self.kind, &self.recipe) {
            (Kind::Ocloc, Some(recipe)) => {
                let output = if is_spirv(recipe) { OCLOC_SPIRV_OUTPUT } else { OUTPUT };
                (commands::ocloc(recipe, source, input), output)
            }
            (Kind::Ioc, Some(recipe)) => (commands::ioc(recipe, source, input), OUTPUT),
            (Kind::Openclc, Some(recipe)) => (commands::openclc(recipe, source, input), OUTPUT),
            (_, recipe) => (commands::clang(recipe.as_ref(), source, input)?, OUTPUT),
        })
    }

    /// llvm-spirv has bugs that valid kernels meet, and a driver explains them far worse than this.
    async fn validate(
        &self,
        source: &FlatSource,
        folder: &Path,
        deadline: Duration,
    ) -> Option<Diagnostic> {
        let finished = self.validator.as_ref()?.run(&words(MODULE), folder, deadline).await;
        let log = finished.ok().filter(|it| !it.status.success())?.log;
        let reason = log.lines().next()?.trim_start_matches("error: ");
        let message = format!(
            "spirv-val rejects the module that llvm-spirv made, so a driver may too ({reason}). \
             Try a later clang and llvm-spirv."
        );
        Some(Diagnostic::new(Severity::Warning, FileRange::top(source.kernel()), message))
    }
}

const MODULE: &str = "module.spv";
const TEXT: &str = "module.txt";

/// Most OpenCL drivers load SPIR-V up to 1.2, so a later version is only for kernels that need it.
async fn translate(tool: &Tool, folder: &Path, deadline: Duration) -> Result<(), Error> {
    let files = format!("{OUTPUT} -o {MODULE}");
    let portable = words(&format!("--spirv-max-version=1.2 {files}"));
    if tool.run(&portable, folder, deadline).await?.status.success() {
        return Ok(());
    }
    run_helper(tool, &words(&files), folder, deadline).await
}

async fn disassemble(
    tool: &Tool,
    module: &Path,
    folder: &Path,
    deadline: Duration,
) -> Result<(), Error> {
    let flag = if tool.name().starts_with(TRANSLATOR) { "-to-text" } else { "--no-color" };
    let name = module.file_name().unwrap_or_default().display();
    run_helper(tool, &words(&format!("{flag} {name} -o {TEXT}")), folder, deadline).await
}

async fn run_helper(
    tool: &Tool,
    arguments: &[String],
    folder: &Path,
    deadline: Duration,
) -> Result<(), Error> {
    let finished = tool.run(arguments, folder, deadline).await?;
    if finished.status.success() { Ok(()) } else { Err(failure(tool, &finished)) }
}

fn failure(tool: &Tool, Finished { status, log }: &Finished) -> Error {
    const QUOTED_LINES: usize = 6;
    let words: String = log.lines().take(QUOTED_LINES).map(|it| format!("\n  {it}")).collect();
    Error::Other(format!("{} failed ({status}). Try another version of it.{words}", tool.name()))
}

/// Near the kernel's own name, which outputs mention, but never an option's or a header's.
fn input_name(kernel: &str) -> String {
    let stem = kernel.rsplit_once('.').map_or(kernel, |(stem, _)| stem);
    let plain = stem.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' });
    format!("{}.flat.cl", plain.take(64).collect::<String>())
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::Other(format!("The folder for temporary files cannot be used: {error}."))
    }
}
