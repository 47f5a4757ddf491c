/* Works out what each column of a sheet of awards means, from its title and its cells. Sheets
 * come from many allocation offices, so each field has many spellings.
 *
 * header_score picks the header's row for sheet.h. If no row has a score,
 * header_partial_score and header_refuse_partial explain what is missing. header_read then gives
 * each column its field. For each row beneath, header_read_status says whether the award was
 * granted, and header_cell finds its cells. */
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
    FIELD_REFUSAL, /* a negative status, such as "Revoked" with yes or no */
    /* The fields from here on are checked, but not sent to the daemon. */
    FIELD_END,
    FIELD_RESOURCE,     /* what the award is for, such as a cluster */
    FIELD_ABOUT_MEMBER, /* such as an email address */
    FIELD_OTHER_AMOUNT, /* seems to be an amount, but not an award in plain core-hours */
    FIELD_COUNT,
} Field;

typedef struct {
    const SheetRow *row;
    Field *fields;                 /* for each column */
    size_t width;                  /* up to the last column that has a title */
    size_t positions[FIELD_COUNT]; /* of each field's first column, or SIZE_MAX */
    int year;                      /* named in the title of the amount's column, or 0 */
} AwardHeader;

/* How many of the row's titles are known. Returns 0 unless there are two, and one is the
 * project's. */
size_t header_score(const SheetRow *row);

/* A weaker score, for a sheet in which header_score is 0 for every row: how many titles name the
 * project, the amount or the members. Returns 0 for a row with only one filled cell. */
size_t header_partial_score(const SheetRow *row);

/* Sets an error that names the column which a partial header lacks. Always returns false. */
bool header_refuse_partial(const SheetRow *row, Error *error);

/* Reads `sheet->header`, which header_score has chosen. The result lives in the sheet's arena.
 * Fails if it is unclear which column to read, or in what unit. */
bool header_read(AwardHeader *header, Sheet *sheet, Error *error);

static inline bool header_has(const AwardHeader *header, Field field)
{
    return header->positions[field] != SIZE_MAX;
}

/* The row's cell in the field's first column, or "" if there is none. */
static inline const char *header_cell(const AwardHeader *header, const SheetRow *row, Field field)
{
    return sheet_cell(row, header->positions[field]);
}

/* The row's number of cells, but at most the header's width. */
static inline size_t header_cell_count(const AwardHeader *header, const SheetRow *row)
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
bool header_check_rows_above(const Sheet *sheet, Error *error);

/* Reads the row's status columns. Sets `*refusal` to the position of a status that says "not
 * granted", or else to SIZE_MAX. Fails if a status is unclear, or if a word in an ignored column
 * would change the row's meaning. */
bool header_read_status(const AwardHeader *header, const SheetRow *row, size_t *refusal,
                        Error *error);
