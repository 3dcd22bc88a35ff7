//! The type of an element, with the layout that the device gives it.

use std::fmt;

use crate::Scalar;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Type {
    Scalar(Scalar),
    Vector(Scalar, usize),
    Array(Box<Type>, usize),
    Record(Record),
}

/// A struct or a union.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    pub name: String,
    pub size: usize,
    pub is_union: bool,
    pub fields: Vec<Field>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    pub ty: Type,
}

/// One number in an element.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lane {
    /// What follows an element's name to reach it, such as `.position.x`.
    pub path: String,
    /// The names of the struct fields on that path, such as `.position`.
    pub field: String,
    pub offset: usize,
    pub scalar: Scalar,
}

impl Type {
    /// A scalar for one component, and else a vector.
    pub fn of(scalar: Scalar, components: usize) -> Type {
        if components == 1 { Type::Scalar(scalar) } else { Type::Vector(scalar, components) }
    }

    /// A scalar or a vector type by its name in OpenCL C, such as `float4`.
    pub fn from_name(name: &str) -> Option<Type> {
        let (scalar, digits) =
            name.split_at(name.find(|it: char| it.is_ascii_digit()).unwrap_or(name.len()));
        let scalar = Scalar::from_name(scalar).filter(|it| *it != Scalar::Bool)?;
        match digits {
            "" => Some(Type::Scalar(scalar)),
            "2" | "3" | "4" | "8" | "16" => Some(Type::Vector(scalar, digits.parse().ok()?)),
            _ => None,
        }
    }

    /// Whether [`Type::lanes`] leaves out bytes that hold data, as a union's longer members do.
    pub fn has_union(&self) -> bool {
        match self {
            Type::Scalar(_) | Type::Vector(..) => false,
            Type::Array(element, _) => element.has_union(),
            Type::Record(record) => {
                record.is_union || record.fields.iter().any(|it| it.ty.has_union())
            }
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Type::Scalar(scalar) => scalar.size(),
            Type::Vector(scalar, length) => scalar.size() * length.next_power_of_two(),
            Type::Array(element, length) => element.size().saturating_mul(*length),
            Type::Record(record) => record.size,
        }
    }

    /// The type and the number of a scalar's or a vector's components.
    pub fn components(&self) -> Option<(Scalar, usize)> {
        match *self {
            Type::Scalar(scalar) => Some((scalar, 1)),
            Type::Vector(scalar, length) => Some((scalar, length)),
            Type::Array(..) | Type::Record(_) => None,
        }
    }

    /// A union counts as its first member.
    pub fn lanes(&self) -> Vec<Lane> {
        let mut lanes = Vec::new();
        self.add_lanes("", "", 0, &mut lanes);
        lanes
    }

    fn add_lanes(&self, path: &str, field: &str, offset: usize, lanes: &mut Vec<Lane>) {
        match self {
            &Type::Scalar(scalar) => {
                lanes.push(Lane { path: path.to_owned(), field: field.to_owned(), offset, scalar })
            }
            &Type::Vector(scalar, length) => lanes.extend((0..length).map(|index| {
                let path = match length {
                    ..=4 => format!("{path}.{}", &"xyzw"[index..=index]),
                    _ => format!("{path}.s{index:x}"),
                };
                Lane {
                    path,
                    field: field.to_owned(),
                    offset: offset + index * scalar.size(),
                    scalar,
                }
            })),
            Type::Array(element, length) => {
                for index in 0..*length {
                    let offset = offset + index * element.size();
                    element.add_lanes(&format!("{path}[{index}]"), field, offset, lanes);
                }
            }
            Type::Record(record) => {
                for member in
                    record.fields.iter().take(if record.is_union { 1 } else { usize::MAX })
                {
                    let [path, field] = [path, field].map(|it| format!("{it}.{}", member.name));
                    member.ty.add_lanes(&path, &field, offset + member.offset, lanes);
                }
            }
        }
    }
}

impl Lane {
    /// The lane's name as a column heading.
    pub(crate) fn name(&self) -> &str {
        self.path.trim_start_matches('.')
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Scalar(scalar) => write!(f, "{scalar}"),
            Type::Vector(scalar, length) => write!(f, "{scalar}{length}"),
            Type::Array(element, length) => write!(f, "{element}[{length}]"),
            Type::Record(record) => f.write_str(&record.name),
        }
    }
}
