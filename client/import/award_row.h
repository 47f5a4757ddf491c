/* Turns one row of a sheet of awards into the API's AwardRow.
 *
 * First call award_row_learn_style for every row, because any row may show whether the file's
 * commas are decimal marks or group digits. Then call award_row_read for each row. */
#pragma once

#include <fairshare/v1/ledger.pb-c.h>

#include "client/import/award_header.h"
#include "lib/common/number.h"

typedef struct {
    Arena *arena;
    AwardHeader header;
    NumberStyle style;
} RowFormat;

/* Adds to the format's style what the row's numbers show about how numbers are written. */
void award_row_learn_style(RowFormat *format, const SheetRow *row);

/* The result lives in the format's arena. Returns NULL for a bad row, with its first fault as
 * the error. */
Fairshare__V1__AwardRow *award_row_read(const RowFormat *format, const SheetRow *row, Error *error);
