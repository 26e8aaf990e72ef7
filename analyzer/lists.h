// Long lists in few characters. Every result is to be freed with g_free.
#ifndef REEF_LISTS_H
#define REEF_LISTS_H

#include <glib.h>

// "0-3,8", and "0-96:32" for every 32nd, from an ascending array of uint32_t. A long list ends in "...".
char *reef_list_of_numbers(const GArray *numbers);

// "login,node[01-16,20]". Sorts `hosts`, which may name one several times.
char *reef_list_of_hosts(GPtrArray *hosts);

#endif
