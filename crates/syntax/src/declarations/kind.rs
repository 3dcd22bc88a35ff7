//! What a name stands for, as far as an icon or a colour cares.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Kernel,
    Function,
    Method,
    Variable,
    Parameter,
    Field,
    Enumerator,
    Struct,
    Union,
    Enum,
    Typedef,
    Namespace,
    Macro,
    Label,
}

impl Kind {
    pub fn is_callable(self) -> bool {
        matches!(self, Kind::Kernel | Kind::Function | Kind::Method)
    }

    pub fn is_tag(self) -> bool {
        matches!(self, Kind::Struct | Kind::Union | Kind::Enum)
    }

    pub fn is_type(self) -> bool {
        self.is_tag() || self == Kind::Typedef
    }

    pub fn is_member(self) -> bool {
        matches!(self, Kind::Field | Kind::Method)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Kind::Kernel => "kernel",
            Kind::Function => "function",
            Kind::Method => "method",
            Kind::Variable => "variable",
            Kind::Parameter => "parameter",
            Kind::Field => "field",
            Kind::Enumerator => "enumerator",
            Kind::Struct => "struct",
            Kind::Union => "union",
            Kind::Enum => "enum",
            Kind::Typedef => "type",
            Kind::Namespace => "namespace",
            Kind::Macro => "macro",
            Kind::Label => "label",
        }
    }
}
