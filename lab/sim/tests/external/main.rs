//! Our Alpha against binutils and QEMU.

mod binutils;
mod qemu;
mod tools;
