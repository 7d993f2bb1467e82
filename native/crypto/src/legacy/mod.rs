//! Ciphers for old data and for study. `docs/systems/legacy.md` gives each one's technique and timing
//! behaviour. All that is particular to a block cipher is in its module's `describe!`.

// Away from x86-64, what only the vector kernels use is left over.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

mod blowfish;
mod des;
mod description;
mod idea;
mod mars;
pub(crate) mod rc4;
mod rc5;
mod rc6;
mod scalar;
mod serpent;
mod twofish;
mod word;
#[cfg(target_arch = "x86_64")]
mod x86;

description::ciphers! {
    Blowfish => blowfish,
    Des => des,
    TripleDes => des::triple,
    Idea => idea,
    Mars => mars,
    Rc5 => rc5,
    Rc6 => rc6,
    Serpent => serpent,
    Twofish => twofish,
}
