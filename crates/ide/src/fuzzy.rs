//! Fuzzy matching of a name against what the user has typed.

/// The quality of a match, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Prefix,
    PrefixInOtherCase,
    /// `ggi` for `get_global_id`, or `global_id`.
    Scattered,
}

/// Bit sets of a name's letters, which rule out most names that do not [`fit`], without a look at their text.
#[derive(Clone, Copy)]
pub(crate) struct Letters {
    all: u32,
    initials: u32,
}

impl Letters {
    pub(crate) fn of(name: &str) -> Letters {
        let name = name.as_bytes();
        let set = |places: &mut dyn Iterator<Item = usize>| {
            places.fold(0, |set, at| set | 1 << (name[at] % 32))
        };
        Letters {
            all: set(&mut (0..name.len())),
            initials: set(&mut (0..name.len()).filter(|at| starts_word(name, *at))),
        }
    }

    pub(crate) fn typed(typed: &str) -> Letters {
        Letters {
            initials: typed.bytes().next().map_or(0, |first| 1 << (first % 32)),
            ..Letters::of(typed)
        }
    }

    pub(crate) fn may_fit(self, typed: Letters) -> bool {
        self.all & typed.all == typed.all && self.initials & typed.initials == typed.initials
    }
}

#[inline]
fn starts_word(name: &[u8], at: usize) -> bool {
    at == 0
        || name[at - 1] == b'_'
        || name[at].is_ascii_uppercase() && name[at - 1].is_ascii_lowercase()
}

/// The first letter typed must start a word of the name, as in VS Code's own filter.
#[inline]
pub(crate) fn fit(typed: &str, name: &str) -> Option<Fit> {
    let (typed, name) = (typed.as_bytes(), name.as_bytes());
    let Some((first, rest)) = typed.split_first() else { return Some(Fit::Prefix) };
    let last_start = name.len().checked_sub(typed.len())?;

    let (lower, upper) = (first.to_ascii_lowercase(), first.to_ascii_uppercase());
    let mut places = name[..=last_start].iter().enumerate();
    let (start, _) =
        places.find(|&(at, &it)| (it == lower || it == upper) && starts_word(name, at))?;
    let mut letters = name[start + 1..].iter();
    if !rest.iter().all(|wanted| letters.any(|it| it.eq_ignore_ascii_case(wanted))) {
        return None;
    }
    Some(match &name[..typed.len()] {
        prefix if prefix == typed => Fit::Prefix,
        prefix if prefix.eq_ignore_ascii_case(typed) => Fit::PrefixInOtherCase,
        _ => Fit::Scattered,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_must_come_in_order_from_the_start_of_a_word() {
        assert_eq!(fit("get_g", "get_global_id"), Some(Fit::Prefix));
        assert_eq!(fit("clk", "CLK_R"), Some(Fit::PrefixInOtherCase));
        assert_eq!(fit("ggi", "get_global_id"), Some(Fit::Scattered));
        assert_eq!(fit("size", "blockSize"), Some(Fit::Scattered));
        assert_eq!(fit("lobal", "get_global_id"), None);
        assert_eq!(fit("idg", "get_global_id"), None);
        assert_eq!(fit("longer", "long"), None);
    }
}
