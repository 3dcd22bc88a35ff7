//! The compilers that we know, and what each can make.

use std::path::Path;

use protocol::compile::{Emit, Recipe};

use crate::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Driver,
    Clang,
    Ocloc,
    Ioc,
    Openclc,
}

impl Kind {
    /// The compiler that a recipe asks for, if it can follow the recipe.
    pub fn of(recipe: &Recipe) -> Result<Kind, Error> {
        let name = compiler_name(recipe);
        let Some(kind) = Kind::named(name) else {
            return Err(Error::Other(format!(
                "{name} is not a known compiler. Name driver, clang, ocloc, ioc64, ioc32 or \
                 openclc, or the path of one of those programs."
            )));
        };
        let message = if !kind.emits().contains(&recipe.emit) {
            let known: Vec<&str> = kind.emits().iter().map(|it| it.name()).collect();
            format!("{name} cannot emit {}. It emits {}.", recipe.emit, known.join(", "))
        } else if let Some(bits) = recipe.bits.filter(|it| ![32, 64].contains(it)) {
            format!("A pointer has 32 or 64 bits, not {bits}.")
        } else if kind == Kind::Driver && (recipe.target.is_some() || recipe.bits.is_some()) {
            "The driver compiles for its own device, and takes no target or bits. Select another \
             device, or name another compiler."
                .to_owned()
        } else {
            return Ok(kind);
        };
        Err(Error::Other(message))
    }

    fn named(name: &str) -> Option<Kind> {
        let program = Path::new(name).file_name()?.to_str()?.to_ascii_lowercase();
        let kinds = [
            ("clang", Kind::Clang),
            ("ocloc", Kind::Ocloc),
            ("ioc64", Kind::Ioc),
            ("ioc32", Kind::Ioc),
            ("openclc", Kind::Openclc),
        ];
        let found = kinds.into_iter().find(|(it, _)| program.contains(it)).map(|(_, kind)| kind);
        found.or((name == "driver").then_some(Kind::Driver))
    }

    fn emits(self) -> &'static [Emit] {
        use Emit::*;
        match self {
            Kind::Driver | Kind::Openclc => &[Binary],
            Kind::Clang => &[Spirv, SpirvText, Spir, LlvmIr, Asm],
            Kind::Ocloc => &[Binary, Spirv, SpirvText],
            Kind::Ioc => &[Binary, Spirv, SpirvText, Spir, LlvmIr],
        }
    }

    pub(crate) fn advice(self) -> &'static str {
        match self {
            Kind::Driver => "Install your device's OpenCL driver.",
            Kind::Clang => {
                "Install clang and put it on PATH: `apt install clang` on Debian or Ubuntu, `brew \
                 install llvm` on macOS, `winget install LLVM.LLVM` on Windows."
            }
            Kind::Ocloc => {
                "It comes with Intel's GPU compute runtime (on Debian, intel-opencl-icd or \
                 intel-ocloc) and with oneAPI. Install it and put it on PATH."
            }
            Kind::Ioc => {
                "It comes with the Intel SDK for OpenCL Applications. Install that and put its bin \
                 folder on PATH, or use ocloc."
            }
            Kind::Openclc => "It is a part of macOS's OpenCL.framework. Elsewhere, use clang.",
        }
    }
}

pub(crate) fn compiler_name(recipe: &Recipe) -> &str {
    let default = if recipe.emit == Emit::Binary { "driver" } else { "clang" };
    recipe.compiler.as_deref().unwrap_or(default)
}
