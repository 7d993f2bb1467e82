//! Exponentiation by fixed windows, over any product and any table.

use cyclesmith_crypto::internals::{adx_product, bits_at};
use num_bigint::BigUint;

use super::modulus::{Limbs, Modulus};
use super::product::{ALMOST, FOLDING, FULL, interleaved, reduce_fully, separate};
use super::table::{Layout, Table};
use crate::experiment::Lack;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// Interleaved, in loops that take any length. The rest are compiled for theirs.
    AnySize,
    Interleaved,
    Separate,
    Almost,
    Folding,
    /// The library's almost-Montgomery product.
    Adx,
}

type Product<const N: usize> = dyn FnMut(&Modulus<N>, &mut Limbs<N>, Option<&Limbs<N>>);

/// Makes `value * factor / R` in place. No factor means a square.
pub(super) struct Multiplier<const N: usize> {
    pub(super) modulus: Modulus<N>,
    product: Box<Product<N>>,
}

impl Method {
    pub(super) fn r_limbs(self, limbs: usize) -> usize {
        if self == Self::Folding {
            limbs / 4
        } else {
            limbs
        }
    }

    pub(super) fn multiplier<const N: usize>(
        self,
        modulus: &BigUint,
    ) -> Result<Multiplier<N>, Lack> {
        let product: Box<Product<N>> = match self {
            Self::AnySize => Box::new(interleaved::<N, true>),
            Self::Interleaved => Box::new(interleaved::<N, false>),
            Self::Separate => Box::new(separate::<N, FULL>),
            Self::Almost => Box::new(separate::<N, ALMOST>),
            Self::Folding => Box::new(separate::<N, FOLDING>),
            Self::Adx => {
                let (product, mut wide) = (adx_product().ok_or(Lack("adx"))?, [[0; N]; 2]);
                Box::new(move |modulus, value, factor| {
                    let (factor, wide) = (factor.map(|limbs| &limbs[..]), wide.as_flattened_mut());
                    product(value, factor, wide, &modulus.value, modulus.inverse[0]);
                })
            }
        };
        let modulus = Modulus::new(modulus, self.r_limbs(N));
        Ok(Multiplier { modulus, product })
    }
}

impl<const N: usize> Multiplier<N> {
    #[inline(always)]
    pub(super) fn run(&mut self, value: &mut Limbs<N>, factor: Option<&Limbs<N>>) {
        (self.product)(&self.modulus, value, factor);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Recipe {
    pub(super) method: Method,
    /// RSAZ's: the table's first entry is a constant, its even entries are squares, and the top
    /// window is a plain read.
    pub(super) savings: bool,
    pub(super) layout: Layout,
}

pub(super) struct Power<const N: usize> {
    recipe: Recipe,
    multiplier: Multiplier<N>,
    table: Box<dyn Table<N>>,
}

impl<const N: usize> Power<N> {
    pub(super) fn new(recipe: Recipe, modulus: &BigUint) -> Result<Self, Lack> {
        Ok(Self {
            recipe,
            multiplier: recipe.method.multiplier(modulus)?,
            table: recipe.layout.table()?,
        })
    }

    /// Raises the residue `value` to `exponent`.
    pub(super) fn raise(&mut self, value: &mut Limbs<N>, exponent: &Limbs<N>) {
        let unit = std::array::from_fn(|limb| u64::from(limb == 0));
        let window = self.recipe.layout.window();
        let digit = |index: usize| bits_at(exponent, index * window, window) as usize;
        self.fill_table(value, &unit);

        let mut digits = (64 * N).div_ceil(window);
        if self.recipe.savings {
            digits -= 1;
            self.table.load(digit(digits), value);
        } else {
            self.table.load(0, value);
        }
        let mut entry = unit;
        for index in (0..digits).rev() {
            self.table.load(digit(index), &mut entry);
            for _ in 0..window {
                self.multiplier.run(value, None);
            }
            self.multiplier.run(value, Some(&entry));
        }
        self.multiplier.run(value, Some(&unit));
        reduce_fully(false, value, &self.multiplier.modulus.value);
    }

    fn fill_table(&mut self, base: &Limbs<N>, unit: &Limbs<N>) {
        let (multiplier, savings) = (&mut self.multiplier, self.recipe.savings);
        let mut powers = [multiplier.modulus.r_squared; 32];
        multiplier.run(&mut powers[1], Some(base));
        if savings {
            powers[0] = multiplier.modulus.one;
        } else {
            multiplier.run(&mut powers[0], Some(unit));
        }
        let (base, powers) = (powers[1], &mut powers[..1 << self.recipe.layout.window()]);
        for index in 2..powers.len() {
            let squared = savings && index % 2 == 0;
            powers[index] = powers[if squared { index / 2 } else { index - 1 }];
            multiplier.run(&mut powers[index], (!squared).then_some(&base));
        }
        for (index, power) in powers.iter().enumerate() {
            self.table.store(index, power);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::rc::Rc;

    use super::super::modulus::{limbs, number};
    use super::*;

    const METHODS: [Method; 5] = [
        Method::AnySize,
        Method::Interleaved,
        Method::Separate,
        Method::Almost,
        Method::Folding,
    ];

    /// The extremes make every carry, and both of folding's last subtractions.
    #[test]
    fn powers_are_right_at_the_extremes_of_modulus_base_and_exponent() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut any = || number(&[(); 8].map(|()| random.u64(..)));
        let (least, most) = (number(&[1, 0, 0, 0, 0, 0, 0, 1 << 63]), number(&[!0; 8]));
        for modulus in [&least, &most, &(any() | &least)] {
            for base in [0u8.into(), 1u8.into(), modulus - 1u8, any() % modulus] {
                for (exponent, savings) in
                    [(0u8.into(), true), (most.clone(), false), (any(), true)]
                {
                    let expected = base.modpow(&exponent, modulus);
                    for method in METHODS {
                        let layout = Layout::Dwords;
                        let recipe = Recipe {
                            method,
                            savings,
                            layout,
                        };
                        let mut value = limbs::<8>(&base);
                        Power::new(recipe, modulus)
                            .unwrap()
                            .raise(&mut value, &limbs(&exponent));
                        assert_eq!(number(&value), expected, "{base} ^ {exponent} % {modulus}");
                    }
                }
            }
        }
    }

    #[test]
    fn the_windows_and_the_savings_make_the_products_that_they_should() {
        for (savings, layout, squares, products) in [
            // The tutorial's 515 and 135, and the product that leaves Montgomery's form.
            (false, Layout::Bytes, 515, 136),
            (true, Layout::Words, 510 + 15, 102 + 15 + 2),
            (true, Layout::Dwords, 508 + 7, 127 + 7 + 2),
        ] {
            let method = Method::Almost;
            let recipe = Recipe {
                method,
                savings,
                layout,
            };
            let mut power = Power::<8>::new(recipe, &number(&[!0; 8])).unwrap();
            let counts = Rc::new([Cell::new(0), Cell::new(0)]);
            let counter = counts.clone();
            power.multiplier.product = Box::new(move |_, _, factor| {
                counter[usize::from(factor.is_some())].update(|count| count + 1)
            });
            power.raise(&mut [0; 8], &[0; 8]);
            assert_eq!([counts[0].get(), counts[1].get()], [squares, products]);
        }
    }
}
