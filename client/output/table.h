/* Tables and trees for people. On a terminal they are made to fit, and text that is cut ends in
 * "+". In a pipe they are whole, and plain ASCII apart from names. */
#pragma once

#include <stdbool.h>

#include "client/output/layout.h"
#include "lib/common/memory.h"

/* It holds bare text until it is printed, so that a million rows can share one layout. */
typedef struct {
    Layout layout;
    ARRAY(char) cells;    /* row by row, each ended by a NUL */
    ARRAY(size_t) depths; /* one for each row */
    size_t next_column;
    bool draws_in_ascii;
} Table;

/* `columns` is borrowed. */
Table table_create(const Column *columns, size_t column_count);

/* Begins a row, beneath the latest one of the depth before. */
void table_add_row(Table *table, size_t depth);

/* Fills the row's next cell; a row needs all of them. The text is copied. */
void table_add_cell(Table *table, const char *text);

/* Prints the table to standard output, unless it has no rows, and frees it. */
void table_print(Table *table);

/* Harmless on a table that has been freed. */
void table_free(Table *table);
