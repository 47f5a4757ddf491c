/* What a closing did to a project, as a sentence with its numbers. */
#pragma once

#include "lib/jeopardy/closing.h"

typedef struct {
    char text[400];
} Explanation;

Explanation closing_explain(const Closing *closing, const ClosingProject *project);
