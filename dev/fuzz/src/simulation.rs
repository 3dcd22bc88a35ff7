//! The lowering and the simulator, on any text that has a kernel.

use std::sync::Arc;

use base::ImageShape;
use sema::{AddressSpace, Model, TypeKind};
use simulator::{
    Argument, Buffer, Contents, Image, Launch, Memory, Module, NdRange, Sampler, Tally,
};

use crate::kernel::Kernel;

/// A larger machine would only make the fuzzer slow.
const MAX_MACHINE_SIZE: u64 = 4 << 20;
const BUFFER_SIZE: usize = 256;

/// A text without errors must give valid IR. All valid IR must run, and twice the same.
pub(crate) fn kernels(input: &str) {
    let analysis = sema::analyze(&Kernel::new(input).request());
    let model = analysis.model();
    let kernels = model
        .functions()
        .filter(|it| it.is_kernel && it.body.is_some() && analysis.body(it.symbol).is_some());
    let symbols = Vec::from_iter(kernels.map(|it| it.symbol));
    let program = ir::lower(&analysis, &symbols);
    if let Err(fault) = program.validate() {
        return assert!(analysis.all_diagnostics().iter().any(|it| it.is_error()), "{fault}");
    } else if program.variables.iter().any(|it| it.layout.size > MAX_MACHINE_SIZE) {
        return;
    }
    _ = program.to_string();
    let module = Arc::new(Module::new(program));
    for (index, symbol) in symbols.iter().enumerate() {
        let run = || {
            let mut memory = Memory::default();
            let parameters = &model.function(*symbol)?.parameters;
            let arguments = Vec::from_iter(
                parameters.iter().map(|it| argument(model, model[*it].ty, &mut memory)),
            );
            let launch = Launch::new(
                &module,
                index,
                &arguments,
                NdRange::new(&[7, 2], &[4, 2], &[], 4),
                &mut memory,
            )
            .ok()?;
            let (tally, printed) = (launch.machine_size() <= MAX_MACHINE_SIZE)
                .then(|| Tally::of_launch(&launch, &mut memory, &mut |_| false))?;
            Some((
                Vec::from_iter(tally.findings(&memory)),
                printed,
                Vec::from_iter(memory.buffers().iter().map(|it| it.bytes().to_vec())),
            ))
        };
        assert_eq!(run(), run());
    }
}

fn argument(model: &Model, ty: sema::Type, memory: &mut Memory) -> Argument {
    let bytes =
        Vec::from_iter((0..BUFFER_SIZE).map(|it| if it % 4 == 0 { it as u8 / 4 } else { 0 }));
    let mut buffer = |is_writable, image| {
        Argument::Buffer(
            memory.add(Buffer::new(bytes.clone(), Contents::Given, is_writable, image)),
            0,
        )
    };
    match model.kind(ty) {
        TypeKind::Pointer(pointee) if pointee.address_space() == Some(AddressSpace::Local) => {
            Argument::Local(BUFFER_SIZE as u64)
        }
        TypeKind::Pointer(pointee) => buffer(!pointee.is_const(), None),
        // Four floats for each pixel.
        TypeKind::Image(_) => {
            buffer(true, Image::new(ImageShape::Image2d, [4, 4, 1], 0x10b5, 0x10de))
        }
        TypeKind::Opaque(_) => Argument::Sampler(Sampler(0x24)),
        _ => Argument::Value(bytes[12..].to_vec()),
    }
}
