/* Start-up code and system calls for a program with no C library, at either word size. */
#if __riscv_xlen == 64
#define LOAD ld
#define STORE sd
#else
#define LOAD lw
#define STORE sw
#endif
/* The registers that a callee must keep, sp aside. */
#define KEPT 3, 4, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27

    .globl _start, system_call, guarded
_start:
    call main
exit:
    li a7, 93
    ecall

system_call:
    mv a7, a3
    ecall
    ret

/* Calls `guarded_function` with the arguments as they are, and exits with 77 if it breaks C's convention. */
guarded:
    lla t0, saved
    .irp register, 1, 2, KEPT
    STORE x\register, 8 * \register(t0)
    .endr
    .irp register, KEPT
    li x\register, 1001 * \register
    .endr
    LOAD t0, guarded_function
    jalr t0
    .irp register, KEPT
    li t0, 1001 * \register
    bne t0, x\register, broken
    .endr
    lla t0, saved
    LOAD t1, 16(t0)
    bne t1, sp, broken
    .irp register, 1, KEPT
    LOAD x\register, 8 * \register(t0)
    .endr
    ret
broken:
    li a0, 77
    j exit

    .bss
    .balign 8
saved:
    .zero 256
    .section .note.GNU-stack, "", @progbits
