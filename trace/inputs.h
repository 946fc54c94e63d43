/* Knowing a file again without keeping it. */
#ifndef TRACE_INPUTS_H
#define TRACE_INPUTS_H

#include "base/base.h"

/* False unless it is a regular file that can be read. Of a large one only the two ends count: there
 * an ELF file has its build id, and an archive the checksums of its members. */
bool input_digest(const char *path, uint64_t *size, uint64_t *digest);

#endif
