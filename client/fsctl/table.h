/* Tables and trees for people. On a terminal they are made to fit: optional columns go, the last
 * first, and then text is cut. In a pipe they are whole and plain ASCII apart from names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "lib/base/memory.h"

enum {
    COLUMN_RIGHT = 1 << 0,    /* for numbers, which are never cut */
    COLUMN_TREE = 1 << 1,     /* shows how the rows nest */
    COLUMN_OPTIONAL = 1 << 2, /* dropped if the terminal is narrow */
    COLUMN_IF_USED = 1 << 3,  /* dropped if all of its cells are empty */
    COLUMN_WHOLE = 1 << 4,    /* text that is no use when cut */
};

typedef struct {
    const char *title;
    unsigned flags;
} Column;

typedef struct {
    struct libscols_table *table;
    const Column *columns;
    size_t column_count;
    size_t *widths;                     /* of the widest cell of each column */
    ARRAY(struct libscols_line *) path; /* the latest row at each depth */
    size_t next_column;
} Table;

/* `columns` is borrowed. */
Table table_create(const Column *columns, size_t column_count);

/* Begins a row, beneath the latest one of the depth before. */
void table_add_row(Table *table, size_t depth);

/* Fills the row's next cell. The text is copied. */
void table_add_cell(Table *table, const char *text);

/* Prints the table to standard output, and frees it. */
void table_print(Table *table, bool with_titles);
