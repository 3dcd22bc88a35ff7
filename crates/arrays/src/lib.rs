//! The data that a kernel reads and writes, as the host sees it.
//!
//! An [`Array`] is bytes in the device's layout and the [`Type`] of one element. However nested that
//! type is, it comes down to a list of [`Lane`]s, one for each number in it, and everything here
//! works lane by lane. Nothing here knows OpenCL's API or `opencl.json`.

mod compare;
pub mod files;
mod fill;
mod number;
mod statistics;
mod types;
mod values;
mod view;

pub use base::Scalar;
pub use compare::Tolerance;
pub use fill::Fill;
use number::Encoding;
pub use number::Number;
pub use types::{Field, Lane, Record, Type};
pub use values::ValueError;

#[derive(Debug, Clone, PartialEq)]
pub struct Array {
    element: Type,
    lanes: Vec<Lane>,
    /// The size of one element in bytes, never 0.
    stride: usize,
    bytes: Vec<u8>,
    /// The elements in a row, if the data has two dimensions.
    width: Option<usize>,
}

impl Array {
    pub fn zeroed(element: &Type, count: usize) -> Result<Array, String> {
        let fits = |size: &usize| Vec::<u8>::new().try_reserve(*size).is_ok();
        let size = count.checked_mul(element.size()).filter(fits);
        let size =
            size.ok_or_else(|| format!("this computer has no memory for {count} × {element}"))?;
        // The system gives pages of zeros only when they are used.
        Ok(Array::new(element, vec![0; size]))
    }

    /// Bytes after the last whole element are never looked at.
    pub fn new(element: &Type, bytes: Vec<u8>) -> Array {
        let stride = element.size().max(1);
        Array { element: element.clone(), lanes: element.lanes(), stride, bytes, width: None }
    }

    /// The same type and shape with other contents.
    pub fn with_bytes(&self, bytes: Vec<u8>) -> Array {
        Array::new(&self.element, bytes).with_width(self.width)
    }

    /// A width that does not divide the elements into rows is dropped.
    pub fn with_width(self, width: Option<usize>) -> Array {
        Array { width: width.filter(|it| *it > 0 && self.count().is_multiple_of(*it)), ..self }
    }

    /// The components of vectors, one after another. Any other array stays as it is.
    pub fn as_scalars(&self) -> Array {
        let Type::Vector(scalar, length) = self.element else { return self.clone() };
        let components =
            self.bytes.chunks_exact(self.stride).flat_map(|it| &it[..length * scalar.size()]);
        Array::new(&Type::Scalar(scalar), components.copied().collect())
    }

    pub fn element(&self) -> &Type {
        &self.element
    }

    pub fn count(&self) -> usize {
        self.bytes.len() / self.stride
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The width and the height, if the data has two dimensions.
    pub fn grid(&self) -> Option<(usize, usize)> {
        self.width.map(|width| (width, self.count() / width))
    }

    fn get(&self, index: usize, lane: &Lane) -> Number {
        lane.scalar.read(&self.bytes[index * self.stride + lane.offset..])
    }

    /// One lane of some elements.
    fn column(&self, lane: &Lane, elements: std::ops::Range<usize>) -> impl Iterator<Item = f64> {
        let bytes = &self.bytes[elements.start * self.stride..elements.end * self.stride];
        bytes.chunks_exact(self.stride).map(|it| lane.scalar.read(&it[lane.offset..]).to_f64())
    }

    /// Sets every number, in order, from its element's index and its lane.
    fn set_all(&mut self, mut number: impl FnMut(usize, &Lane) -> Number) {
        for (index, element) in self.bytes.chunks_exact_mut(self.stride).enumerate() {
            for lane in &self.lanes {
                lane.scalar.write(number(index, lane), &mut element[lane.offset..]);
            }
        }
    }
}

#[cfg(test)]
mod fixtures {
    use super::*;

    pub(crate) const FLOAT: Type = Type::Scalar(Scalar::Float);

    /// `struct { float3 position; uchar kind; short ids[2]; }`
    pub(crate) fn body() -> Type {
        let field = |name: &str, offset, ty| Field { name: name.to_owned(), offset, ty };
        let fields = vec![
            field("position", 0, Type::Vector(Scalar::Float, 3)),
            field("kind", 16, Type::Scalar(Scalar::UChar)),
            field("ids", 18, Type::Array(Box::new(Type::Scalar(Scalar::Short)), 2)),
        ];
        Type::Record(Record { name: "Body".to_owned(), size: 32, is_union: false, fields })
    }

    pub(crate) fn array(element: &Type, values: serde_json::Value) -> Array {
        Array::from_values(element, values.as_array().unwrap()).unwrap()
    }

    /// Every element's numbers, as the table shows them.
    pub(crate) fn text(array: &Array) -> String {
        let rows = array.page(0, 1000).rows;
        rows.iter().map(|it| it.join(" ")).collect::<Vec<_>>().join(", ")
    }
}
