//! Runs the kernel `k` of a text, as OpenCL C 2.0.
//!
//! A first line such as `//- global=8x2 local=4x1 a=16 out=blank` sets the launch up. Without it there are two groups of
//! four, in sub-groups of four. A buffer has an `int` for each work-item, or as many as its name is given, which hold
//! their indices unless they are `blank`, `uninitialized` or `null`. An integer is 1, and an image has 4 × 4 pixels.

use std::{collections::HashMap, path::Path, sync::Arc};

use base::ImageShape;
use sema::{AddressSpace, Analysis, Language, MemoryLoader, Options, Request, TypeKind};
use simulator::{
    Argument, Buffer, Contents, Finding, Image, Launch, Memory, Module, NdRange, Refusal, Tally,
};

pub(crate) struct Run {
    analysis: Analysis,
    pub(crate) findings: Vec<Finding>,
    pub(crate) printed: String,
    pub(crate) memory: Memory,
}

pub(crate) fn analyze(text: &str) -> Analysis {
    let options = Options { language: Some(Language::C(200)), ..Options::default() };
    let analysis = sema::analyze(&Request {
        path: Path::new("/k.cl"),
        text: text.into(),
        options: &options,
        loader: &MemoryLoader::default(),
    });
    assert!(
        analysis.diagnostics().iter().all(|it| !it.is_error()),
        "{:#?}\n{text}",
        analysis.diagnostics()
    );
    analysis
}

pub(crate) fn try_run(text: &str) -> Result<Run, Refusal> {
    let header = text.lines().find_map(|it| it.trim().strip_prefix("//- ")).unwrap_or_default();
    let settings: HashMap<&str, &str> =
        header.split_whitespace().filter_map(|it| it.split_once('=')).collect();
    let sizes = |key, default| {
        Vec::from_iter(
            settings.get(key).unwrap_or(&default).split('x').map(|it| it.parse::<u64>().unwrap()),
        )
    };
    let range = NdRange::new(&sizes("global", "8"), &sizes("local", "4"), &sizes("offset", "0"), 4);

    let analysis = analyze(text);
    let model = analysis.model();
    let kernel =
        model.functions().find(|it| model.name(it.symbol) == "k" && it.body.is_some()).unwrap();
    let program = ir::lower(&analysis, &[kernel.symbol]);
    program.validate().unwrap();
    let mut memory = Memory::default();
    let arguments = Vec::from_iter(kernel.parameters.iter().map(|&parameter| {
        let (ty, setting) =
            (model[parameter].ty, settings.get(model.name(parameter)).copied().unwrap_or_default());
        let count = setting.parse().unwrap_or(range.global.iter().product::<u64>() as u32);
        let mut buffer = |count: u32, is_writable, image| {
            let (bytes, contents) = match setting {
                "blank" => (vec![0; 4 * count as usize], Contents::Blank),
                "uninitialized" => (vec![0; 4 * count as usize], Contents::Uninitialized),
                "zeros" => (vec![0; 4 * count as usize], Contents::Given),
                _ => ((0..count).flat_map(u32::to_le_bytes).collect(), Contents::Given),
            };
            Argument::Buffer(memory.add(Buffer::new(bytes, contents, is_writable, image)), 0)
        };
        match model.kind(ty) {
            TypeKind::Pointer(_) if setting == "null" => Argument::Null,
            TypeKind::Pointer(it) if it.address_space() == Some(AddressSpace::Local) => {
                Argument::Local(4 * u64::from(count))
            }
            TypeKind::Pointer(it) => buffer(count, !it.is_const(), None),
            TypeKind::Image(image) => {
                let shape =
                    ImageShape::from_name(&image.name().replace("_depth", "").replace("_msaa", ""))
                        .unwrap();
                // CLK_RGBA, with CLK_UNSIGNED_INT8 or CLK_UNORM_INT8.
                let data_type = if setting == "uint" { 0x10da } else { 0x10d2 };
                let size = [0, 1, 2].map(|it| if it < shape.dimensions() { 4 } else { 1 });
                buffer(
                    64,
                    ty.access().is_some_and(|it| it != sema::Access::ReadOnly),
                    Image::new(shape, size, 0x10b5, data_type),
                )
            }
            _ => Argument::Value(vec![1]),
        }
    }));
    let launch = Launch::new(&Arc::new(Module::new(program)), 0, &arguments, range, &mut memory)?;
    let (tally, printed) = Tally::of_launch(&launch, &mut memory, &mut |work| work < 20 << 20);
    let findings = tally.findings(&memory).collect();
    Ok(Run {
        findings,
        printed: String::from_utf8(printed.bytes).unwrap(),
        memory,
        analysis: analysis.clone(),
    })
}

impl Run {
    fn line(&self, range: ir::TokenRange) -> usize {
        let (span, source) = (self.analysis.source().display(range), self.analysis.source());
        source.file(span.file).text[..span.start as usize].matches('\n').count()
    }

    pub(crate) fn ints(&self, buffer: usize) -> Vec<i32> {
        self.memory.buffers()[buffer]
            .bytes()
            .as_chunks()
            .0
            .iter()
            .map(|it| i32::from_le_bytes(*it))
            .collect()
    }
}

/// Each `//~ CODE WORDS` marks a finding on its line, and each `//^ WORDS` a note. There must be no other finding.
#[track_caller]
pub(crate) fn check(text: &str) -> Run {
    let run = try_run(text).unwrap();
    let mut found = Vec::from_iter(
        run.findings
            .iter()
            .map(|it| (run.line(it.range), format!("{} {} ×{}", it.check, it.message, it.count))),
    );
    let notes = Vec::from_iter(
        run.findings.iter().flat_map(|it| &it.notes).map(|it| (run.line(it.0), &it.1)),
    );
    for (number, line) in text.lines().enumerate() {
        for mark in line.split("//").skip(1).map(str::trim_end) {
            if let Some(words) = mark.strip_prefix("^ ") {
                assert!(
                    notes.iter().any(|it| it.0 == number && it.1.contains(words)),
                    "no note {words:?} among {notes:#?}"
                );
            } else if let Some(mark) = mark.strip_prefix("~ ") {
                let (code, words) = mark.split_once(' ').unwrap_or((mark, ""));
                let position = found.iter().position(|it| {
                    it.0 == number && it.1.starts_with(code) && it.1.contains(words)
                });
                found
                    .remove(position.unwrap_or_else(|| {
                        panic!("no {mark:?} on line {number} among {found:#?}")
                    }));
            }
        }
    }
    assert!(found.is_empty(), "{found:#?}");
    run
}

/// What one work-item prints of each expression, as `EXPRESSION => FORMAT => TEXT` lines state it.
#[track_caller]
pub(crate) fn check_values(declarations: &str, lines: &str) {
    let rows =
        Vec::from_iter(lines.trim().lines().map(|it| Vec::from_iter(it.trim().split(" => "))));
    let calls =
        String::from_iter(rows.iter().map(|it| format!("printf(\"{}\\n\", {});\n", it[1], it[0])));
    let (outer, inner) = declarations.split_once("---").unwrap_or(("", declarations));
    let run = check(&format!(
        "//- global=1 local=1\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{outer}\nkernel void k(int one) {{\n{inner}\n{calls}}}"
    ));
    assert_eq!(run.printed.lines().count(), rows.len());
    let wrong =
        Vec::from_iter(rows.iter().zip(run.printed.lines()).filter(|(row, text)| row[2] != *text));
    assert!(wrong.is_empty(), "{wrong:?}");
}
