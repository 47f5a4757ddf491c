/* Writes CSV to standard output, for spreadsheets and scripts. Start with a zeroed CsvRow, add
 * its cells in order, and end it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool has_cells;
} CsvRow;

/* Puts an apostrophe before text that a spreadsheet would read as a formula. */
void csv_row_add_text(CsvRow *row, const char *text);

/* With four decimals, which is enough to tell core-seconds apart. */
void csv_row_add_core_hours(CsvRow *row, int64_t core_seconds);

void csv_row_add_integer(CsvRow *row, int64_t integer);

/* With twelve significant digits. */
void csv_row_add_real(CsvRow *row, double real);

void csv_row_end(CsvRow *row);
