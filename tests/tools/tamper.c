/* Copies a trace with some bytes of its records' data replaced, and with valid checksums: the way
 * to provoke a divergence.
 *
 * usage: tamper TRACE COPY RECORD FROM TO */
#include "trace/reader.h"
#include "trace/writer.h"

#include <fcntl.h>

int main(int count, char **arguments)
{
    if (count != 6 || strlen(arguments[4]) != strlen(arguments[5]))
        fail("usage: tamper TRACE COPY RECORD FROM TO");
    TraceReader *reader = reader_open(arguments[1], true);
    TraceWriter *writer =
        writer_open((int)must(creat(arguments[2], 0600), "create the copy"), arguments[2]);
    size_t size = strlen(arguments[4]);
    bool changed = false;
    for (Record record; reader_next(reader, &record);) {
        char *found = memmem(record.data, record.size, arguments[4], size);
        if (found && strcmp(record_layouts[record.kind].name, arguments[3]) == 0) {
            memcpy(found, arguments[5], size);
            changed = true;
        }
        writer_append(writer, &record);
    }
    writer_close(writer);
    reader_close(reader);
    return !changed;
}
