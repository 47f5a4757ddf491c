/* Turns one row of a sheet into an AwardRow. */
#pragma once

#include <fairshare/v1/ledger.pb-c.h>

#include "client/import/award_header.h"
#include "lib/common/number.h"

typedef struct {
    Arena *arena;
    Header header;
    NumberStyle style;
} RowFormat;

/* Adds what the row's numbers prove to the style. */
void award_row_learn_style(RowFormat *format, const SheetRow *row);

/* Returns NULL for a bad row, with its first fault. */
Fairshare__V1__AwardRow *award_row_read(const RowFormat *format, const SheetRow *row, Error *error);
