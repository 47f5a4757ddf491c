/* Finds the fields in the lines of sacct's output, by its header: -P, -p or fixed width. */
#pragma once

#include "client/import/history/lines.h"
#include "client/import/history/sacct_fields.h"
#include "lib/common/memory.h"

typedef struct {
    SacctField field;
    size_t offset; /* this and the next in fixed width */
    size_t width;
} SacctColumn;

/* Empty when zeroed. */
typedef struct {
    char separator; /* NUL for fixed width */
    ARRAY(SacctColumn) columns;
    bool has[SACCT_FIELD_COUNT];
} SacctLayout;

/* Whether the line has several titles of fields, and no digit. */
bool sacct_line_is_header(const char *line);

/* Less strict, for the first line. */
bool sacct_line_may_be_header(const char *line);

/* Replaces the layout by that of the next line, which is a header, and the dashes beneath it. */
bool sacct_layout_read(SacctLayout *layout, Lines *lines, Error *error);

/* For a file without a header. `titles` are separated by commas, as for sacct -o. */
bool sacct_layout_make(SacctLayout *layout, const char *titles, const char *first_row,
                       Error *error);

void sacct_layout_free(SacctLayout *layout);

/* How many fields the line has, if every separator in it is one. Not for fixed width. */
size_t sacct_layout_count(const SacctLayout *layout, const char *line);

/* Cuts up the line, into which the fields then point. It may be several, joined by line feeds. */
bool sacct_layout_split(const SacctLayout *layout, char *line, SacctFields *fields, Error *error);
