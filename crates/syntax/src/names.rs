//! Interned token texts.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::layered::clone_to_grow;
use crate::token::{KEYWORDS, TokenKind};

base::define_id! {
    /// The text of an identifier or a literal. It means something only to the [`Names`] that it came from.
    Name
}

impl Name {
    /// The text of tokens that have none of their own: punctuation.
    pub const EMPTY: Name = Name::new(KEYWORDS.len());

    /// The kind of an identifier with this text.
    #[inline]
    pub(crate) fn keyword(self) -> Option<TokenKind> {
        KEYWORDS.get(self.index()).map(|&(_, kind)| kind)
    }
}

/// The table of names. It is three flat buffers, so each analysis starts from a copy and none outlives its analysis.
pub struct Names {
    text: String,
    ranges: Vec<(u32, u32)>,
    table: HashTable<Name>,
}

impl Clone for Names {
    fn clone(&self) -> Self {
        let text = String::with_capacity(self.text.len() * 2) + &self.text;
        Self { text, ranges: clone_to_grow(&self.ranges), table: self.table.clone() }
    }
}

impl Default for Names {
    fn default() -> Self {
        let mut names =
            Self { text: String::new(), ranges: Vec::new(), table: HashTable::with_capacity(2048) };
        for (keyword, _) in KEYWORDS {
            names.intern(keyword);
        }
        names.intern("");
        names
    }
}

impl Names {
    #[inline]
    pub fn intern(&mut self, text: &str) -> Name {
        match self.find(text) {
            Some(name) => name,
            None => self.insert(text),
        }
    }

    #[inline]
    pub fn find(&self, text: &str) -> Option<Name> {
        let is_text = |name: &Name| {
            let (start, end) = self.ranges[name.index()];
            let known = &self.text.as_bytes()[start as usize..end as usize];
            // Names are short, and this loop beats a call to memcmp.
            known.len() == text.len() && known.iter().zip(text.as_bytes()).all(|(a, b)| a == b)
        };
        self.table.find(FxBuildHasher.hash_one(text), is_text).copied()
    }

    #[inline]
    pub fn text(&self, name: Name) -> &str {
        let (start, end) = self.ranges[name.index()];
        &self.text[start as usize..end as usize]
    }

    /// One more than the highest [`Name::index`], for tables indexed by name.
    pub fn count(&self) -> usize {
        self.ranges.len()
    }

    fn insert(&mut self, text: &str) -> Name {
        let name = Name::new(self.ranges.len());
        self.ranges.push((self.text.len() as u32, (self.text.len() + text.len()) as u32));
        self.text.push_str(text);
        self.table.insert_unique(FxBuildHasher.hash_one(text), name, |other| {
            let (start, end) = self.ranges[other.index()];
            FxBuildHasher.hash_one(&self.text[start as usize..end as usize])
        });
        name
    }
}
