/* The runtime is one position-independent block of code and constants, with its gates first. */
SECTIONS
{
    . = 0;
    .text : { KEEP(*(.gates)) *(.text .text.*) *(.rodata .rodata.*) }
    .writable : { *(.data .data.* .bss .bss.* .got .got.plt .toc) }
    /DISCARD/ : { *(.eh_frame .note.* .comment) }
}
ASSERT(SIZEOF(.writable) == 0, "the runtime can have no data of its own")
ASSERT(SIZEOF(.text) <= 0x10000, "the runtime has outgrown its place in the window")
