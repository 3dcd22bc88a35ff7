//! Builds a kernel to check it: on the device's driver, or with clang for C++ that the driver cannot build.

use std::fmt;

use driver::{FlatSource, Limits, Outcome, Session, Verdict, devices::Target};
use project::{BuildOptions, Diagnostic, FileRange};

use crate::{Program, Toolbox};

/// A driver that ignores the standard, rather than refusing it, fails on this too.
const CPP_PROBE: &str = "template <class T> T same(T it) { return it; }\n\
                         kernel void probe(global int *out) { *out = same(1); }";

#[derive(Clone)]
pub struct Built {
    /// The device's name, or that of the clang that stood in for it.
    pub device: String,
    pub verdict: Verdict,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoCompiler {
    NoDevice,
    NoCppCompiler,
    Fragment,
    Target,
}

impl NoCompiler {
    /// Why a unit is not built unless the user asks for it, if it is not.
    pub fn for_unit(unit: &workspace::Unit) -> Option<NoCompiler> {
        match unit.context.target {
            Some(_) if !unit.context.options.is_cpp() => Some(NoCompiler::Target),
            _ => unit.is_fragment().then_some(NoCompiler::Fragment),
        }
    }
}

impl Built {
    /// The diagnostics of the unit that was built, merged with the compiler's.
    pub fn diagnostics(&self, unit: &workspace::Summary) -> Vec<Diagnostic> {
        unit.merged_with(&self.device, &self.verdict.problems, self.verdict.outcome)
    }
}
pub async fn build(
    session: &mut Session,
    target: Option<&Target>,
    source: &FlatSource,
    limits: Limits,
) -> Result<Built, NoCompiler> {
    let is_cpp = source.options().is_cpp();
    if let Some(target) = target {
        let verdict = session.build(target, source, limits).await;
        // No query tells which drivers take which C++ standard, and each refuses in its own words.
        let is_in_doubt = is_cpp && verdict.outcome == Outcome::Failed;
        if !is_in_doubt || takes_cpp(session, target, source, limits).await {
            return Ok(Built { device: target.device.name.clone(), verdict });
        }
    }
    if !is_cpp {
        return Err(NoCompiler::NoDevice);
    }
    let clang =
        Program::checker(&Toolbox::find(source.permit())).await.ok_or(NoCompiler::NoCppCompiler)?;
    let verdict = match clang.build(source, limits.time).await {
        Ok(compiled) => compiled.verdict,
        Err(error) => Verdict {
            outcome: Outcome::Faulted,
            problems: vec![Diagnostic::error(FileRange::top(source.kernel()), error.to_string())],
            status: error.to_string(),
            log: String::new(),
            time: std::time::Duration::ZERO,
        },
    };
    Ok(Built { device: clang.name().to_owned(), verdict })
}

async fn takes_cpp(
    session: &mut Session,
    target: &Target,
    source: &FlatSource,
    limits: Limits,
) -> bool {
    let standard = source.options().standard.clone();
    let probe = crate::probe(
        source.permit(),
        CPP_PROBE,
        &BuildOptions { standard, ..BuildOptions::default() },
    );
    session.build(target, &probe, limits).await.outcome == Outcome::Passed
}

impl fmt::Display for NoCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            NoCompiler::NoDevice => "There is no OpenCL device to build for.",
            NoCompiler::Fragment => {
                "The host program completes this source when it runs, so the driver does not build it. Give what it \
                 adds as a \"prelude\" or \"options\" in opencl.json."
            }
            NoCompiler::Target => "Its configuration has a \"target\", so the local driver does not build it.",
            NoCompiler::NoCppCompiler => {
                "Nothing checks C++ for OpenCL: no selected device's driver builds it, and no clang \
                 is on PATH. Install clang, or select a device that builds it."
            }
        })
    }
}

impl std::error::Error for NoCompiler {}
