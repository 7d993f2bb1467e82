//! Programs that are built for today's profile, or for what is not simulated.

use crate::support::Folder;

/// Makes `p`, which exits with `a0`. LLVM assembles it, since Debian 12's binutils lack these extensions.
fn assembled(march: &str, code: &str) -> Folder {
    let (folder, bits) = (Folder::new(), &march[2..4]);
    let text =
        format!(".attribute arch, \"{march}\"\n.globl _start\n_start: {code}; li a7, 93; ecall\n");
    folder.write("p.s", text);
    let assemble = format!("llvm-mc-19 -triple=riscv{bits} -filetype=obj p.s -o p.o");
    let link = format!("riscv64-linux-gnu-ld -melf{bits}lriscv p.o -o p");
    folder.shell(&format!("{assemble} && {link}")).succeeds();
    folder
}

#[test]
fn a_program_for_rva23_gets_what_it_declares() {
    let march = "rv64gcb_zic64b_zicbom_zicbop_zicboz_ziccamoa_ziccif_zicclsm_ziccrse_zicntr_zicond_zihintntl_\
                 zihintpause_zihpm_zimop_za64rs_zawrs_zfa_zfhmin_zcb_zcmop_zkt";
    let code = "pause; ntl.all; prefetch.w 0(sp); li a1, 9; csrr a1, hpmcounter31; fli.s fa0, 2.5; \
                fround.s fa0, fa0, rup; fcvt.w.s a0, fa0; c.zext.w a0; add a0, a0, a1; addi a0, a0, -3";
    let folder = assembled(march, code);
    let said = |options: &str| {
        let ran = folder.run(&format!("run --machine u74 {options} --stats s.json p"));
        assert!(ran.0.status.success(), "{}", ran.errors());
        ran.errors()
    };
    let lacking = "`u74` lacks `zicbom`, `zicboz`, `zicond`, `zimop`, `zawrs`, `zfa`, `zfhmin`, `zcb`, `zcmop`, `zbs`, which";
    let warning = said("");
    assert!(
        warning.contains(lacking) && warning.lines().count() == 1,
        "{warning}"
    );
    let has_all =
        "--set isa=rv64+zba+zbb+zbs+zicond+zcb+zcmop+zfa+zfhmin+zicbom+zicboz+zimop+zawrs";
    assert_eq!(said(has_all), "");
}

#[test]
fn floating_point_that_rv32_declares_and_never_uses_is_harmless() {
    let folder = assembled("rv32imafc_zfa_zicond", "li a0, 1; czero.nez a0, a0, a0");
    let ran = folder.run("run --machine ibex --stats s.json p");
    assert!(ran.0.status.success(), "{}", ran.errors());
    assert!(ran.errors().contains("`ibex` lacks `zicond`, which"));
}

#[test]
fn what_a_program_lacks_is_named() {
    assembled("rv64gc_zbb_zcb", "c.sext.b a0")
        .run("run --machine u74 --isa rv64+zbb p")
        .fails(
            1,
            "`c.sext.b a0` of the extension `zcb` with `zbb`: pass `--isa rv64+zbb+zcb`",
        );
    assembled("rv64gc_zabha", "amoadd.b a0, a0, (sp)")
        .run("run --machine u74 p")
        .fails(
            1,
            "it belongs to the narrow atomics extension Zabha, which is not simulated",
        );
    // This has the bits of `c.fsdsp`.
    assembled("rv64imac_zcmp", "cm.push {ra}, -16")
        .run("run --machine u74 p")
        .fails(1, "p is built for `zcmp`, which is not simulated");
}
