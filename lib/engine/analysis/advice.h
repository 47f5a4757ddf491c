/* What would start a waiting job now. */
#pragma once

#include "lib/engine/analysis/trial.h"

typedef struct {
    Remedy remedy; /* borrows the engine's names */
    int64_t charge;
    bool shrinks; /* its time limit is that of a gap, and not the longest that is allowed */
} Advice;

typedef ARRAY(Advice) AdviceList;

/* Each piece has been tried, and is enough by itself. Several amounts are cut together only if no
 * one of them will do. The caller frees the array. */
AdviceList advice_find(Trial *trial);
