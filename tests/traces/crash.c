/* The program of each ISA's crash.trace: small enough to keep. It is built with
 * `-O1 -g -nostdlib -static -Wl,-z,norelro`, and recorded with an empty environment. */
void _start(void);

void _start(void)
{
    int *volatile nowhere = (int *)0x5000;
    *nowhere = 1;
}
