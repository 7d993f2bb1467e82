//! The S-boxes as circuits. Bits go in and come out least significant first.
//! Written by the example `circuits des 1 500000`.

use crate::legacy::word::Bits;

/// 63 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s1<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = x0 ^ x1; let t1 = x3 ^ t0; let t2 = x1 & !t1; let t3 = x2 ^ t2;
    let t4 = x3 ^ t3; let t5 = t0 & !t4; let t6 = x4 & !t5; let t7 = x5 ^ t3;
    let t8 = x3 & !t5; let t9 = t7 ^ t8; let t10 = t9 & !t0; let t11 = !t9;
    let t12 = !x4; let t13 = x0 ^ t12; let t14 = x3 & !x1; let t15 = t13 & t14;
    let t16 = t11 & !t15; let t17 = t10 | t16; let t18 = t13 ^ t17; let t19 = t12 | t18;
    let t20 = t11 ^ t14; let t21 = t19 & !t20; let t22 = t17 ^ t21; let t23 = x5 & !t22;
    let t24 = t7 ^ t23; let t25 = t6 ^ t24; let t26 = x3 | t20; let t27 = t21 | t26;
    let t28 = t27 & !t8; let t29 = x0 ^ t26; let t30 = t29 & !x2; let t31 = t19 & !t30;
    let t32 = t11 & t31; let t33 = t28 | t32; let t34 = x1 | t7; let t35 = x1 | t8;
    let t36 = t35 & !t22; let t37 = t36 & !t5; let t38 = t15 ^ t37; let t39 = t2 | t38;
    let t40 = t11 & !t39; let t41 = t34 ^ t40; let t42 = t20 & !t13; let t43 = x3 & t24;
    let t44 = t31 | t43; let t45 = t42 & !t44; let t46 = t41 & !t45; let t47 = t29 & t46;
    let t48 = t33 ^ t47; let t49 = t12 ^ t48; let t50 = t32 & !t40; let t51 = t28 & !t44;
    let t52 = t35 & !t51; let t53 = t19 & !t42; let t54 = t52 ^ t53; let t55 = t50 | t54;
    let t56 = t43 ^ t55; let t57 = t46 & !t54; let t58 = t3 & t57; let t59 = t34 & !t3;
    let t60 = t13 ^ t59; let t61 = t39 ^ t60; let t62 = t58 ^ t61;
    [t25, t49, t56, t62]
}

/// 58 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s2<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = !x1; let t1 = x0 | t0; let t2 = x1 & x2; let t3 = x0 & !x3;
    let t4 = x3 ^ t2; let t5 = x4 ^ t4; let t6 = x1 ^ t5; let t7 = t3 ^ t6;
    let t8 = t2 | t7; let t9 = t1 & t8; let t10 = x5 & !t9; let t11 = x3 & !x1;
    let t12 = t10 ^ t11; let t13 = t12 ^ x2; let t14 = x0 & t10; let t15 = t13 | t14;
    let t16 = x4 & !x0; let t17 = t9 & !t4; let t18 = x2 ^ t17; let t19 = t18 ^ x3;
    let t20 = t16 | t19; let t21 = t1 | t20; let t22 = t6 ^ t21; let t23 = t1 | t22;
    let t24 = x0 & t5; let t25 = t23 & !t24; let t26 = t15 ^ t25; let t27 = x5 & !x3;
    let t28 = t0 | t27; let t29 = t19 | t28; let t30 = x2 & !t27; let t31 = t30 & !x1;
    let t32 = t10 ^ t18; let t33 = x4 & t32; let t34 = x1 & !t16; let t35 = t33 | t34;
    let t36 = t6 ^ t23; let t37 = x5 ^ t36; let t38 = x0 ^ t37; let t39 = t35 ^ t38;
    let t40 = t21 & !t39; let t41 = t28 ^ t40; let t42 = t12 & !t41; let t43 = t3 | t42;
    let t44 = t18 & !t22; let t45 = x4 & t25; let t46 = t44 | t45; let t47 = x5 & t32;
    let t48 = t46 ^ t47; let t49 = t43 & t48; let t50 = x4 ^ t49; let t51 = t31 ^ t50;
    let t52 = t29 ^ t51; let t53 = t2 ^ t20; let t54 = t22 & !t53; let t55 = t37 ^ t54;
    let t56 = t23 & !t55; let t57 = t46 ^ t56;
    [t26, t52, t57, t41]
}

/// 66 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s3<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = !x2; let t1 = x1 ^ t0; let t2 = !x3; let t3 = t1 ^ t2;
    let t4 = x2 & t3; let t5 = x3 & !t1; let t6 = x0 ^ t5; let t7 = x5 ^ t6;
    let t8 = t4 ^ t7; let t9 = x4 ^ t8; let t10 = t2 ^ t9; let t11 = t10 & !x2;
    let t12 = t9 | t11; let t13 = t3 & t12; let t14 = x5 ^ x3; let t15 = t14 & !x1;
    let t16 = t13 & !t15; let t17 = t2 & !t16; let t18 = t17 ^ x0; let t19 = t0 & !t18;
    let t20 = t8 | t14; let t21 = t0 ^ t20; let t22 = x5 | t15; let t23 = t18 & !t16;
    let t24 = t22 & !t23; let t25 = t21 & !t24; let t26 = t6 | t25; let t27 = t10 | t26;
    let t28 = x4 & t27; let t29 = t28 & !t24; let t30 = t5 ^ t29; let t31 = t2 | t27;
    let t32 = x1 & t31; let t33 = t30 & !t32; let t34 = t19 ^ t33; let t35 = x5 & t34;
    let t36 = t9 ^ t35; let t37 = t32 & !t10; let t38 = t37 | t15; let t39 = t6 | t38;
    let t40 = t17 ^ t39; let t41 = t29 ^ t40; let t42 = t30 & !t24; let t43 = t0 | t42;
    let t44 = x4 & !t43; let t45 = t41 | t44; let t46 = x3 | t23; let t47 = t23 & !x4;
    let t48 = t46 & !t47; let t49 = t18 & t48; let t50 = t12 & t19; let t51 = t26 & !t50;
    let t52 = t49 ^ t51; let t53 = t43 | t45; let t54 = t25 ^ t53; let t55 = t52 & !t54;
    let t56 = t12 ^ t48; let t57 = t55 ^ t56; let t58 = t31 & !t57; let t59 = t43 ^ t58;
    let t60 = t59 & !t11; let t61 = t36 | t46; let t62 = t61 & !t24; let t63 = t52 ^ t59;
    let t64 = t62 ^ t63; let t65 = t31 & !t64;
    [t36, t45, t60, t65]
}

/// 62 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s4<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = !x2; let t1 = x1 ^ t0; let t2 = t0 | t1; let t3 = t2 ^ x3;
    let t4 = x0 ^ t3; let t5 = x3 & x4; let t6 = t4 | t5; let t7 = x4 ^ t1;
    let t8 = x1 ^ t3; let t9 = t1 & !t3; let t10 = t8 ^ t9; let t11 = t3 | t10;
    let t12 = t1 ^ t11; let t13 = x0 ^ t11; let t14 = t12 | t13; let t15 = x4 ^ t14;
    let t16 = t7 & !t15; let t17 = t6 ^ t16; let t18 = x0 & !t0; let t19 = t11 ^ t17;
    let t20 = x2 & !t19; let t21 = t13 ^ t20; let t22 = x4 ^ t21; let t23 = t18 ^ t22;
    let t24 = x5 ^ t8; let t25 = t24 & !t17; let t26 = t23 & !t25; let t27 = t10 & !t26;
    let t28 = x5 & !t27; let t29 = t17 ^ t28; let t30 = t2 & x5; let t31 = t30 & !t29;
    let t32 = x1 & t31; let t33 = t22 ^ t32; let t34 = t14 ^ t33; let t35 = x0 ^ t24;
    let t36 = t31 ^ t35; let t37 = t8 & t19; let t38 = t36 | t37; let t39 = t34 ^ t38;
    let t40 = t10 & !t35; let t41 = t19 | t40; let t42 = t25 ^ t41; let t43 = t5 | t22;
    let t44 = t5 ^ t18; let t45 = t44 & !t21; let t46 = t43 & !t45; let t47 = x3 | t12;
    let t48 = t36 ^ t46; let t49 = t10 | t48; let t50 = t24 & t49; let t51 = t47 ^ t50;
    let t52 = t10 | t22; let t53 = t51 & !t52; let t54 = t46 ^ t53; let t55 = t42 ^ t54;
    let t56 = t17 | t21; let t57 = x1 ^ t56; let t58 = t53 | t57; let t59 = t44 ^ t51;
    let t60 = x0 ^ t59; let t61 = t58 ^ t60;
    [t29, t39, t55, t61]
}

/// 69 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s5<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = x1 ^ x3; let t1 = x5 ^ t0; let t2 = x1 & !x3; let t3 = x2 ^ t2;
    let t4 = x1 | t3; let t5 = t0 & t4; let t6 = x0 ^ t5; let t7 = x3 & t6;
    let t8 = t4 | t7; let t9 = x2 ^ t8; let t10 = x1 ^ x4; let t11 = t9 ^ t10;
    let t12 = t11 | t3; let t13 = t12 ^ t3; let t14 = t4 & !t1; let t15 = t6 & !t14;
    let t16 = t13 ^ t15; let t17 = t16 & !x0; let t18 = x5 | t13; let t19 = x4 & t18;
    let t20 = t12 & !x4; let t21 = t6 ^ t20; let t22 = t19 | t21; let t23 = x0 & !t22;
    let t24 = x0 & t3; let t25 = x1 & !t6; let t26 = t1 ^ t21; let t27 = t26 & !t9;
    let t28 = t25 ^ t27; let t29 = t26 & !x3; let t30 = t28 | t29; let t31 = t24 ^ t30;
    let t32 = t23 ^ t31; let t33 = x5 & t32; let t34 = t33 & !t9; let t35 = x4 | t34;
    let t36 = t17 ^ t35; let t37 = t7 ^ t36; let t38 = x0 & t13; let t39 = t37 | t38;
    let t40 = t1 ^ t39; let t41 = x3 | t1; let t42 = x2 ^ t41; let t43 = t1 ^ t4;
    let t44 = t38 ^ t43; let t45 = x4 & !t44; let t46 = t42 & t45; let t47 = t26 ^ t46;
    let t48 = t5 ^ t47; let t49 = t48 & !t31; let t50 = t32 | t15; let t51 = x0 ^ t50;
    let t52 = t51 & !t29; let t53 = t52 & !t25; let t54 = !t33; let t55 = t3 ^ t54;
    let t56 = t53 | t55; let t57 = t56 & !t23; let t58 = t11 ^ t57; let t59 = t49 | t58;
    let t60 = t23 ^ t59; let t61 = t42 & t0; let t62 = t9 & !t51; let t63 = t61 | t62;
    let t64 = t0 ^ t47; let t65 = t63 ^ t64; let t66 = t19 ^ t61; let t67 = x0 ^ t52;
    let t68 = t66 ^ t67;
    [t40, t60, t65, t68]
}

/// 73 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s6<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = !x2; let t1 = t0 ^ x3; let t2 = t1 & !x1; let t3 = !x3;
    let t4 = x1 & t3; let t5 = t2 ^ t4; let t6 = x0 ^ t0; let t7 = t5 ^ t6;
    let t8 = t3 ^ t4; let t9 = t8 | t0; let t10 = t9 & x0; let t11 = t1 & !t8;
    let t12 = x1 ^ t11; let t13 = t10 ^ t12; let t14 = x4 & t5; let t15 = t7 & !t10;
    let t16 = t14 & !t15; let t17 = t13 ^ t16; let t18 = x4 ^ t17; let t19 = t3 ^ t18;
    let t20 = t13 & !t16; let t21 = x5 & !t20; let t22 = t8 ^ t21; let t23 = t19 ^ t22;
    let t24 = t7 ^ t23; let t25 = t2 & !x0; let t26 = t24 | t25; let t27 = x1 | t6;
    let t28 = t9 | t13; let t29 = t18 & t28; let t30 = t27 ^ t29; let t31 = t21 ^ t30;
    let t32 = t31 & !t1; let t33 = t26 ^ t32; let t34 = t9 | t33; let t35 = x5 ^ t34;
    let t36 = t10 | t35; let t37 = t7 & !t29; let t38 = t35 | t37; let t39 = t38 & !t4;
    let t40 = t12 | t39; let t41 = t7 ^ t40; let t42 = t0 ^ t41; let t43 = x4 & !t31;
    let t44 = t42 ^ t43; let t45 = t34 & t44; let t46 = t36 ^ t45; let t47 = t26 & !t9;
    let t48 = t46 ^ t47; let t49 = t12 ^ t48; let t50 = t8 ^ t49; let t51 = x2 ^ t30;
    let t52 = x4 & t51; let t53 = x4 & t42; let t54 = t24 & !t35; let t55 = x3 ^ t54;
    let t56 = t53 ^ t55; let t57 = x5 & t56; let t58 = t46 ^ t57; let t59 = t52 ^ t58;
    let t60 = t2 | t19; let t61 = x3 | t20; let t62 = t61 & !t57; let t63 = t33 ^ t62;
    let t64 = t50 ^ t63; let t65 = t15 | t64; let t66 = t57 ^ t65; let t67 = t6 ^ t34;
    let t68 = x5 | t65; let t69 = t67 & t68; let t70 = t66 ^ t69; let t71 = t60 ^ t70;
    let t72 = t59 ^ t71;
    [t24, t50, t59, t72]
}

/// 61 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s7<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = x1 ^ x2; let t1 = x2 & t0; let t2 = x0 & t1; let t3 = x3 ^ t2;
    let t4 = t3 & !x4; let t5 = x5 ^ t3; let t6 = x3 ^ t0; let t7 = t6 & !t1;
    let t8 = x4 ^ t7; let t9 = x0 ^ t8; let t10 = t5 ^ t9; let t11 = t4 ^ t10;
    let t12 = !x5; let t13 = t9 & !t12; let t14 = t6 & t13; let t15 = t14 & !t8;
    let t16 = t11 ^ t15; let t17 = x1 | t2; let t18 = t16 & !t14; let t19 = x5 | t16;
    let t20 = x0 ^ t19; let t21 = x2 & t20; let t22 = t0 | t19; let t23 = t21 ^ t22;
    let t24 = t3 & !t9; let t25 = t5 ^ t17; let t26 = t25 & !t16; let t27 = t24 ^ t26;
    let t28 = t22 ^ t27; let t29 = x3 & t28; let t30 = t23 & !t29; let t31 = t18 ^ t30;
    let t32 = x1 | t12; let t33 = t9 & t21; let t34 = t32 & !t33; let t35 = x1 & t34;
    let t36 = t0 ^ t13; let t37 = t6 & t21; let t38 = t29 | t37; let t39 = x0 ^ t38;
    let t40 = t24 ^ t39; let t41 = x4 & !t40; let t42 = t37 | t41; let t43 = t36 ^ t42;
    let t44 = t25 & !t43; let t45 = t35 | t44; let t46 = x4 & !t45; let t47 = t31 ^ t46;
    let t48 = t17 ^ t47; let t49 = t34 ^ t43; let t50 = t14 | t49; let t51 = t5 | t21;
    let t52 = t49 & !t29; let t53 = t51 ^ t52; let t54 = t39 & t53; let t55 = t13 | t54;
    let t56 = t36 & t40; let t57 = t35 & !t56; let t58 = t55 ^ t57; let t59 = t52 & !t34;
    let t60 = t58 & !t59;
    [t16, t48, t50, t60]
}

/// 68 gates.
#[rustfmt::skip]
#[inline(always)]
pub(crate) fn s8<W: Bits>([x0, x1, x2, x3, x4, x5]: [W; 6]) -> [W; 4] {
    let t0 = x1 | x2; let t1 = t0 & !x0; let t2 = x3 ^ t0; let t3 = x1 ^ t2;
    let t4 = x2 ^ t3; let t5 = x0 | t4; let t6 = x2 | t1; let t7 = t2 ^ t5;
    let t8 = t6 ^ t7; let t9 = x4 ^ t8; let t10 = x0 ^ t9; let t11 = t10 & !t6;
    let t12 = t2 & t11; let t13 = t5 & !t12; let t14 = t1 | t13; let t15 = t14 & !x5;
    let t16 = t10 & x4; let t17 = !t2; let t18 = t16 ^ t17; let t19 = t13 ^ t18;
    let t20 = t0 & !t4; let t21 = t19 ^ t20; let t22 = t15 ^ t21; let t23 = x1 & !x3;
    let t24 = t19 & !t15; let t25 = t23 & !t24; let t26 = x4 & t25; let t27 = t26 | t11;
    let t28 = x5 ^ t27; let t29 = t28 & t3; let t30 = t29 & !t5; let t31 = t22 & !t30;
    let t32 = x5 & !t1; let t33 = t32 ^ t4; let t34 = t14 ^ t27; let t35 = x4 | t23;
    let t36 = t29 & !t2; let t37 = t35 ^ t36; let t38 = t34 & t37; let t39 = t33 ^ t38;
    let t40 = t21 | x0; let t41 = t19 ^ t40; let t42 = t30 ^ t41; let t43 = t10 | t31;
    let t44 = t42 ^ t43; let t45 = t44 & !t23; let t46 = t3 ^ t45; let t47 = t46 & x4;
    let t48 = t9 ^ t47; let t49 = t33 & !t48; let t50 = t49 | t18; let t51 = t12 ^ t27;
    let t52 = t50 & !t51; let t53 = t17 & !x5; let t54 = t35 ^ t53; let t55 = x2 & !t24;
    let t56 = t54 & t55; let t57 = t29 & t31; let t58 = x0 & !t57; let t59 = t58 | t30;
    let t60 = t56 ^ t59; let t61 = t52 ^ t60; let t62 = t29 & t58; let t63 = x5 & t50;
    let t64 = t35 ^ t63; let t65 = t47 ^ t64; let t66 = t44 ^ t65; let t67 = t62 | t66;
    [t31, t39, t61, t67]
}
