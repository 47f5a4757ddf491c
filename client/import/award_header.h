/* Works out what each column of a sheet of awards means, from its title and its cells. Sheets
 * come from many allocation offices, so each field has many spellings.
 *
 * header_read finds the header's row, and gives each column its field. For each row beneath,
 * header_read_status says whether the award was granted, and header_cell finds its cells. */
#pragma once

#include <stdint.h>

#include "client/import/sheet.h"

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

/* Parses the text into the sheet, as sheet_parse_with_header does. The header lives in the sheet's
 * arena. Fails if there is no header, or if it is unclear which column to read, or in what unit. */
bool header_read(AwardHeader *header, Sheet *sheet, const char *text, int rows_max, Error *error);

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

/* Reads the row's status columns. Sets `*refusal` to the position of a status that says "not
 * granted", or else to SIZE_MAX. Fails if a status is unclear, or if a word in an ignored column
 * would change the row's meaning. */
bool header_read_status(const AwardHeader *header, const SheetRow *row, size_t *refusal,
                        Error *error);
