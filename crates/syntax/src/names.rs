//! Interned token texts.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::layered::clone_to_grow;
use crate::token_kind::{KEYWORDS, TokenKind};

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

/// The table of names. Each analysis has its own, so no name outlives its analysis.
#[derive(Clone)]
pub struct Names {
    /// The first names, after [`share`](Self::share). A lookup then takes two probes, but a clone copies nothing.
    shared: Option<Arc<Table>>,
    own: Table,
}

/// Three flat buffers, which are quick to copy.
#[derive(Default)]
struct Table {
    /// The index of its first name.
    first: usize,
    text: String,
    ranges: Vec<(u32, u32)>,
    by_text: HashTable<Name>,
}

impl Clone for Table {
    fn clone(&self) -> Self {
        let text = String::with_capacity(self.text.len() * 2) + &self.text;
        Self {
            first: self.first,
            text,
            ranges: clone_to_grow(&self.ranges),
            by_text: self.by_text.clone(),
        }
    }
}

impl Default for Names {
    fn default() -> Self {
        let mut names = Self {
            shared: None,
            own: Table { by_text: HashTable::with_capacity(2048), ..Table::default() },
        };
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
        self.find(text).unwrap_or_else(|| self.own.insert(text))
    }

    #[inline]
    pub fn find(&self, text: &str) -> Option<Name> {
        let hash = FxBuildHasher.hash_one(text);
        self.own.find(hash, text).or_else(|| self.shared.as_ref()?.find(hash, text))
    }

    #[inline]
    pub fn text(&self, name: Name) -> &str {
        let table =
            self.shared.as_deref().filter(|_| name.index() < self.own.first).unwrap_or(&self.own);
        let (start, end) = table.ranges[name.index() - table.first];
        &table.text[start as usize..end as usize]
    }

    /// One more than the highest [`Name::index`], for tables indexed by name.
    pub fn count(&self) -> usize {
        self.own.first + self.own.ranges.len()
    }

    /// Makes clones cheap. Only the first call does anything.
    pub(crate) fn share(&mut self) {
        if self.shared.is_none() {
            let own = Table { first: self.count(), ..Table::default() };
            self.shared = Some(Arc::new(std::mem::replace(&mut self.own, own)));
        }
    }
}

impl Table {
    #[inline]
    fn find(&self, hash: u64, text: &str) -> Option<Name> {
        let is_text = |name: &Name| {
            let (start, end) = self.ranges[name.index() - self.first];
            let known = &self.text.as_bytes()[start as usize..end as usize];
            // Names are short, and this loop beats a call to memcmp.
            known.len() == text.len() && known.iter().zip(text.as_bytes()).all(|(a, b)| a == b)
        };
        self.by_text.find(hash, is_text).copied()
    }

    fn insert(&mut self, text: &str) -> Name {
        let name = Name::new(self.first + self.ranges.len());
        self.ranges.push((self.text.len() as u32, (self.text.len() + text.len()) as u32));
        self.text.push_str(text);
        self.by_text.insert_unique(FxBuildHasher.hash_one(text), name, |other| {
            let (start, end) = self.ranges[other.index() - self.first];
            FxBuildHasher.hash_one(&self.text[start as usize..end as usize])
        });
        name
    }
}
