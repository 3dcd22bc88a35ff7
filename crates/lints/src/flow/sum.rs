//! Polynomials with integer coefficients: the normal form in which indices are compared.

base::define_id! {
    /// A value that is not taken apart further.
    Atom
}

const MAX_DEGREE: usize = 3;
const MAX_PRODUCTS: usize = 16;

/// Atoms in descending order, then `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Product([Option<Atom>; MAX_DEGREE]);

impl Product {
    pub(crate) const ONE: Product = Product([None; MAX_DEGREE]);

    pub(crate) fn atoms(self) -> impl Iterator<Item = Atom> {
        self.0.into_iter().flatten()
    }

    fn times(self, other: Product) -> Option<Product> {
        let mut product = Product::ONE;
        for (index, atom) in self.atoms().chain(other.atoms()).enumerate() {
            *product.0.get_mut(index)? = Some(atom);
        }
        Some(product.sorted())
    }

    /// `None` unless `atom` is a factor.
    pub(crate) fn without(mut self, atom: Atom) -> Option<Product> {
        *self.0.iter_mut().find(|it| **it == Some(atom))? = None;
        Some(self.sorted())
    }

    fn sorted(mut self) -> Product {
        self.0.sort_unstable_by(|a, b| b.cmp(a));
        self
    }
}

/// Products in order, each with a coefficient other than zero. Arithmetic wraps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sum(Vec<(Product, i64)>);

impl FromIterator<(Product, i64)> for Sum {
    fn from_iter<I: IntoIterator<Item = (Product, i64)>>(parts: I) -> Sum {
        let mut parts: Vec<_> = parts.into_iter().collect();
        parts.sort_unstable();
        parts.dedup_by(|next, kept| {
            let is_alike = next.0 == kept.0;
            kept.1 = kept.1.wrapping_add(if is_alike { next.1 } else { 0 });
            is_alike
        });
        parts.retain(|it| it.1 != 0);
        Sum(parts)
    }
}

impl Sum {
    pub(crate) fn constant(value: i64) -> Sum {
        Sum::from_iter([(Product::ONE, value)])
    }

    pub(crate) fn atom(atom: Atom) -> Sum {
        Sum(vec![(Product([Some(atom), None, None]), 1)])
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = (Product, i64)> + '_ {
        self.0.iter().copied()
    }

    pub(crate) fn atoms(&self) -> impl Iterator<Item = Atom> + '_ {
        self.parts().flat_map(|it| it.0.atoms())
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn is_small(&self) -> bool {
        self.0.len() <= MAX_PRODUCTS
    }

    pub(crate) fn constant_part(&self) -> i64 {
        self.0.first().filter(|it| it.0 == Product::ONE).map_or(0, |it| it.1)
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        self.atoms().next().is_none().then(|| self.constant_part())
    }

    pub(crate) fn as_atom(&self) -> Option<Atom> {
        match self.0[..] {
            [(Product([atom, None, _]), 1)] => atom,
            _ => None,
        }
    }

    pub(crate) fn plus(&self, other: &Sum) -> Sum {
        self.parts().chain(other.parts()).collect()
    }

    pub(crate) fn minus(&self, other: &Sum) -> Sum {
        self.parts().chain(other.parts().map(|(it, factor)| (it, factor.wrapping_neg()))).collect()
    }

    pub(crate) fn negated(&self) -> Sum {
        Sum::default().minus(self)
    }

    /// `None` if the degree would be too high.
    pub(crate) fn times(&self, other: &Sum) -> Option<Sum> {
        let pairs = self.parts().flat_map(|a| other.parts().map(move |b| (a, b)));
        pairs.map(|(a, b)| Some((a.0.times(b.0)?, a.1.wrapping_mul(b.1)))).collect()
    }

    /// `None` unless `divisor` is one product that divides each of these.
    pub(crate) fn divided(&self, divisor: &Sum) -> Option<Sum> {
        let [(divisor, number)] = divisor.0[..] else { return None };
        let divide = |(product, factor): (Product, i64)| {
            let product = divisor.atoms().try_fold(product, Product::without)?;
            (factor.checked_rem(number)? == 0).then(|| (product, factor / number))
        };
        self.parts().map(divide).collect()
    }

    /// With `value` in place of `atom`, where the degree allows.
    pub(crate) fn substitute(&self, atom: Atom, value: &Sum) -> Sum {
        let replace = |(product, factor): (Product, i64)| {
            let replaced =
                product.without(atom).and_then(|rest| Sum(vec![(rest, factor)]).times(value));
            replaced.map_or_else(|| vec![(product, factor)], |it| it.0)
        };
        self.parts().flat_map(replace).collect()
    }

    /// The products that satisfy the predicate, and the others.
    pub(crate) fn partition(&self, is_wanted: impl Fn(Product) -> bool) -> (Sum, Sum) {
        let (wanted, others) = self.parts().partition(|it| is_wanted(it.0));
        (Sum(wanted), Sum(others))
    }

    /// Assumes that every atom is non-negative, as ids, sizes and strides are.
    pub(crate) fn is_positive(&self) -> bool {
        self.constant_part() > 0 && self.parts().all(|it| it.1 > 0)
    }
}
