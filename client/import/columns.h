/* Reads a sheet whose columns have known meanings, row by row and with typed cells. The tables of
 * nodes and of jobs are such sheets.
 *
 * Call columns_open, then columns_next for each row, and columns_close. A column is named by its
 * position in the format's spellings. Only the text and a few rows are in memory at a time. */
#pragma once

#include "client/import/remarks.h"
#include "client/import/sheet.h"
#include "client/import/text_file.h"
#include "lib/common/number.h"
#include "lib/engine/model/resource_list.h"

enum {
    KNOWN_COLUMNS_MAX = 32,
    COLUMN_PROBLEMS_SHOWN = 20,
};

/* Every format begins with these columns, and so with SIZE_COLUMN_SPELLINGS. */
enum {
    SIZE_COLUMN_CORES,
    SIZE_COLUMN_MEMORY,
    SIZE_COLUMN_MEMORY_GIB,
    SIZE_COLUMN_GPUS,
    SIZE_COLUMN_GPU_TYPE,
    SIZE_COLUMN_RESOURCES,
    SIZE_COLUMN_COUNT,
};

#define SIZE_COLUMN_SPELLINGS                                                                      \
    " cores cpus cpu ", " memory mem memorymib memorymb memmib memmb ",                            \
        " memorygib memorygb memgib memgb ", " gpus gpu ", " gputype gputypes gpumodel ",          \
        " resources resource "

typedef struct {
    const char *const *spellings; /* of each column, as for sheet_find_title */
    size_t column_count;
    HeaderScore *score;
    const char *usual_header; /* for messages */
} ColumnFormat;

/* The known column that has this title, or else the format's count of columns. */
size_t columns_find_title(const ColumnFormat *format, const char *title);

typedef struct {
    int line; /* of the present row; the other fields are private */
    const ColumnFormat *format;
    Remarks *remarks;
    char *text;
    Sheet top;                           /* down to the header */
    size_t positions[KNOWN_COLUMNS_MAX]; /* of each column in a row, or SIZE_MAX */
    SheetCursor cursor;
    Sheet rows;
    size_t next_row;
    bool has_style;
    NumberStyle style;
} Columns;

/* Reads the whole of a newly opened file, and its header. `remarks` gets a note for each column and
 * row that is ignored. Call columns_close even if this fails. */
bool columns_open(Columns *columns, Lines *lines, const ColumnFormat *format, Remarks *remarks,
                  Error *error);
void columns_close(Columns *columns);

bool columns_have(const Columns *columns, size_t column);

/* Moves to the next row, past comments, totals and repeats of the header. False at the end. */
bool columns_next(Columns *columns);

/* Fails if the row's cells do not match the header. Call it before reading them. */
bool columns_check_row(const Columns *columns, Error *error);

/* The cell's text, which lasts until the next row. It is empty for words such as N/A. */
const char *columns_text(const Columns *columns, size_t column);

/* These leave the result as it is for an empty cell. Their errors name the column. */
bool columns_read_count(Columns *columns, size_t column, OptionalAmount *count, Error *error);
bool columns_read_seconds(Columns *columns, size_t column, OptionalAmount *seconds, Error *error);
bool columns_read_flag(const Columns *columns, size_t column, bool *flag, Error *error);

/* As name_check, and also refuses text that the API does not take. */
bool columns_check_name(const char *what, const char *name, Error *error);

/* The items of a cell, with single commas between them in place of blanks and semicolons. */
char *columns_copy_list(const Columns *columns, size_t column, Arena *arena);

/* Reads the size columns, as resource_list_fold leaves them. The caller frees `named` even on
 * failure. */
bool columns_read_size(Columns *columns, bool allows_alternatives, ResourceSet *set, Error *error);

/* Puts the column's title before the error's message. Always returns false. */
bool columns_fail_in(const Columns *columns, size_t column, Error *error);
