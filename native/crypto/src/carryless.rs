//! Carry-less multiplication by ordinary multiplication, for any CPU whose multiplier takes constant
//! time.

/// The product of two polynomials over GF(2). Keeping every fifth bit leaves four zeros after each,
/// which soak up the carries of the at most thirteen products that meet there.
#[inline(never)]
pub(crate) fn multiply(a: u64, b: u64) -> u128 {
    const FIFTHS: u128 = 0x2108_4210_8421_0842_1084_2108_4210_8421;
    let part = |value: u64, offset: usize| u128::from(value & (FIFTHS << offset) as u64);
    (0..5).fold(0, |product, offset| {
        let terms = (0..5).map(|i| part(a, i) * part(b, (5 + offset - i) % 5));
        product | terms.fold(0, |sum, term| sum ^ term) & FIFTHS << offset
    })
}
