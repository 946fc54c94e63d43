/* A library for dlopen.c, built twice: the same layout with different code. */
#ifndef PLUGIN_NUMBER
#define PLUGIN_NUMBER 0
#endif

int plugin_number(void);

int plugin_number(void)
{
    return PLUGIN_NUMBER;
}
