/* The program in the traces beside it, one for each format version. Two threads race on a hash
 * through every kind of transfer, while a timer interrupts them and one of them patches code. It
 * has no C library, and uses no instruction that leaves a flag undefined, so that its traces hold
 * nothing but itself and replay on any processor.
 *
 * cc -nostdlib -static -s -o sample sample.S */
#include <asm/unistd.h>

.intel_syntax noprefix
.macro sys number, a=0, b=0, c=0, d=0, e=0, f=0
    mov eax, \number
    mov rdi, \a
    mov rsi, \b
    mov rdx, \c
    mov r10, \d
    mov r8, \e
    mov r9, \f
    syscall
.endm

.text
mix:
    mov rax, [hash]
    lea rax, [rax + rax * 8 + 1]
    add rax, rbx
    mov [hash], rax
    ret

work:
    mov ebx, 1000000
1:  call mix
    call forward
    call r12
    mov edx, offset 2f
    jmp rdx
2:  paddq xmm1, [hash]
    movzx eax, bx
    cmp eax, 0
    jne 3f
    inc dword ptr [r12 + 3]
    sys __NR_clock_gettime, 1, "offset time"
    sys __NR_getrandom, "offset time", 4
    mov rax, [time]
    add rax, [time + 8]
    add [hash], rax
3:  sub ebx, 1
    jnz 1b
    ret

forward:
    jmp mix

patched:
    add rbp, 0x1000
    ret

on_alarm:
    mov rax, [rdx + 168] /* the interrupted pc */
    add [hash], rax
    ret

restore:
    sys __NR_rt_sigreturn

.globl _start
_start:
    sys __NR_mmap, 0, 4096, 7, 0x22, -1
    mov r12, rax
    mov rax, [patched]
    mov [r12], rax
    sys __NR_rt_sigaction, 14, "offset action", 0, 8
    sys __NR_setitimer, 0, "offset period"
    sys __NR_clone, 0x250f00, "offset stack", 0, "offset alive"
    mov r13, rax
    call work
    add [hash], rbp
    cmp r13, 0
    jne 1f
    sys __NR_exit
1:  sys __NR_futex, "offset alive", 0, 1
    cmp dword ptr [alive], 0
    jne 1b
    mov ecx, 0
2:  movzx eax, byte ptr [hash + rcx]
3:  sub eax, 26
    jae 3b
    add eax, 'a' + 26
    mov [line + rcx], al
    add ecx, 1
    cmp ecx, 8
    jne 2b
    sys __NR_write, 1, "offset line", 9
    sys __NR_exit_group, 3

.data
.balign 16
hash: .quad 0, 0
time: .quad 0, 0
action: .quad on_alarm, 0x4000004, restore, 0
period: .quad 0, 3000, 0, 3000
alive: .long 1
line: .ascii "........\n"
.bss
.balign 16
.skip 16384
stack:
