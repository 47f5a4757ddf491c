/* The names of projects, users, jobs and everything else. */
#pragma once

#include "lib/common/error.h"

/* The name that may be left out. */
#define DEFAULT_NAME "default"

enum {
    NAME_LENGTH_MAX = 128
};

/* `what` is the word for the name in the message, such as "job id". */
bool name_check(const char *what, const char *name, Error *error);

/* Only the letters A to Z have a case here, whatever the locale: Slurm lowers no others. */
bool name_equals_ignoring_case(const char *a, const char *b);

/* A step in the search for `name` in any letter case. It gives `candidate` if that is the exact
 * name, or the first to match; else `best`, which is NULL until one has matched. */
const char *name_choose_spelling(const char *name, const char *best, const char *candidate);
