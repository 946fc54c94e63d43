/* Memory that is mapped for writing alone can be read too, so what the kernel puts there counts. */
#include "check.h"

int main(void)
{
    volatile uint64_t *word = map(PAGE, PROT_WRITE, MAP_PRIVATE, -1);
    CHECK_EQ(read(open("/dev/urandom", O_RDONLY), (void *)word, sizeof *word), sizeof *word);
    SAY("%" PRIx64, *word);
    return passed("write-only memory");
}
