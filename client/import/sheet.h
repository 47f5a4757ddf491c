/* A sheet is a table in CSV, as spreadsheets and people save it. Awards, share trees and job
 * values all come as sheets.
 *
 * Read the text with sheet_read_text. Then sheet_parse_with_header finds the separator and the
 * header, and splits the text into rows of cells. Each row keeps its line number, for messages. */
#pragma once

#include "lib/common/error.h"
#include "lib/common/memory.h"
#include "proto/codec/arena.h"

typedef struct {
    int line;
    bool has_stray_quote; /* if so, the row has no cells */
    const char **cells;   /* trimmed; a cell may contain line feeds */
    size_t cell_count;
} SheetRow;

/* Rows with nothing in them are left out. */
typedef struct {
    char separator;
    ARRAY(SheetRow) rows;
    const SheetRow *header; /* one of the rows, or NULL */
    Arena arena;
} Sheet;

/* Turns every line end into a line feed, and every kind of Unicode space into a plain one. */
void sheet_tidy_text(char *text);

/* Reads a whole file with text_file_read, refuses JSON, and calls sheet_tidy_text. */
char *sheet_read_text(const char *path, int mib_max, Error *error);

/* The text must come from sheet_tidy_text. Stops after `rows_max` rows. */
Sheet sheet_parse(const char *text, char separator, size_t rows_max);
void sheet_free(Sheet *sheet);

/* A place in a text, to parse it a few rows at a time. It begins at line 1. */
typedef struct {
    const char *text;
    int line;
} SheetCursor;

/* As sheet_parse, and moves the cursor past the rows. There are none only at the end. */
Sheet sheet_parse_next(SheetCursor *cursor, char separator, size_t rows_max);

static inline const SheetRow *sheet_end(const Sheet *sheet)
{
    return sheet->rows.items + sheet->rows.count;
}

/* The cell at that position, or "" beyond the row's end. */
static inline const char *sheet_cell(const SheetRow *row, size_t position)
{
    return position < row->cell_count ? row->cells[position] : "";
}

/* The first cell from that position on that has text, or "" if there is none. */
const char *sheet_first_text(const SheetRow *row, size_t position);

/* Whether the row's first `width` cells equal the header's. The header must have that many. */
bool sheet_row_repeats_header(const SheetRow *row, const SheetRow *header, size_t width);

/* How likely a row is to be the header: the higher the likelier, and 0 if it cannot be. */
typedef size_t HeaderScore(const SheetRow *row);

/* Looks for a header in the first rows, with each of comma, semicolon and tab as the separator. The
 * best score wins. Excel's line "sep=;" is treated like any other line above the header. If there
 * is a header, parses the text up to `rows_max` rows beneath it. */
bool sheet_parse_with_header(Sheet *sheet, const char *text, HeaderScore *score, int rows_max);

/* Whether the word is in the list, in any letter case. The list has each word between blanks,
 * and may be NULL. */
bool list_has_word(const char *list, const char *word);

/* The position of the first list of spellings that has the cell's text, or else `count`. Only the
 * bytes that `is_kept` accepts are compared. */
size_t sheet_find_title(const char *cell, int (*is_kept)(int), const char *const *spellings,
                        size_t count);

/* Whether the label is like "Total", "Grand total:", or a spreadsheet's subtotal "physics
 * Total". */
bool sheet_is_total(const char *label);
