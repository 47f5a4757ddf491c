/* Tables and trees for people.
 *
 * Create a table, add each row followed by all of its cells, and print it. Each cell is given with
 * its column's title and flags, so one line of code describes a column. The first row defines the
 * columns, and every other row must have the same ones.
 *
 * On a terminal the table is made to fit the width, and text that is cut ends in "+". In a pipe
 * nothing is cut, and a tree's branches are drawn in ASCII. */
#pragma once

#include <stddef.h>

/* On a narrow terminal, optional columns are dropped first. Then text is cut, and then secondary
 * columns are dropped. Among columns of one kind, the last is dropped first. */
enum {
    COLUMN_RIGHT = 1 << 0,     /* for numbers, which are never cut */
    COLUMN_TREE = 1 << 1,      /* shows how the rows nest */
    COLUMN_WHOLE = 1 << 2,     /* text that is useless when cut */
    COLUMN_OPTIONAL = 1 << 3,  /* dropped before text is cut */
    COLUMN_SECONDARY = 1 << 4, /* dropped before text is cut very short */
    COLUMN_IF_USED = 1 << 5,   /* dropped if all of its cells are empty */
    COLUMN_IF_VARIED = 1 << 6, /* dropped if all of its cells are the same */
    COLUMN_KEPT = 1 << 7,      /* never dropped, even if lines wrap; for the terms of a sum */
};

typedef struct {
    const char *title;
    unsigned flags;
} Column;

typedef struct Table Table;

Table *table_create(void);

void table_add_row(Table *table);

/* Begins a row of a tree. Its parent is the latest row whose depth is one less. */
void table_add_nested_row(Table *table, size_t depth);

/* Fills the next cell of the latest row. The text is copied, but the title is borrowed. */
void table_add_cell(Table *table, const char *title, unsigned flags, const char *text);

/* Adds the cells of one item to the latest row. */
typedef void RowFiller(Table *table, const void *item);

/* Adds a row for each item, and returns the table. `pointers` is an array of pointers to items. */
Table *table_add_rows(Table *table, const void *pointers, size_t count, RowFiller *fill);

/* Prints the table to standard output, unless it has no rows, and frees it. */
void table_print(Table *table);

void table_free(Table *table);

/* The functions below read a table back, to write it in another format. */
size_t table_row_count(const Table *table);
size_t table_column_count(const Table *table);

/* Returns NULL for a COLUMN_IF_USED whose cells are all empty. */
const Column *table_column(const Table *table, size_t position);

/* Returns the cell after `previous`, row by row, or the first cell if that is NULL. */
const char *table_next_cell(const Table *table, const char *previous);
