/* Adds a project together with its award for the present year: both, or neither. */
#pragma once

#include "lib/engine/ledger/ledger.h"

typedef struct {
    const char *name;
    ShareNode *parent; /* NULL for the top */
    AccountEdit edit;  /* whose domain is the award's too */
    int64_t amount;
    const char *author;
} AwardedProject;

bool awarded_project_add(struct Engine *engine, const AwardedProject *project, Error *error);
