/* The monthly rule of USQCD: the arithmetic of one closing, on a worksheet. */
#pragma once

#include "lib/engine/ledger/worksheet.h"
#include "lib/engine/model/closing_outcome.h"

/* What closing the sheet's next open month would do. The caller frees `projects`. */
Closing closing_work_out(const Worksheet *sheet);

/* The most that the project may keep when that month is closed, or CLOSING_NO_BOUND. */
int64_t closing_ceiling(const Worksheet *sheet, const WorksheetProject *project, int month);

/* Moves the sheet on past that closing. */
void closing_enter_on_sheet(const Closing *closing, Worksheet *sheet);
