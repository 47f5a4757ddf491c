/* Finds the name that a mistyped one was probably meant to be. */
#pragma once

#include <stddef.h>

#include "lib/common/error.h"

/* Start with {.typed = ...}, then offer each known name. The names are borrowed. */
typedef struct {
    const char *typed;
    const char *best; /* NULL while no name is close enough */
    size_t distance;
    size_t work; /* so far; past a few milliseconds' worth, further names are passed over */
} Suggestion;

void suggestion_consider(Suggestion *suggestion, const char *name);

/* Ends the error's message with "; did you mean 'BEST'?" or, without a close name, "; REMEDY". */
void suggestion_explain(const Suggestion *suggestion, const char *remedy, Error *error);
