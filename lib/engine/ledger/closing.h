/* The monthly rule of USQCD: the arithmetic of one closing, on a worksheet. */
#pragma once

#include "lib/engine/model/site.h"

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
Worksheet worksheet_of(const Site *site, const Domain *domain, int64_t year);

/* What closing the sheet's next open month would do. The caller frees `projects`. */
Closing closing_work_out(const Worksheet *sheet);

/* The most that the project may keep when that month is closed, or CLOSING_NO_BOUND. */
int64_t closing_ceiling(const Worksheet *sheet, const WorksheetProject *project, int month);

/* Moves the sheet on past that closing. */
void closing_enter_on_sheet(const Closing *closing, Worksheet *sheet);

Sentence closing_explain(const Closing *closing, const ClosingProject *project);
