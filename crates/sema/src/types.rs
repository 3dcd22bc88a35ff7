//! Types. Qualifiers are bits of the handle, so adding or dropping one makes no new entry in the table.

use reference::{Image, Opaque};
use rustc_hash::FxHashMap;
use syntax::tree::Qualifiers;
use syntax::{Layered, List};

use crate::{Access, AddressSpace, Scalar, SymbolId};

/// A qualified type. Equal handles are the same type, but a typedef has its own: use
/// [`Model::is_same_type`](crate::Model::is_same_type).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

/// What a type is, seen through typedefs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// Compatible with every type, so that errors do not cascade.
    Unknown,
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    /// What it points to, which always has an address space.
    Pointer(Type),
    /// The element, which has the qualifiers of the array.
    Array(Type, Length),
    /// A struct or union: see [`Model::record`](crate::Model::record).
    Record(SymbolId),
    Enum(SymbolId, Scalar),
    Function(FunctionType),
    /// A function type, or an unknown one.
    Block(Type),
    /// The packet.
    Pipe(Type),
    Atomic(Scalar),
    Image(Image),
    /// `sampler_t`, `event_t` and the like.
    Opaque(Opaque),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Known(u64),
    /// `[]`
    Unsized,
    /// It has a size that could not be computed.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: Type,
    /// Index the [`Model`](crate::Model) with it.
    pub parameters: List<Type>,
    pub is_variadic: bool,
}

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub alignment: u64,
}

const CONST: u32 = 1;
const VOLATILE: u32 = 2;
const RESTRICT: u32 = 4;
const SPACE: u32 = 7 << 3;
const ACCESS: u32 = 3 << 6;
const QUALIFIERS: u32 = 0xff;

// The table starts with the built-in types, at places that can be computed.
const WIDTHS: [u8; 5] = [2, 3, 4, 8, 16];
const FIRST_SCALAR: usize = 2;
const FIRST_VECTOR: usize = FIRST_SCALAR + Scalar::ALL.len();
const FIRST_ATOMIC: usize = FIRST_VECTOR + Scalar::ALL.len() * WIDTHS.len();
const FIRST_IMAGE: usize = FIRST_ATOMIC + Scalar::ALL.len();
const FIRST_OPAQUE: usize = FIRST_IMAGE + Image::ALL.len();

impl Type {
    pub const UNKNOWN: Type = Type::at(0);
    pub const VOID: Type = Type::at(1);
    pub const INT: Type = Type::scalar(Scalar::Int);

    const fn at(index: usize) -> Type {
        Type((index as u32) << 8)
    }

    fn index(self) -> usize {
        (self.0 >> 8) as usize
    }

    pub const fn scalar(scalar: Scalar) -> Type {
        Type::at(FIRST_SCALAR + scalar as usize)
    }

    /// A width of 1 gives the scalar, and one that OpenCL lacks the unknown type.
    pub fn vector(element: Scalar, width: u8) -> Type {
        match WIDTHS.iter().position(|&known| known == width) {
            Some(position) => Type::at(FIRST_VECTOR + element as usize * WIDTHS.len() + position),
            None if width == 1 => Type::scalar(element),
            None => Type::UNKNOWN,
        }
    }

    pub(crate) fn atomic(scalar: Scalar) -> Type {
        Type::at(FIRST_ATOMIC + scalar as usize)
    }

    pub(crate) fn image(image: Image) -> Type {
        Type::at(FIRST_IMAGE + image as usize)
    }

    pub(crate) fn opaque(opaque: Opaque) -> Type {
        Type::at(FIRST_OPAQUE + opaque as usize)
    }

    pub fn is_const(self) -> bool {
        self.0 & CONST != 0
    }

    pub fn is_volatile(self) -> bool {
        self.0 & VOLATILE != 0
    }

    pub fn is_restrict(self) -> bool {
        self.0 & RESTRICT != 0
    }

    /// Where an object of this type lives. A value has none. For a pointer's, use
    /// [`Model::pointee`](crate::Model::pointee).
    pub fn address_space(self) -> Option<AddressSpace> {
        use AddressSpace::*;
        [None, Some(Private), Some(Global), Some(Local), Some(Constant), Some(Generic), None, None]
            [(self.0 >> 3 & 7) as usize]
    }

    /// Of an image or a pipe, as written. Without one they are read-only.
    pub fn access(self) -> Option<Access> {
        [None, Some(Access::ReadOnly), Some(Access::WriteOnly), Some(Access::ReadWrite)]
            [(self.0 >> 6 & 3) as usize]
    }

    /// The type of a value that is read from such an object. An image keeps its access.
    pub fn unqualified(self) -> Type {
        Type(self.0 & (!QUALIFIERS | ACCESS))
    }

    pub(crate) fn in_space(self, space: AddressSpace) -> Type {
        Type(self.0 & !SPACE | (space as u32 + 1) << 3)
    }

    pub(crate) fn without_space(self) -> Type {
        Type(self.0 & !SPACE)
    }

    pub(crate) fn or_in_space(self, space: AddressSpace) -> Type {
        self.in_space(self.address_space().unwrap_or(space))
    }

    pub(crate) fn with(self, qualifiers: Qualifiers) -> Type {
        let flags = u32::from(qualifiers.is_const) * CONST
            + u32::from(qualifiers.is_volatile) * VOLATILE
            + u32::from(qualifiers.is_restrict) * RESTRICT;
        let ty = qualifiers
            .access
            .map_or(self, |access| Type(self.0 & !ACCESS | (access as u32 + 1) << 6));
        Type(qualifiers.address_space.map_or(ty, |space| ty.in_space(space)).0 | flags)
    }

    /// This type as part of an object of the type `whole`.
    pub(crate) fn within(self, whole: Type) -> Type {
        let kept = if whole.0 & SPACE == 0 { self.0 } else { self.0 & !SPACE };
        Type(kept | whole.0 & (CONST | VOLATILE | SPACE))
    }

    /// Whether the types agree in `const`, `volatile` and address space.
    pub(crate) fn has_same_cv_and_space(self, other: Type) -> bool {
        (self.0 ^ other.0) & (CONST | VOLATILE | SPACE) == 0
    }

    /// The same entry of the table with all the qualifiers of `other`.
    fn qualified_as(self, other: Type) -> Type {
        Type(self.0 & !QUALIFIERS | other.0 & QUALIFIERS)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) kind: TypeKind,
    /// The typedef through which the type was named, and what that was declared as.
    pub(crate) alias: Option<(SymbolId, Type)>,
    /// From `aligned` on a typedef.
    pub(crate) alignment: Option<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Types {
    entries: Layered<Entry>,
    pub(crate) lists: Layered<Type>,
    interned: FxHashMap<TypeKind, Type>,
}

impl Default for Types {
    fn default() -> Types {
        let vectors = Scalar::ALL
            .into_iter()
            .flat_map(|scalar| WIDTHS.map(|width| TypeKind::Vector(scalar, width)));
        let kinds = ([TypeKind::Unknown, TypeKind::Void].into_iter())
            .chain(Scalar::ALL.map(TypeKind::Scalar))
            .chain(vectors)
            .chain(Scalar::ALL.map(TypeKind::Atomic))
            .chain(Image::ALL.map(TypeKind::Image))
            .chain(Opaque::ALL.map(TypeKind::Opaque));
        let mut entries = Layered::default();
        entries.push_list(kinds.map(|kind| Entry { kind, alias: None, alignment: None }));
        Types { entries, lists: Layered::default(), interned: FxHashMap::default() }
    }
}

impl Types {
    #[inline]
    pub(crate) fn entry(&self, ty: Type) -> &Entry {
        &self.entries[ty.index()]
    }

    pub(crate) fn freeze(&mut self) {
        self.entries.freeze();
        self.lists.freeze();
        // Handles need not be unique, so clones may as well start with nothing to copy.
        self.interned = FxHashMap::default();
    }

    pub(crate) fn intern(&mut self, kind: TypeKind) -> Type {
        let add = || Type::at(self.entries.push(Entry { kind, alias: None, alignment: None }));
        *self.interned.entry(kind).or_insert_with(add)
    }

    pub(crate) fn pointer_to(&mut self, pointee: Type) -> Type {
        self.intern(TypeKind::Pointer(pointee))
    }

    /// The element's qualifiers move to the array.
    pub(crate) fn array_of(&mut self, element: Type, length: Length) -> Type {
        self.intern(TypeKind::Array(element.unqualified(), length)).qualified_as(element)
    }

    pub(crate) fn function(
        &mut self,
        result: Type,
        parameters: impl IntoIterator<Item = Type>,
        is_variadic: bool,
    ) -> Type {
        let kind = TypeKind::Function(FunctionType {
            result,
            parameters: self.lists.push_list(parameters),
            is_variadic,
        });
        Type::at(self.entries.push(Entry { kind, alias: None, alignment: None }))
    }

    /// The same type with the alignment that an attribute of its definition asks for.
    pub(crate) fn aligned(&mut self, ty: Type, alignment: Option<u32>) -> Type {
        match alignment {
            Some(_) => Type::at(self.entries.push(Entry { alignment, ..self.entries[ty.index()] })),
            None => ty,
        }
    }

    pub(crate) fn alias(&mut self, typedef: SymbolId, ty: Type, alignment: Option<u32>) -> Type {
        let entry = self.entries[ty.index()];
        let entry = Entry {
            kind: entry.kind,
            alias: Some((typedef, ty)),
            alignment: alignment.or(entry.alignment),
        };
        Type::at(self.entries.push(entry)).qualified_as(ty)
    }
}
