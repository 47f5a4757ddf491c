/* Why one row of an import is refused. */
#pragma once

#include "lib/common/error.h"
#include "lib/common/memory.h"

typedef struct {
    int line;
    Error error;
} RowProblem;

typedef ARRAY(RowProblem) RowProblems;
