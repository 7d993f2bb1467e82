//! The S-boxes as circuits. Bits go in and come out least significant first.
//! Written by the example `circuits des 2 4000000`.

use crate::legacy::word::Bits;

/// 54 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s1<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = x3 ^ x0; let t1 = t0 & !x1; let t2 = x2 ^ x5; let t3 = t1 ^ t2;
    let t4 = x0 | x2; let t5 = t0 | t2; let t6 = t4 & !t5; let t7 = x4 & !t6;
    let t8 = x0 & t7; let t9 = t0 ^ t8; let t10 = x0 & t1; let t11 = t0 ^ t10;
    let t12 = !t11; let t13 = x1 ^ t12; let t14 = t1 | t12; let t15 = t6 ^ t14;
    let t16 = t15 | t9; let t17 = x2 & t16; let t18 = t13 ^ t17; let t19 = x3 | t7;
    let t20 = x2 & t19; let t21 = t18 ^ t20; let t22 = t21 | t17; let t23 = t22 & !t3;
    let t24 = x4 ^ t23; let t25 = t13 ^ t24; let t26 = t25 & !t10; let t27 = t4 & !t18;
    let t28 = t23 ^ t27; let t29 = t18 & !t15; let t30 = t26 ^ t29; let t31 = t14 ^ t30;
    let t32 = x0 & !t12; let t33 = x4 | t32; let t34 = t33 & !t29; let t35 = t31 & !t34;
    let t36 = t28 & !t35; let t37 = t26 & !t36; let t38 = t9 | t37; let t39 = t3 ^ t38;
    let t40 = t30 ^ t34; let t41 = t39 | t40; let t42 = t36 & t41; let t43 = t2 ^ t42;
    let t44 = t34 & !t43; let t45 = t39 ^ t44; let t46 = t19 & !t41; let t47 = t24 ^ t46;
    let t48 = t6 ^ t35; let t49 = t8 | t48; let t50 = t3 ^ t49; let t51 = t28 | t11;
    let t52 = t34 | t46; let t53 = t51 ^ t52;
    [t45, t47, t50, t53]
}

/// 51 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s2<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = x5 ^ x0; let t1 = x3 & !x5; let t2 = t0 | t1; let t3 = x2 ^ x5;
    let t4 = x0 & x1; let t5 = x4 | t4; let t6 = t3 & !t5; let t7 = x3 ^ t6;
    let t8 = t2 ^ t7; let t9 = t8 & !t0; let t10 = x1 & !t9; let t11 = x0 | t2;
    let t12 = x4 & t11; let t13 = !x0; let t14 = t2 | t13; let t15 = t12 ^ t14;
    let t16 = t10 | t15; let t17 = x1 & !x5; let t18 = t1 | t17; let t19 = t12 | t18;
    let t20 = t12 ^ t8; let t21 = x2 ^ t20; let t22 = t13 ^ t21; let t23 = x1 ^ t22;
    let t24 = t19 & t23; let t25 = t16 & !t24; let t26 = t25 ^ t3; let t27 = t5 & !t10;
    let t28 = t27 & !t22; let t29 = t23 ^ t28; let t30 = t3 ^ t5; let t31 = t29 ^ t30;
    let t32 = x1 | t19; let t33 = t31 & !t14; let t34 = t4 & t24; let t35 = t33 | t34;
    let t36 = x3 & !t27; let t37 = t35 ^ t36; let t38 = t19 & !t6; let t39 = t37 ^ t38;
    let t40 = t8 ^ t18; let t41 = t40 & !t24; let t42 = t39 ^ t41; let t43 = t32 & t42;
    let t44 = t31 ^ t43; let t45 = t21 | x0; let t46 = t17 & !t41; let t47 = t45 & !t46;
    let t48 = t31 ^ t47; let t49 = t2 ^ t22; let t50 = t10 ^ t49;
    [t26, t44, t48, t50]
}

/// 46 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s3<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = x1 & x2; let t1 = x5 & !t0; let t2 = x2 ^ x3; let t3 = t2 & !x1;
    let t4 = x0 ^ t3; let t5 = x3 ^ x5; let t6 = t4 ^ t5; let t7 = x4 ^ t6;
    let t8 = t1 ^ t7; let t9 = x1 | t2; let t10 = !t9; let t11 = t5 & !t6;
    let t12 = x4 | t11; let t13 = x3 & t12; let t14 = t4 ^ t13; let t15 = x0 & t14;
    let t16 = t15 | x2; let t17 = t10 ^ t16; let t18 = x4 ^ t9; let t19 = t12 & !x5;
    let t20 = t18 & !t19; let t21 = x0 & x2; let t22 = t8 | t21; let t23 = t17 & t19;
    let t24 = t22 & !t23; let t25 = t2 ^ t24; let t26 = t13 ^ t25; let t27 = t20 & !t26;
    let t28 = t17 ^ t27; let t29 = t7 ^ t28; let t30 = x0 ^ t29; let t31 = t30 & !t24;
    let t32 = t11 ^ t21; let t33 = x3 & !t32; let t34 = t20 ^ t33; let t35 = t31 ^ t34;
    let t36 = t2 ^ t35; let t37 = t17 | t36; let t38 = t36 & !x0; let t39 = t1 & !t38;
    let t40 = t37 & t39; let t41 = t8 ^ t40; let t42 = t1 ^ t25; let t43 = t29 | t40;
    let t44 = t27 & !t41; let t45 = t43 & !t44;
    [t41, t36, t42, t45]
}

/// 27 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s4<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = x0 ^ x3; let t1 = x1 ^ x3; let t2 = t1 & !x4; let t3 = x2 ^ t2;
    let t4 = x1 ^ t3; let t5 = x4 ^ t4; let t6 = t5 & !t1; let t7 = t4 ^ t6;
    let t8 = t0 & !t7; let t9 = x1 ^ x5; let t10 = t1 & t4; let t11 = t9 & !t10;
    let t12 = t2 ^ t11; let t13 = !t12; let t14 = t13 & !t0; let t15 = t9 & !t6;
    let t16 = t14 ^ t15; let t17 = t16 & !t3; let t18 = t11 ^ t17; let t19 = t8 ^ t18;
    let t20 = t3 | t12; let t21 = x0 ^ t20; let t22 = t7 ^ t21; let t23 = t19 ^ t22;
    let t24 = t13 ^ t23; let t25 = t16 ^ t24; let t26 = t16 ^ t19;
    [t19, t23, t25, t26]
}

/// 65 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s5<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = x0 & !x2; let t1 = x1 & x2; let t2 = t1 | x3; let t3 = t0 | t2;
    let t4 = x4 & !x2; let t5 = x3 ^ t4; let t6 = t0 | t5; let t7 = t3 & t6;
    let t8 = x1 ^ t0; let t9 = x4 ^ t8; let t10 = t0 & !t9; let t11 = t7 & !t10;
    let t12 = x5 ^ t11; let t13 = t3 & !t12; let t14 = t5 ^ t12; let t15 = t3 & !x5;
    let t16 = t11 & t13; let t17 = t16 ^ t14; let t18 = t9 ^ t17; let t19 = x2 ^ t18;
    let t20 = x0 ^ t2; let t21 = t20 | t10; let t22 = t19 ^ t21; let t23 = !x4;
    let t24 = t22 ^ t23; let t25 = t24 & !t18; let t26 = t18 & t22; let t27 = t26 ^ t3;
    let t28 = t27 & !t19; let t29 = x3 ^ t28; let t30 = x0 | t29; let t31 = t25 | t30;
    let t32 = x5 | t29; let t33 = t27 & !t32; let t34 = t25 ^ t33; let t35 = x3 & !t34;
    let t36 = t9 ^ t35; let t37 = t25 & !t36; let t38 = t29 ^ t37; let t39 = t38 & !t20;
    let t40 = t27 ^ t39; let t41 = t16 | t40; let t42 = x1 ^ t41; let t43 = t31 & t42;
    let t44 = t43 & !x2; let t45 = t15 & !t44; let t46 = t45 ^ t36; let t47 = t46 | t26;
    let t48 = t14 ^ t47; let t49 = t48 & !t39; let t50 = t8 | t35; let t51 = t49 ^ t50;
    let t52 = t37 & !t46; let t53 = t10 | t52; let t54 = t44 | t53; let t55 = t51 & !t54;
    let t56 = t13 ^ t55; let t57 = t51 | t3; let t58 = t46 & t57; let t59 = t37 | t58;
    let t60 = t13 ^ t22; let t61 = t43 | t52; let t62 = t5 ^ t34; let t63 = t53 | t62;
    let t64 = t61 ^ t63;
    [t56, t59, t60, t64]
}

/// 50 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s6<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = x1 ^ x4; let t1 = !x2; let t2 = t0 | t1; let t3 = x1 & x2;
    let t4 = t2 & !t3; let t5 = x5 ^ t4; let t6 = x3 & !x1; let t7 = x4 ^ t6;
    let t8 = t5 | t7; let t9 = t8 & x0; let t10 = x2 ^ x3; let t11 = x5 ^ t10;
    let t12 = t9 ^ t11; let t13 = x0 & !t2; let t14 = t12 & !t13; let t15 = x1 ^ t14;
    let t16 = x2 | x3; let t17 = x5 ^ t6; let t18 = x5 & !t15; let t19 = t0 ^ t18;
    let t20 = t17 ^ t19; let t21 = t3 ^ t20; let t22 = t16 & !t21; let t23 = t15 ^ t22;
    let t24 = x0 ^ t23; let t25 = x0 ^ t8; let t26 = t25 & t21; let t27 = t17 | t26;
    let t28 = x3 ^ t18; let t29 = t27 ^ t28; let t30 = t5 | t29; let t31 = x0 ^ t20;
    let t32 = t30 ^ t31; let t33 = x4 & t32; let t34 = t13 ^ t27; let t35 = t7 | t34;
    let t36 = t33 ^ t35; let t37 = t34 & !x3; let t38 = t36 | t37; let t39 = t6 ^ t9;
    let t40 = t0 & !t39; let t41 = t38 & !t40; let t42 = t12 ^ t41; let t43 = t28 & !t0;
    let t44 = x4 ^ t43; let t45 = t25 | t44; let t46 = t6 ^ t12; let t47 = t40 | t46;
    let t48 = t45 & t47; let t49 = !t48;
    [t24, t42, t32, t49]
}

/// 52 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s7<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = !x2; let t1 = x1 & !t0; let t2 = x4 ^ t1; let t3 = t2 ^ t0;
    let t4 = t3 & !x3; let t5 = x0 & x4; let t6 = x5 ^ t5; let t7 = x0 ^ t3;
    let t8 = t6 & !t7; let t9 = x1 ^ t2; let t10 = x5 & !t7; let t11 = t10 | t1;
    let t12 = t7 & t11; let t13 = t11 ^ t12; let t14 = t6 ^ t13; let t15 = x4 | t14;
    let t16 = t10 ^ t15; let t17 = x3 ^ t14; let t18 = t16 & t17; let t19 = t0 & !t9;
    let t20 = t18 ^ t19; let t21 = x5 & !t20; let t22 = t3 | t21; let t23 = x5 & !x0;
    let t24 = t22 & !t23; let t25 = t9 ^ t24; let t26 = x0 ^ t25; let t27 = t8 ^ t26;
    let t28 = t4 ^ t27; let t29 = t27 | x2; let t30 = x5 | t19; let t31 = x3 ^ t30;
    let t32 = t20 | t12; let t33 = x1 & !t32; let t34 = t0 & t30; let t35 = t33 | t34;
    let t36 = t3 & !t11; let t37 = t35 ^ t36; let t38 = t31 ^ t37; let t39 = t29 & !t38;
    let t40 = t8 ^ t33; let t41 = t18 ^ t24; let t42 = t41 & !t36; let t43 = t31 & !t42;
    let t44 = t16 & t33; let t45 = t43 ^ t44; let t46 = t45 & t22; let t47 = t40 & !t46;
    let t48 = t10 ^ t47; let t49 = t5 ^ t48; let t50 = t39 ^ t49; let t51 = t45 ^ t7;
    [t28, t50, t32, t51]
}

/// 57 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s8<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = x2 ^ x3; let t1 = x3 ^ x1; let t2 = x0 & !t1; let t3 = t2 & !x2;
    let t4 = x5 ^ t3; let t5 = t0 ^ t4; let t6 = x4 ^ t5; let t7 = x1 & !t0;
    let t8 = x0 ^ x1; let t9 = t8 & t1; let t10 = t7 ^ t9; let t11 = x4 | t10;
    let t12 = t1 & !x4; let t13 = x1 ^ t12; let t14 = t13 & !t10; let t15 = t4 & !t12;
    let t16 = t6 ^ t15; let t17 = t16 & !t11; let t18 = x2 & !t17; let t19 = t14 | t18;
    let t20 = x5 & !t19; let t21 = t11 ^ t20; let t22 = !t2; let t23 = t3 | t7;
    let t24 = t22 ^ t23; let t25 = t24 & !t8; let t26 = t21 ^ t25; let t27 = x4 ^ t26;
    let t28 = t27 & !t20; let t29 = t6 ^ t28; let t30 = t4 ^ t21; let t31 = x0 & !t30;
    let t32 = t23 & !t31; let t33 = x2 ^ t32; let t34 = x2 & !t31; let t35 = t26 & !t18;
    let t36 = t12 ^ t35; let t37 = t34 & !t36; let t38 = t13 | t37; let t39 = t9 ^ t38;
    let t40 = t39 & x5; let t41 = t40 & !t31; let t42 = t33 & !t41; let t43 = t6 ^ t42;
    let t44 = t32 & !t30; let t45 = t16 ^ t22; let t46 = t44 | t45; let t47 = t39 ^ t46;
    let t48 = t40 & t45; let t49 = t36 | t48; let t50 = t30 & !t0; let t51 = t25 ^ t50;
    let t52 = x0 & t30; let t53 = t51 & !t52; let t54 = t49 ^ t53; let t55 = t22 & !t54;
    let t56 = t31 ^ t55;
    [t29, t43, t47, t56]
}
