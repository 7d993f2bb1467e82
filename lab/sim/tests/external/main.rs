//! Our Alpha and RISC-V against binutils and QEMU.

mod binutils;
mod files;
mod qemu;
mod riscv;
mod tools;
