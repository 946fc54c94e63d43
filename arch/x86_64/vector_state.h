/* An XSAVE image holds things that depend on the host and on when the kernel last switched tasks:
 * which components are "in use", and the address of the last x87 instruction, which is in the code
 * cache. This makes an image a function of the register values alone. Freestanding. */
#ifndef ARCH_VECTOR_STATE_H
#define ARCH_VECTOR_STATE_H

#include "isa.h"

/* Offsets in the image: Intel SDM volume 1, 10.5.1 and 13.4. */
enum {
    STATE_X87_POINTERS = 5, /* a reserved byte, the opcode, the code and data pointers */
    STATE_MXCSR = 24,
    STATE_MXCSR_MASK = 28,
    STATE_X87_REGISTERS = 32,
    STATE_XMM = 160,
    STATE_LEGACY_END = 416,
    STATE_SOFTWARE = 464,
    STATE_HEADER = 512,
    STATE_HEADER_END = 576,
    FIRST_EXTENDED_COMPONENT = 2,
    COMPONENT_LIMIT = 8
};

enum { COMPONENT_X87 = 1, COMPONENT_SSE = 2, COMPONENT_AVX = 4, MXCSR_VALID = 0xffff };

static inline void normalise_vector_state(uint8_t *image, const CpuModel *cpu)
{
    __builtin_memset(image + STATE_X87_POINTERS, 0, STATE_MXCSR - STATE_X87_POINTERS);
    uint32_t mxcsr_mask = MXCSR_VALID;
    __builtin_memcpy(image + STATE_MXCSR_MASK, &mxcsr_mask, sizeof mxcsr_mask);
    for (unsigned slot = STATE_X87_REGISTERS; slot < STATE_XMM; slot += 16)
        __builtin_memset(image + slot + 10, 0, 6);
    __builtin_memset(image + STATE_LEGACY_END, 0, STATE_HEADER_END - STATE_LEGACY_END);

    /* Calling a zeroed component unused keeps Intel's SSE code off its slow path. */
    image[STATE_HEADER] = COMPONENT_X87 | COMPONENT_SSE;
    for (unsigned i = FIRST_EXTENDED_COMPONENT; i < COMPONENT_LIMIT; i++) {
        uint64_t bits = 0;
        for (unsigned at = 0; at < cpu->components[i].size; at += sizeof bits) {
            uint64_t word;
            __builtin_memcpy(&word, image + cpu->components[i].offset + at, sizeof word);
            bits |= word;
        }
        image[STATE_HEADER] |= (bits != 0) << i;
    }
}

#endif
