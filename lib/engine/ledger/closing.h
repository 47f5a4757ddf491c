/* The arithmetic of jeopardy, USQCD's monthly rule: when a month is closed, projects that have used
 * too little are penalized, and what they lose rewards those that have used much.
 *
 * The functions use a worksheet, a copy of one year of a domain's ledger and usage up to this
 * second. So a dry run, a forecast and a real closing all work alike, and nothing here changes the
 * engine. Call worksheet_of, then closing_work_out and closing_enter_on_sheet for each open month
 * in turn. commands/jeopardy.h turns the result into ledger entries. Months are numbered from 1. */
#pragma once

#include "lib/engine/model/site.h"

typedef struct {
    int64_t granted;
    int64_t adjusted; /* the sum of the entries that are not grants */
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

/* A year without entries gives a sheet without projects. The caller frees `projects`. */
Worksheet worksheet_of(const Site *site, const Domain *domain, int64_t year);

/* What closing the sheet's next open month would do. The caller frees `projects`. */
Closing closing_work_out(const Worksheet *sheet);

/* The most that the project may keep when that month is closed, or CLOSING_NO_BOUND. */
int64_t closing_ceiling(const Worksheet *sheet, const WorksheetProject *project, int month);

/* Updates the sheet to its state after the closing. */
void closing_enter_on_sheet(const Closing *closing, Worksheet *sheet);

Sentence closing_explain(const Closing *closing, const ClosingProject *project);
