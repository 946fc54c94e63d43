/* This ISA has load-linked and store-conditional. */
#include "../linking/reservations.h"

int main(void)
{
    return check_reservations();
}
