/* The names of projects, users, jobs and everything else: checks a new name, compares names, and
 * finds the name that was probably meant when a look-up fails. */
#pragma once

#include <stddef.h>

#include "lib/common/error.h"

/* The name of the cluster, partition, class or domain that a request does not have to name. */
#define DEFAULT_NAME "default"

enum {
    NAME_LENGTH_MAX = 128
};

/* `what` is the word for the name in the error message, such as "job id". */
bool name_check(const char *what, const char *name, Error *error);

/* Only the letters A to Z have a case here, whatever the locale: Slurm lowers no others. */
bool name_equals_ignoring_case(const char *a, const char *b);

/* Searches for `name` in any letter case: call it for each candidate, and pass the previous result
 * as `best`, at first NULL. The exact spelling wins, and otherwise the first match. */
const char *name_choose_spelling(const char *name, const char *best, const char *candidate);

/* The search for "did you mean ...?". Start with {.typed = ...}, call suggestion_consider for each
 * known name, and then suggestion_explain. The names are borrowed. */
typedef struct {
    const char *typed;
    const char *best; /* NULL while no name is close enough */
    size_t distance;  /* the edit distance from `typed` to `best` */
    size_t work;      /* pairs of letters compared; after a few milliseconds, names are skipped */
} Suggestion;

void suggestion_consider(Suggestion *suggestion, const char *name);

/* Ends the error's message with "; did you mean 'BEST'?" or, without a close name, "; REMEDY". */
void suggestion_explain(const Suggestion *suggestion, const char *remedy, Error *error);
