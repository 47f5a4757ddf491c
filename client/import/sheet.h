/* CSV text as rows of cells, each row with the line on which it begins. */
#pragma once

#include "lib/common/memory.h"
#include "proto/codec/arena.h"

typedef struct {
    int line;
    bool has_stray_quote; /* and then no cells */
    const char **cells;   /* trimmed; they may have line feeds within */
    size_t cell_count;
} SheetRow;

/* Rows with nothing in them are left out. */
typedef struct {
    char separator;
    ARRAY(SheetRow) rows;
    Arena arena;
} Sheet;

/* Makes every line end a line feed and every kind of space a plain one. */
void sheet_tidy_text(char *text);

/* The text has been tidied. Stops after `rows_max` rows. */
Sheet sheet_parse(const char *text, char separator, size_t rows_max);
void sheet_free(Sheet *sheet);

/* Empty beyond the row's end. */
static inline const char *sheet_cell(const SheetRow *row, size_t position)
{
    return position < row->cell_count ? row->cells[position] : "";
}

/* Whether any cell from that position on has text. */
bool sheet_row_goes_past(const SheetRow *row, size_t position);

/* How well a row would do as the header; 0 if it is none. */
typedef size_t HeaderScore(const SheetRow *row);

/* Looks near the top for a header. The separator is the one that gives the best, so Excel's "sep=;"
 * is just a title. */
bool sheet_find_header(const char *text, HeaderScore *score, char *separator, size_t *row_index);

/* "Total", "Grand total:", or a spreadsheet's subtotal such as "physics Total". */
bool sheet_is_total(const char *label);
