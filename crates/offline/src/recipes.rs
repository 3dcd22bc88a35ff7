//! The compilation recipes to offer, given the compilers that are installed.

use driver::devices::Target;
use protocol::compile::{
    Emit::{self, Asm, Binary, LlvmIr, Spir, Spirv, SpirvText},
    Recipe, Recipes, View,
};

use crate::{Toolbox, tools::TRANSLATOR};

/// The compiler, the output, the target and the bits.
type Row = (&'static str, Emit, Option<&'static str>, Option<u8>);

const FILES: &[Row] = &[
    ("driver", Binary, None, None),
    ("clang", Spirv, None, None),
    ("clang", Spirv, None, Some(32)),
    ("clang", Spir, None, None),
    ("clang", Spir, None, Some(32)),
    ("clang", LlvmIr, None, None),
    ("clang", Asm, Some("nvptx64"), None),
    ("clang", Asm, Some("amdgcn"), None),
    ("ocloc", Binary, None, None),
    ("ocloc", Spirv, None, None),
    ("ioc64", Binary, Some("cpu"), None),
    ("ioc64", Binary, Some("gpu"), None),
    ("ioc64", Binary, Some("fpga_fast_emu"), None),
    ("ioc64", Spirv, None, None),
    ("ioc64", Spirv, None, Some(32)),
    ("ioc64", LlvmIr, None, None),
    ("openclc", Binary, Some("gpu_64"), None),
    ("openclc", Binary, Some("gpu_32"), None),
    ("openclc", Binary, Some("x86_64"), None),
    ("openclc", Binary, Some("i386"), None),
];

const VIEWS: &[(&str, Row)] = &[
    ("LLVM IR", ("clang", LlvmIr, None, None)),
    ("SPIR-V", ("clang", SpirvText, None, None)),
    ("PTX", ("clang", Asm, Some("nvptx64"), None)),
    ("AMD GPU assembly", ("clang", Asm, Some("amdgcn"), None)),
];

/// `device` is the selected one.
pub fn recipes(tools: &Toolbox, device: Option<&Target>) -> Recipes {
    let has = |name: &str| tools.first(name).is_some() || (name == "driver" && device.is_some());
    let missing = |(compiler, emit, ..): &Row| {
        let translates = *compiler == "clang" && matches!(emit, Spirv | SpirvText);
        [*compiler].into_iter().chain(translates.then_some(TRANSLATOR)).find(|it| !has(it))
    };
    let ioc = if has("ioc64") { "ioc64" } else { "ioc32" };
    let files = FILES
        .iter()
        .map(|&(name, emit, target, bits)| {
            (if name == "ioc64" { ioc } else { name }, emit, target, bits)
        })
        .filter(|it| missing(it).is_none());

    // NVIDIA's binary is the PTX that its driver really runs.
    let own = device.filter(|it| it.info.platform.contains("NVIDIA")).map(|target| View {
        title: format!("PTX of {}", target.device.name),
        recipe: recipe(FILES[0]),
        missing: None,
    });
    let views = VIEWS.iter().map(|(title, row)| View {
        title: (*title).to_owned(),
        recipe: recipe(*row),
        missing: missing(row).map(str::to_owned),
    });
    Recipes { files: files.map(recipe).collect(), views: own.into_iter().chain(views).collect() }
}

fn recipe((compiler, emit, target, bits): Row) -> Recipe {
    Recipe { compiler: Some(compiler.to_owned()), emit, target: target.map(str::to_owned), bits }
}
