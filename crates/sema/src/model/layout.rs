//! Sizes and alignments on the device.

use reference::Opaque;

use super::Model;
use crate::{Layout, Length, Type, TypeKind};

impl Model {
    /// `None` for a type that is unknown or incomplete, or whose size is implementation-defined.
    pub fn layout(&self, mut ty: Type) -> Option<Layout> {
        let (mut count, mut alignment) = (1u64, None);
        // Typedefs can nest arrays to any depth.
        for _ in 0..syntax::limits::NESTING {
            alignment = alignment.or(self.types.entry(ty).alignment.map(u64::from));
            let natural = |size: u64| Layout { size, alignment: size };
            let element = match self.kind(ty) {
                TypeKind::Array(element, Length::Known(length)) => {
                    (ty, count) = (element, count.checked_mul(length)?);
                    continue;
                }
                TypeKind::Scalar(scalar) | TypeKind::Enum(_, scalar) | TypeKind::Atomic(scalar) => {
                    natural(scalar.size() as u64)
                }
                TypeKind::Vector(scalar, width) => {
                    natural(scalar.size() as u64 * u64::from(width.next_power_of_two()))
                }
                TypeKind::Opaque(Opaque::AtomicFlag) => natural(4),
                TypeKind::Pointer(_) => natural(self.size_type().size() as u64),
                TypeKind::Record(symbol) => self.record(symbol)?.layout?,
                _ => return None,
            };
            let size = element.size.checked_mul(count).filter(|&size| size < 1 << 48)?;
            return Some(Layout { size, alignment: alignment.unwrap_or(element.alignment) });
        }
        None
    }
}
