//! Enumerations whose variants have a spelling.

/// Defines an enumeration with `ALL`, `name` and `from_name`.
#[macro_export]
macro_rules! spelled {
    ($(#[$doc:meta])* $visibility:vis $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            $visibility const ALL: [$name; [$($text),*].len()] = [$($name::$variant,)*];

            $visibility fn name(self) -> &'static str {
                match self { $($name::$variant => $text,)* }
            }

            $visibility fn from_name(name: &str) -> Option<$name> {
                match name { $($text => Some($name::$variant),)* _ => None }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}
