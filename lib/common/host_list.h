/* Host lists: many node names in short, as Slurm writes them. c[001-512],g1 is 513 names.
 *
 * Brackets hold numbers and ranges, with commas between them. A number keeps its leading zeros. A
 * name may have several pairs of brackets, as in r[1-2]n[1-4]. */
#pragma once

#include "lib/common/error.h"
#include "lib/common/text.h"

enum {
    HOST_LIST_MAX = 1000000 /* names */
};

/* Owns the names. Empty when zeroed. */
typedef ARRAY(char *) HostNames;

/* Adds the list's names in their order, repeats included. A name has letters, digits, and the signs
 * . _ and -. On failure nothing is added. */
bool host_list_parse(const char *list, HostNames *names, Error *error);

/* As host_list_parse, but only checks the list. The cost follows the length of its text. */
bool host_list_check(const char *list, Error *error);

/* The number of names in a list that has passed that check, repeats included. */
int64_t host_list_count(const char *list);

/* Whether a list that has passed that check has the name. The cost follows the list's text. */
bool host_list_has(const char *list, const char *name);

void host_names_free(HostNames *names);

/* Sorts the names, and appends their host list to `list`. A repeated name is written once. Without
 * names, `list` still gets its NUL. */
void host_list_format(const char **names, size_t count, TextBuffer *list);
