/* cmocka, with the headers that it expects before it. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* base/base.h has a function of that name */

#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
