#include "client/import/history/sacct_table.h"

#include <stdio.h>

#include "client/import/history/sacct_layout.h"

enum {
    JOINED_SIZE_MAX = 4 << 20,
    JOIN_TRIALS_MAX = 100,
};

typedef struct {
    Lines *lines;
    SacctLayout layout;
    ARRAY(char) joined; /* the lines of a row that has line breaks */
} Table;

static bool check_columns(const SacctLayout *layout, Error *error)
{
    const bool *has = layout->has;
    bool has_elapsed = has[SACCT_ELAPSED] || has[SACCT_RAW_ELAPSED];
    const struct {
        SacctField field;
        bool can_do_without;
    } needs[] = {
        {SACCT_ID, has[SACCT_RAW_ID]},
        {SACCT_USER, false},
        {SACCT_ACCOUNT, false},
        {SACCT_START, false},
        {SACCT_END, has_elapsed && has[SACCT_STATE]},
        {SACCT_CPUS, has[SACCT_TRES]},
    };
    char missing[128] = "";
    size_t length = 0;
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        if (!has[needs[i].field] && !needs[i].can_do_without) {
            length += (size_t)snprintf(missing + length, sizeof(missing) - length, "%s%s",
                                       length > 0 ? ", " : "", sacct_field_title(needs[i].field));
        }
    }
    if (length == 0) {
        return true;
    }
    error_set(error, ERROR_INVALID_ARGUMENT, "it lacks the columns %s", missing);
    return sacct_advise(error);
}

static bool refuse_first_line(const char *line, Error *error)
{
    if (strchr(line, '|') != NULL) {
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "it does not begin with a header of sacct's; if it is from sacct --noheader, "
                  "name its columns in a first line, or in an import with --columns");
    } else {
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "it does not begin with a header of sacct's, nor like the Standard Workload "
                  "Format, which has numbers separated by blanks");
    }
    return sacct_advise(error);
}

static bool read_first_layout(Table *table, const char *titles, Error *error)
{
    const char *first = lines_peek(table->lines);
    if (first == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it is empty");
    }
    if (titles != NULL && !sacct_line_is_header(first)) {
        return sacct_layout_make(&table->layout, titles, first, error);
    }
    return sacct_line_may_be_header(first) ? sacct_layout_read(&table->layout, table->lines, error)
                                           : refuse_first_line(first, error);
}

/* Whether the line is a header or a whole row, and so does not continue the one before it. */
static bool stands_alone(const SacctLayout *layout, const char *line)
{
    if (sacct_layout_count(layout, line) < layout->columns.count) {
        return sacct_line_is_header(line);
    }
    char *copy = memory_copy_text(line);
    SacctFields fields;
    Error unused;
    SacctField id_field = layout->has[SACCT_ID] ? SACCT_ID : SACCT_RAW_ID;
    bool is_row = sacct_layout_split(layout, copy, &fields, &unused) &&
                  sacct_field_may_hold(id_field, fields.text[id_field]);
    free(copy);
    return is_row || sacct_line_is_header(line);
}

static void append(Table *table, const char *text)
{
    size_t length = strlen(text);
    ARRAY_RESERVE(table->joined, table->joined.count + length + 1);
    memcpy(table->joined.items + table->joined.count, text, length + 1);
    table->joined.count += length;
}

static bool joined_is_whole(const Table *table)
{
    char *copy = memory_copy_text(table->joined.items);
    SacctFields fields;
    Error unused;
    bool is_whole = sacct_layout_split(&table->layout, copy, &fields, &unused);
    free(copy);
    return is_whole;
}

/* A line break in a job's name or command leaves its first line short of fields. */
static bool may_end_in_free_text(const SacctLayout *layout, const char *line)
{
    for (size_t i = 0; layout->separator != '\0' && i < layout->columns.count; i++) {
        if (layout->columns.items[i].field == SACCT_FREE_TEXT) {
            size_t count = sacct_layout_count(layout, line);
            return count > i && count < layout->columns.count;
        }
    }
    return false;
}

/* Joins the lines that follow to the first, until they are a row. */
static char *join_lines(Table *table, const char *first)
{
    const SacctLayout *layout = &table->layout;
    size_t count = sacct_layout_count(layout, first);
    table->joined.count = 0;
    append(table, first);
    for (int trials = 0; trials < JOIN_TRIALS_MAX && table->joined.count < JOINED_SIZE_MAX;) {
        const char *next = lines_peek(table->lines);
        if (next == NULL || stands_alone(layout, next)) {
            break;
        }
        size_t added = sacct_layout_count(layout, next) - 1;
        count += added;
        append(table, "\n");
        append(table, lines_next(table->lines));
        if (added > 0 && count >= layout->columns.count) {
            trials++;
            if (joined_is_whole(table)) {
                break;
            }
        }
    }
    return table->joined.items;
}

static bool read_row(Table *table, SacctSink sink, Error *error)
{
    const SacctLayout *layout = &table->layout;
    char *line = lines_next(table->lines);
    SacctFields fields = {.line = lines_number(table->lines)};
    if (may_end_in_free_text(layout, line)) {
        line = join_lines(table, line);
    }
    Error fault;
    bool is_split = sacct_layout_split(layout, line, &fields, &fault);
    return sink.take(sink.context, &fields, is_split ? NULL : &fault, error);
}

bool sacct_table_read(Lines *lines, const char *titles, SacctSink sink, Error *error)
{
    Table table = {.lines = lines};
    lines_allow_long(lines);
    bool is_read = read_first_layout(&table, titles, error) && check_columns(&table.layout, error);
    for (const char *line = NULL; is_read && (line = lines_peek(lines)) != NULL;) {
        if (sacct_line_is_header(line)) {
            is_read = (sacct_layout_read(&table.layout, lines, error) &&
                       check_columns(&table.layout, error)) ||
                      lines_fail(lines, error);
        } else {
            is_read = read_row(&table, sink, error);
        }
    }
    sacct_layout_free(&table.layout);
    ARRAY_FREE(table.joined);
    return is_read;
}
