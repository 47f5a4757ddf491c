/* The monthly rule of USQCD: the arithmetic of one closing, on a worksheet. */
#pragma once

#include "lib/engine/ledger/worksheet.h"
#include "lib/engine/model/closing_outcome.h"

#define CLOSING_NO_BOUND INT64_C(-1)

/* The fields are those of fairshare.v1.ClosingProject. */
typedef struct {
    Account *account;
    size_t sheet_position;
    ClosingOutcome outcome;
    int64_t before;
    int64_t after;
    int64_t usage;
    int64_t year_usage;
    int64_t grants;
    int64_t ceiling;          /* or CLOSING_NO_BOUND */
    int64_t reward_threshold; /* likewise */
} ClosingProject;

/* The fields are those of fairshare.v1.Closing. */
typedef struct {
    const Domain *domain;
    Month month;
    int month_of_year;
    int64_t pool;
    int64_t carried;
    int64_t carried_in;
    int64_t released;
    int64_t unreleased;
    bool is_forced;
    ARRAY(ClosingProject) projects; /* by name */
} Closing;

/* What closing the sheet's next open month would do. The caller frees `projects`. */
Closing closing_work_out(const Worksheet *sheet);

/* The most that the project may keep when that month is closed, or CLOSING_NO_BOUND. */
int64_t closing_ceiling(const Worksheet *sheet, const WorksheetProject *project, int month);

/* Moves the sheet on past that closing. */
void closing_enter_on_sheet(const Closing *closing, Worksheet *sheet);
