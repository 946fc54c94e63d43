/* Text files as people save them: with a byte-order mark or without, and any kind of line end. */
#ifndef BASE_LINES_H
#define BASE_LINES_H

#include "base/vector.h"

/* Blank lines are kept, so an index is a line's number less one. */
Strings split_lines(const char *text);

/* Ends Reprise if the file cannot be read, is not text, or has more than `limit` bytes. */
Strings read_lines(const char *path, size_t limit);

/* Such as 500ms, 1.5s, 5m or 90; 0 if the text is none. */
uint64_t duration_of_text(const char *text);

/* As a new string that duration_of_text reads back, to the microsecond. */
char *text_of_duration(uint64_t nanoseconds);

#endif
