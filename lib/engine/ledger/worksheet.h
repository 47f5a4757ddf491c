/* A worksheet: one year of a domain's ledger and usage, month by month, up to this second.
 *
 * It is a copy, so closings can be tried on it. A dry run, a forecast and a real closing all work
 * from it alike. Months are numbered from 1. */
#pragma once

#include "lib/engine/model/share_node.h"

typedef struct {
    int64_t granted;
    int64_t adjusted; /* by every other entry */
    int64_t usage;
    int64_t refunded;
    bool is_waived;
} WorksheetMonth;

typedef struct {
    Account *account;
    WorksheetMonth months[MONTHS_PER_YEAR + 1];
} WorksheetProject;

typedef struct {
    const Domain *domain;
    LedgerYear year;
    ARRAY(WorksheetProject) projects; /* those with a grant in the year, by name */
} Worksheet;

/* The year must have entries. The caller frees `projects`. */
Worksheet worksheet_of(const struct Engine *engine, const Domain *domain, int64_t year);
