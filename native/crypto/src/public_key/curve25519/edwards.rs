//! Points on `y^2 - x^2 = 1 + d x^2 y^2`, in the extended coordinates of Hisil, Wong, Carter and Dawson.
//! Their formulas have no special case.

use alloc::boxed::Box;
use alloc::vec::Vec;

use once_cell::race::OnceBox;

use super::{Bytes, Coordinate, Prime, bytes, without_top_bit};
use crate::Backend;
use crate::public_key::Error;
use crate::public_key::error::require;
use crate::public_key::field::{
    Digits, Field, Layout, MOST_LANES, Portable, Table, in_field, invert_all, odd_digits, words_of,
};
use crate::simd::each;
use crate::wipe::{CollectWiped, WipedVec};

const D: [u64; 4] = words_of("52036cee2b6ffe738cc740797779e89800700a4d4141d8ab75eb4dca135978a3");
const ROOT_OF_MINUS_ONE: [u64; 4] =
    words_of("2b8324804fc1df0b2b4d00993dfbd7a72f431806ad2fe478c4ee1b274a0ea0b0");
const BASE: [[u64; 4]; 2] = [
    words_of("216936d3cd6e53fec0a4e231fdd6dc5c692cc7609525a7b2c9562d608f25d51a"),
    words_of("6666666666666666666666666666666666666666666666666666666666666658"),
];

pub(super) fn twice_d() -> Coordinate {
    let d = Coordinate::load(Portable, &D);
    d + d
}

/// `X`, `Y`, `T` and `Z`, where `x = X / Z`, `y = Y / Z` and `x y = T / Z`.
#[derive(Clone, Copy)]
pub(super) struct Extended<F: Field>(pub(super) [F::Loose; 4]);

pub(super) type Point = Extended<Coordinate>;

impl<F: Field> Extended<F> {
    /// `Y - X`, `Y + X`, `2 d T` and `2 Z`, which are what an addition needs.
    #[inline(always)]
    fn addend(self, twice_d: F) -> [F; 4] {
        let [x, y, t, z] = self.0;
        [
            F::tight(y - x),
            F::tight(y + x),
            F::tight(t).times(twice_d),
            F::tight(z + z),
        ]
    }

    /// `twice_z` is left out if `Z` is 1.
    #[inline(always)]
    fn plus(self, [difference, sum, scaled_t]: [F; 3], twice_z: Option<F>) -> Self {
        let [x, y, t, z] = self.0;
        let a = F::tight(y - x).mul(difference);
        let b = F::tight(y + x).mul(sum);
        let c = F::tight(t).mul(scaled_t);
        let d = match twice_z {
            Some(twice_z) => F::tight(z).mul(twice_z),
            None => z + z,
        };
        Self::from_ratios([b - a, b + a, d - c, d + c])
    }

    /// The point `(e / g, h / f)`.
    #[inline(always)]
    fn from_ratios(ratios: [F::Loose; 4]) -> Self {
        let [e, h, f, g] = each!(4, |index| F::tight(ratios[index]));
        Self([e.mul(f), g.mul(h), e.mul(h), f.mul(g)])
    }
}

impl Point {
    pub(super) const IDENTITY: Self = Self([
        Coordinate::ZERO,
        Coordinate::ONE,
        Coordinate::ZERO,
        Coordinate::ONE,
    ]);

    pub(super) fn affine([x, y]: [Coordinate; 2]) -> Self {
        Self([x, y, x * y, Coordinate::ONE])
    }

    #[inline(never)]
    pub(super) fn add(&self, other: &Self) -> Self {
        let [difference, sum, scaled_t, twice_z] = other.addend(twice_d());
        self.plus([difference, sum, scaled_t], Some(twice_z))
    }

    #[inline(never)]
    fn double(&self) -> Self {
        let [x, y, _, z] = self.0;
        let [a, b, c, both] = [x, y, z, x + y].map(|value| value * value);
        Self::from_ratios([both - (b + a), b + a, c + c - (b - a), b - a])
    }

    pub(super) fn negated(&self) -> Self {
        let [x, y, t, z] = self.0;
        Self([-x, y, -t, z])
    }

    /// Its time depends on the point.
    pub(super) fn has_small_order(&self) -> bool {
        // Four times such a point is (0, 1) or (0, -1).
        self.double().double().0[0].is_zero() != 0
    }
}

/// The `x` and `y` of each point.
pub(super) fn normalise(points: &[Point]) -> WipedVec<[Coordinate; 2]> {
    let mut inverses = points.iter().map(|point| point.0[3]).wiped();
    invert_all(&mut inverses);
    let pairs = points.iter().zip(inverses.iter());
    pairs
        .map(|(point, &inverse)| [point.0[0] * inverse, point.0[1] * inverse])
        .wiped()
}

pub(super) fn compress([x, y]: [Coordinate; 2]) -> Bytes {
    let mut words = y.words();
    words[3] |= x.words()[0] << 63;
    bytes(words)
}

/// It takes only the one encoding that [`compress`] gives. Its time depends on the bytes.
pub(super) fn decompress(encoded: &Bytes) -> Result<[Coordinate; 2], Error> {
    let y = Coordinate::new(without_top_bit(encoded));
    let above = y * y - Coordinate::ONE;
    let below = y * y * Coordinate::new(D) + Coordinate::ONE;
    let guess = above * power_for_root(above * below);
    let mut roots = [guess, guess * Coordinate::new(ROOT_OF_MINUS_ONE)].into_iter();
    let x = roots
        .find(|&x| (x * x * below - above).is_zero() != 0)
        .ok_or(Error::NotOnCurve)?;
    let x = if x.words()[0] & 1 == u64::from(encoded[31] >> 7) {
        x
    } else {
        -x
    };
    let not_canonical = Error::MalformedKey("its point is not in canonical form");
    require(compress([x, y]) == *encoded, not_canonical).map(|()| [x, y])
}

/// Raises `base` to `(p - 5) / 8`, which is 250 ones and then `01`.
fn power_for_root(base: Coordinate) -> Coordinate {
    let (mut power, mut ones) = (base, 1);
    for bit in (0..7).rev() {
        (power, ones) = (power.square_repeatedly(ones) * power, 2 * ones);
        if 250 >> bit & 1 == 1 {
            (power, ones) = (power * power * base, ones + 1);
        }
    }
    power.square_repeatedly(2) * base
}

/// The base point times a secret whose top bit is clear.
pub(super) fn base_multiple(backend: Backend, scalar: &[u64; 4]) -> Point {
    static TABLES: [OnceBox<Table>; 3] = [const { OnceBox::new() }; 3];
    #[cfg(target_arch = "x86_64")]
    match (backend, crate::cpu::Ifma::get(), crate::cpu::Avx2::get()) {
        (Backend::Ifma, Some(cpu), _) => return comb::<super::Ifma>(cpu, &TABLES[2], scalar),
        (Backend::Avx2, _, Some(cpu)) => return comb::<super::Avx2>(cpu, &TABLES[1], scalar),
        _ => {}
    }
    let _ = backend;
    comb::<Coordinate>(Portable, &TABLES[0], scalar)
}

/// [`base_multiple`] for each scalar.
pub(super) fn base_multiples(backend: Backend, scalars: &[[u64; 4]]) -> WipedVec<Point> {
    let mut points = WipedVec::with_room(scalars.len());
    for scalars in scalars.chunks(MOST_LANES) {
        #[cfg(target_arch = "x86_64")]
        if let (Backend::Ifma, Some(cpu)) = (backend, crate::cpu::Ifma::get())
            && scalars.len() >= crate::public_key::field::FEWEST_SIDE_BY_SIDE
        {
            combs::<super::Ifma>(cpu, scalars, &mut points);
            continue;
        }
        scalars
            .iter()
            .for_each(|scalar| points.push(base_multiple(backend, scalar)));
    }
    points
}

fn table_entries(points: &[Point]) -> Vec<[Coordinate; 3]> {
    let entry = |&[x, y]: &[Coordinate; 2]| [y - x, y + x, x * y * twice_d()];
    normalise(points).iter().map(entry).collect()
}

fn base_table<F: Field<Modulus = Prime>>(table: &OnceBox<Table>, layout: Layout) -> &Table {
    table.get_or_init(|| {
        let base = Point::affine(BASE.map(Coordinate::new));
        Box::new(Table::new::<F, _, 3>(
            layout,
            base,
            Point::add,
            table_entries,
        ))
    })
}

/// A table's entry, for digits of either sign or of none.
#[inline(always)]
fn signed<F: Field>(
    (digits, [minus, plus, scaled_t]): (Digits, [F; 3]),
    zero: F,
    one: F,
) -> [F; 3] {
    [
        (minus.or_where(&digits.is_negative, plus)).or_where(&digits.is_zero, one),
        (plus.or_where(&digits.is_negative, minus)).or_where(&digits.is_zero, one),
        (scaled_t.or_where(&digits.is_negative, zero.minus(scaled_t)))
            .or_where(&digits.is_zero, zero),
    ]
}

/// One scalar in each lane.
#[cfg(target_arch = "x86_64")]
fn combs<F: Field<Modulus = Prime>>(
    cpu: F::Cpu,
    scalars: &[[u64; 4]],
    points: &mut WipedVec<Point>,
) {
    static TABLE: OnceBox<Table> = OnceBox::new();
    let table = base_table::<F>(&TABLE, Layout::Multiples);
    let scalars = scalars.iter().map(|scalar| (scalar, 0)).wiped();
    in_field!(cpu, {
        let (zero, one) = (F::zero(cpu), F::gather(cpu, &[Coordinate::ONE]));
        let mut sum = Extended::<F>([zero.loose(), one.loose(), zero.loose(), one.loose()]);
        for row in 0..table.rows {
            sum = sum.plus(
                signed(table.look_up_each(cpu, row, &scalars), zero, one),
                None,
            );
        }
        let lanes = each!(4, |index| F::tight(sum.0[index]).scatter(scalars.len()));
        (0..scalars.len())
            .for_each(|lane| points.push(Extended(each!(4, |index| lanes[index][lane]))));
    });
}

/// Each lane sums its own windows, and then the lanes are summed in pairs.
fn comb<F: Field<Modulus = Prime>>(
    cpu: F::Cpu,
    table: &OnceBox<Table>,
    scalar: &[u64; 4],
) -> Point {
    let table = base_table::<F>(table, Layout::Windows);
    in_field!(cpu, {
        let (zero, one) = (F::zero(cpu), F::gather(cpu, &[Coordinate::ONE]));
        let twice_d = F::gather(cpu, &[twice_d()]);
        let mut sum = Extended::<F>([zero.loose(), one.loose(), zero.loose(), one.loose()]);
        for row in 0..table.rows {
            sum = sum.plus(signed(table.look_up(cpu, row, scalar, 0), zero, one), None);
        }
        for level in 0..core::hint::black_box(F::LANES.ilog2()).min(F::LANES.ilog2()) {
            let addend = sum.addend(twice_d);
            let [minus, plus, scaled_t, twice_z] =
                each!(4, |index| addend[index].exchange(1 << level));
            sum = sum.plus([minus, plus, scaled_t], Some(twice_z));
        }
        Extended(each!(4, |index| F::tight(sum.0[index]).scatter(1)[0]))
    })
}

/// `point` times a scalar under `2^255`. Its time depends on both.
pub(super) fn public_multiple(backend: Backend, point: &Point, scalar: &[u64; 4]) -> Point {
    let digits = odd_digits(scalar);
    #[cfg(target_arch = "x86_64")]
    if let Some(multiple) = super::quads::public_multiple(backend, point, &digits) {
        return multiple;
    }
    let (_, twice, mut odd) = (backend, point.double(), [*point; 8]);
    for index in 1..8 {
        odd[index] = odd[index - 1].add(&twice);
    }
    digits
        .iter()
        .fold(Point::IDENTITY, |sum, &(doublings, digit)| {
            let sum = (0..doublings).fold(sum, |sum, _| sum.double());
            let addend = &odd[usize::from(digit.unsigned_abs() / 2)];
            match digit {
                0 => sum,
                1.. => sum.add(addend),
                _ => sum.add(&addend.negated()),
            }
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::public_key::KeyKind;

    #[test]
    fn lanes_take_the_scalars_at_the_edges() {
        let words = [0, 1, 32, 33, 0x0820_8208_2082_0820, u64::MAX];
        let scalars = words.map(|word| [[word, 0, 0, 0], [word, word, word, word >> 1]]);
        let multiples = |backend| {
            let points = normalise(&base_multiples(backend, scalars.as_flattened()));
            Vec::from_iter(points.iter().copied().map(compress))
        };
        assert_eq!(
            multiples(KeyKind::Ed25519.backends()[0]),
            multiples(Backend::Scalar)
        );
    }
}
