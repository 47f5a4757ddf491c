/* What the columns of a file of awards mean, going by their titles and cells. */
#pragma once

#include <stdint.h>

#include "client/import/sheet.h"
#include "lib/common/error.h"

typedef enum {
    FIELD_UNKNOWN,
    FIELD_PROJECT,
    FIELD_PARENT,
    FIELD_AMOUNT,
    FIELD_UNIT,
    FIELD_MEMBERS,
    FIELD_DATE,
    FIELD_YEAR,
    FIELD_DOMAIN,
    FIELD_REASON,
    FIELD_SHARES,
    FIELD_USER_SHARES,
    FIELD_RATE,
    FIELD_STATUS,
    FIELD_REFUSAL, /* a status the other way round, such as "Revoked" with yes or no */
    /* Nothing is sent of those that follow. */
    FIELD_END,
    FIELD_RESOURCE,     /* what the award is for, such as a cluster */
    FIELD_ABOUT_MEMBER, /* such as an address for mail */
    FIELD_OTHER_AMOUNT, /* seems to be an amount, but not an award in plain core-hours */
    FIELD_COUNT,
} Field;

typedef struct {
    const SheetRow *row;
    Field *fields;                 /* for each column */
    size_t width;                  /* up to the last column that has a title */
    size_t positions[FIELD_COUNT]; /* of the first column of each, or SIZE_MAX */
    int year;                      /* that the amount's title names, or 0 */
} Header;

/* How many of the row's titles are known; 0 unless one is the project's and there is another. */
size_t header_score(const SheetRow *row);

/* For a sheet without such a row: how many titles are known, if it has others too. */
size_t header_partial_score(const SheetRow *row);

/* Says what a row with only a partial score lacks. Always false. */
bool header_refuse_partial(const SheetRow *row, Error *error);

/* For a row with a score, which `row_count` rows follow in memory. Fails if it is unclear which
 * column to read, or in what unit. */
bool header_read(Header *header, Arena *arena, const SheetRow *row, size_t row_count, Error *error);

static inline bool header_has(const Header *header, Field field)
{
    return header->positions[field] != SIZE_MAX;
}

/* The row's cell in the first column of that kind; empty if there is none. */
static inline const char *header_cell(const Header *header, const SheetRow *row, Field field)
{
    return sheet_cell(row, header->positions[field]);
}

/* How many of the row's cells are beneath the header. */
static inline size_t header_cell_count(const Header *header, const SheetRow *row)
{
    return row->cell_count < header->width ? row->cell_count : header->width;
}

static inline bool cell_is_blank(const char *cell)
{
    return cell[0] == '\0' || strcmp(cell, "-") == 0;
}

/* Whether the words say "an award", "core-hours" or both, and nothing else. */
bool header_means_core_hours(const char *text);

/* The first year among the words, as in "Award FY2026" or "2026/27"; or 0. */
int header_find_year(const char *text);

/* Fails if a row above the header says something like "in millions". */
bool header_check_titles(const SheetRow *rows, size_t count, Error *error);

/* Whether the cell is a word such as "Active", "Denied" or "yes". */
bool status_is_known(const char *cell);

/* Sets `*refusal` to the position of a status that leaves the row out, or to SIZE_MAX. Fails if a
 * status is unclear, or if a column that is not read changes the row's meaning. */
bool status_read(const Header *header, const SheetRow *row, size_t *refusal, Error *error);
