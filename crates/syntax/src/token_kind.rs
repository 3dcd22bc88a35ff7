//! The kinds of tokens, with the spellings of punctuation and keywords.

macro_rules! token_kinds {
    (punctuation { $($mark:ident $text:literal)* } keywords { $($keyword:ident $($spelling:literal)+)* }) => {
        /// The lexer calls every word an `Identifier`; keywords get their kinds after preprocessing.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum TokenKind {
            End,
            Comment,
            /// In a macro's body, a parameter.
            MacroParameter,
            /// Never leaves the preprocessor.
            MacroEnd,
            /// A stray character, or a quote that is never closed.
            Invalid,
            Number,
            Character,
            String,
            $($mark,)*
            Identifier,
            $($keyword,)*
        }

        impl TokenKind {
            /// The text of a punctuation mark.
            pub fn punctuation(self) -> Option<&'static str> {
                match self {
                    $(TokenKind::$mark => Some($text),)*
                    _ => None,
                }
            }
        }

        /// Every spelling of every keyword.
        pub const KEYWORDS: &[(&str, TokenKind)] = &[$($(($spelling, TokenKind::$keyword),)+)*];
    };
}

token_kinds! {
    punctuation {
        OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
        Dot "." Arrow "->" Ellipsis "..." Comma "," Semicolon ";" Colon ":" Question "?" Hash "#" HashHash "##"
        Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Bar "|" Caret "^" Tilde "~" Bang "!"
        PlusPlus "++" MinusMinus "--" AmpAmp "&&" BarBar "||" ShiftLeft "<<" ShiftRight ">>"
        Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!="
        Equal "=" PlusEqual "+=" MinusEqual "-=" StarEqual "*=" SlashEqual "/=" PercentEqual "%="
        AmpEqual "&=" BarEqual "|=" CaretEqual "^=" ShiftLeftEqual "<<=" ShiftRightEqual ">>="
    }
    keywords {
        Break "break" Case "case" Continue "continue" Default "default" Do "do" Else "else" For "for" Goto "goto"
        If "if" Return "return" Switch "switch" While "while" Asm "__asm__" "__asm" Label "__label__"
        True "true" False "false" SizeOf "sizeof" AlignOf "_Alignof" "__alignof__" "__alignof" VecStep "vec_step"
        GenericSelection "_Generic" Extension "__extension__" StaticAssert "_Static_assert"
        // The keywords from here on can start a declaration.
        Typedef "typedef" Extern "extern" Static "static" Auto "auto" Register "register"
        Inline "inline" "__inline" "__inline__" NoReturn "_Noreturn" Kernel "kernel" "__kernel"
        Attribute "__attribute__" "__attribute" AlignAs "_Alignas"
        Const "const" "__const" "__const__" Volatile "volatile" "__volatile" "__volatile__"
        Restrict "restrict" "__restrict" "__restrict__"
        Global "global" "__global" Local "local" "__local" Constant "constant" "__constant"
        Private "private" "__private" Generic "generic" "__generic"
        ReadOnly "read_only" "__read_only" WriteOnly "write_only" "__write_only" ReadWrite "read_write" "__read_write"
        Pipe "pipe" Atomic "_Atomic" Complex "_Complex" "__complex__"
        Void "void" Bool "bool" "_Bool" Char "char" Short "short" Int "int" Long "long" Int128 "__int128"
        Half "half" "__fp16" "_Float16" Float "float" Double "double"
        Signed "signed" "__signed" "__signed__" Unsigned "unsigned"
        Struct "struct" Union "union" Enum "enum" TypeOf "__typeof__" "__typeof" AutoType "__auto_type"
    }
}

impl TokenKind {
    /// An identifier or a keyword.
    pub fn is_word(self) -> bool {
        self >= TokenKind::Identifier
    }

    /// A keyword that can start a declaration.
    pub fn is_specifier(self) -> bool {
        self >= TokenKind::Typedef
    }

    /// Whether tokens of this kind carry their text as a name.
    pub(crate) fn has_text(self) -> bool {
        self >= TokenKind::Identifier || (TokenKind::Invalid..=TokenKind::String).contains(&self)
    }
}
