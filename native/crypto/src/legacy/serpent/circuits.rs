//! The S-boxes as circuits. Bits go in and come out least significant first.
//! Written by the example `circuits serpent 8 300000`.

use crate::legacy::word::Bits;

/// 14 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s0<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = x0 ^ x3; let t1 = t0 & !x1; let t2 = x3 ^ t1; let t3 = !t2;
    let t4 = x0 ^ x2; let t5 = t1 ^ t4; let t6 = x0 | x3; let t7 = x1 ^ t6;
    let t8 = x2 ^ t7; let t9 = t5 & t8; let t10 = t3 ^ t9; let t11 = t10 ^ t5;
    let t12 = t2 & !t5; let t13 = t7 ^ t12;
    [t10, t11, t13, t8]
}

/// 14 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn inverse_s0<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = !x1; let t1 = x1 ^ x0; let t2 = x3 & !t1; let t3 = t0 ^ t2;
    let t4 = t0 & !t1; let t5 = x2 ^ t4; let t6 = t3 & t5; let t7 = x3 ^ t1;
    let t8 = t6 ^ t7; let t9 = t3 ^ t5; let t10 = t8 & !t9; let t11 = t3 ^ t10;
    let t12 = x3 ^ t5; let t13 = t9 ^ t8;
    [t8, t11, t12, t13]
}

/// 14 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s1<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = !x1; let t1 = x0 ^ t0; let t2 = t1 | x3; let t3 = x1 ^ t2;
    let t4 = x0 | t0; let t5 = x2 ^ t4; let t6 = t3 ^ t5; let t7 = x3 ^ t5;
    let t8 = t1 ^ t7; let t9 = t6 & t8; let t10 = t9 ^ t5; let t11 = t3 | t5;
    let t12 = t11 ^ t8; let t13 = t12 ^ t6;
    [t10, t12, t7, t13]
}

/// 14 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn inverse_s1<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = x1 ^ x3; let t1 = x0 & !t0; let t2 = x1 ^ t1; let t3 = !t2;
    let t4 = x2 ^ t0; let t5 = t2 ^ t4; let t6 = x3 & !x1; let t7 = x0 ^ t6;
    let t8 = x2 ^ t7; let t9 = t5 & !t8; let t10 = t3 ^ t9; let t11 = t4 ^ t9;
    let t12 = t3 | t5; let t13 = t7 ^ t12;
    [t10, t11, t13, t8]
}

/// 14 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s2<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = x2 ^ x1; let t1 = x0 & x2; let t2 = x3 ^ t1; let t3 = t0 ^ t2;
    let t4 = x0 | x3; let t5 = x1 ^ t4; let t6 = x0 ^ t0; let t7 = t5 & t6;
    let t8 = t2 ^ t7; let t9 = t5 & !t8; let t10 = t9 ^ t6; let t11 = t2 & !t5;
    let t12 = !t11; let t13 = t6 ^ t12;
    [t3, t10, t8, t13]
}

/// 13 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn inverse_s2<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = x3 ^ x0; let t1 = x1 ^ x2; let t2 = x3 | t1; let t3 = x2 ^ t2;
    let t4 = t0 & !t3; let t5 = t4 ^ t1; let t6 = x0 ^ t5; let t7 = t3 | t6;
    let t8 = t0 ^ t7; let t9 = !t5; let t10 = t3 ^ t9; let t11 = t10 & !t8;
    let t12 = t5 ^ t11;
    [t8, t6, t10, t12]
}

/// 15 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s3<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = x1 ^ x0; let t1 = x3 & !x0; let t2 = t1 ^ x2; let t3 = x1 & !x3;
    let t4 = x2 ^ t3; let t5 = t2 & !t4; let t6 = t0 ^ t5; let t7 = x1 & !t0;
    let t8 = t4 & !t7; let t9 = x3 ^ t0; let t10 = t8 ^ t9; let t11 = t6 & t10;
    let t12 = t2 ^ t8; let t13 = t11 ^ t12; let t14 = t4 ^ t11;
    [t6, t13, t10, t14]
}

/// 15 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn inverse_s3<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = x1 ^ x2; let t1 = x1 & !x2; let t2 = x0 ^ t1; let t3 = x3 | t2;
    let t4 = t0 ^ t3; let t5 = x3 ^ x1; let t6 = t5 & !t2; let t7 = x3 ^ t6;
    let t8 = t4 & !t7; let t9 = t2 ^ t7; let t10 = t8 ^ t9; let t11 = t0 ^ t2;
    let t12 = t3 & !t11; let t13 = t5 ^ t12; let t14 = t8 ^ t12;
    [t4, t10, t13, t14]
}

/// 15 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s4<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = !x1; let t1 = t0 & !x3; let t2 = x2 ^ t1; let t3 = x0 ^ t0;
    let t4 = t3 ^ x3; let t5 = x0 & t4; let t6 = t2 ^ t5; let t7 = x2 | x3;
    let t8 = t4 & t7; let t9 = t3 & !t8; let t10 = t2 ^ t9; let t11 = x0 & t2;
    let t12 = t8 | t11; let t13 = x1 | t6; let t14 = t4 ^ t13;
    [t6, t10, t12, t14]
}

/// 15 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn inverse_s4<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = !x0; let t1 = x2 & x3; let t2 = t1 ^ x1; let t3 = t0 & !t2;
    let t4 = x1 | x3; let t5 = x0 & t4; let t6 = x2 ^ t5; let t7 = x3 ^ t6;
    let t8 = t3 ^ t7; let t9 = t0 & !t8; let t10 = t2 ^ t9; let t11 = t2 ^ t6;
    let t12 = t8 & !t11; let t13 = t1 | t5; let t14 = t12 ^ t13;
    [t8, t10, t14, t11]
}

/// 15 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s5<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = !x3; let t1 = x1 ^ t0; let t2 = x0 & !t1; let t3 = t0 & !x1;
    let t4 = x2 ^ t3; let t5 = t2 ^ t4; let t6 = t1 ^ x0; let t7 = t0 & !t5;
    let t8 = t6 ^ t7; let t9 = x0 | x1; let t10 = x2 ^ t9; let t11 = t10 & t5;
    let t12 = t6 ^ t11; let t13 = t10 & !t2; let t14 = t0 ^ t13;
    [t5, t8, t12, t14]
}

/// 14 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn inverse_s5<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = x3 & !x0; let t1 = t0 ^ x2; let t2 = x1 ^ t1; let t3 = x0 & !x2;
    let t4 = t2 & !t3; let t5 = x3 ^ t4; let t6 = x1 | t5; let t7 = t6 ^ x0;
    let t8 = t2 ^ t7; let t9 = t5 | t7; let t10 = t1 ^ t9; let t11 = t8 | t10;
    let t12 = t2 ^ t11; let t13 = !t5;
    [t8, t10, t12, t13]
}

/// 14 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s6<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = x0 & x3; let t1 = x2 ^ t0; let t2 = x1 ^ t1; let t3 = x0 ^ x3;
    let t4 = t2 & !t3; let t5 = x3 ^ t4; let t6 = t1 & !t5; let t7 = !t2;
    let t8 = t3 ^ t7; let t9 = t6 ^ t8; let t10 = t5 & !t1; let t11 = t8 ^ t10;
    let t12 = t11 & !t9; let t13 = t1 ^ t12;
    [t9, t7, t11, t13]
}

/// 14 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn inverse_s6<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = x0 ^ x2; let t1 = x2 & !x0; let t2 = x3 ^ t1; let t3 = t0 & !t2;
    let t4 = t3 ^ x2; let t5 = x1 ^ t4; let t6 = t4 & !x1; let t7 = x1 ^ t2;
    let t8 = !t7; let t9 = t0 ^ t8; let t10 = t6 ^ t9; let t11 = t5 ^ t10;
    let t12 = t9 & !t5; let t13 = t2 ^ t12;
    [t11, t8, t13, t10]
}

/// 16 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s7<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = x1 & x2; let t1 = x3 ^ t0; let t2 = x2 ^ t1; let t3 = !x0;
    let t4 = x2 | x3; let t5 = t3 ^ t4; let t6 = x1 ^ x2; let t7 = x0 ^ t6;
    let t8 = t5 | t7; let t9 = t2 ^ t8; let t10 = x0 & !t2; let t11 = t7 & !t10;
    let t12 = t1 ^ t11; let t13 = t9 & !t5; let t14 = t11 ^ t13; let t15 = t6 ^ t10;
    [t9, t12, t14, t15]
}

/// 16 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn inverse_s7<W: Bits>([x0, x1, x2, x3]: [W; 4]) -> [W; 4] {
    let t0 = x3 ^ x2; let t1 = t0 & !x0; let t2 = x0 ^ x1; let t3 = !t2;
    let t4 = t3 ^ x2; let t5 = x1 | t0; let t6 = x2 | t1; let t7 = t5 & t6;
    let t8 = t4 & !t7; let t9 = t1 ^ t8; let t10 = t4 ^ t5; let t11 = t7 ^ t10;
    let t12 = x3 ^ t11; let t13 = t11 ^ t8; let t14 = t3 & !t10; let t15 = t0 ^ t14;
    [t9, t12, t13, t15]
}
