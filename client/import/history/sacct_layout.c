#include "client/import/history/sacct_layout.h"

#include "client/import/history/sacct_free_text.h"

#define SEPARATORS "|;\t"
#define TITLE_GAPS SEPARATORS " ,\""

enum {
    HEADER_TITLES_MIN = 3,
    COLUMNS_MAX = 1000,
};

/* Stops at HEADER_TITLES_MIN. */
static size_t count_titles(const char *line)
{
    size_t count = 0;
    while (*line != '\0' && count < HEADER_TITLES_MIN) {
        size_t length = strcspn(line, TITLE_GAPS);
        count += sacct_field_of(line, length) < SACCT_FIELD_COUNT;
        line += length + strspn(line + length, TITLE_GAPS);
    }
    return count;
}

static bool has_digit(const char *line)
{
    return strpbrk(line, "0123456789") != NULL;
}

bool sacct_line_is_header(const char *line)
{
    return !has_digit(line) && count_titles(line) == HEADER_TITLES_MIN;
}

bool sacct_line_may_be_header(const char *line)
{
    return count_titles(line) >= (has_digit(line) ? HEADER_TITLES_MIN : 1);
}

static void add_column(SacctLayout *layout, const char *header, size_t offset, size_t width)
{
    const char *title = header + strnlen(header, offset);
    SacctField field = sacct_field_of(title, strnlen(title, width));
    if (field < SACCT_FIELD_COUNT) {
        layout->has[field] = true;
    }
    ARRAY_PUSH(layout->columns, ((SacctColumn){field, offset, width}));
}

static void add_separated_columns(SacctLayout *layout, const char *header, char separator)
{
    for (const char *at = header; at != NULL && layout->columns.count <= COLUMNS_MAX;) {
        const char *end = strchrnul(at, separator);
        add_column(layout, at, 0, (size_t)(end - at));
        at = *end != '\0' ? end + 1 : NULL;
    }
}

static bool add_fixed_columns(SacctLayout *layout, const char *header, const char *dashes,
                              Error *error)
{
    if (dashes == NULL || dashes[strspn(dashes, "- ")] != '\0') {
        error_set(error, ERROR_INVALID_ARGUMENT, "its header has %s",
                  strchr(header, ',') != NULL
                      ? "commas between the titles; save it with semicolons or tabs"
                      : "neither '|' between the titles nor dashes beneath them");
        return sacct_advise(error);
    }
    const char *at = strchr(dashes, '-');
    for (; at != NULL && layout->columns.count <= COLUMNS_MAX; at = strchr(at, '-')) {
        size_t width = strspn(at, "-");
        add_column(layout, header, (size_t)(at - dashes), width);
        at += width;
    }
    return true;
}

static bool check_column_count(const SacctLayout *layout, Error *error)
{
    return layout->columns.count <= COLUMNS_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "it has more than the limit of %d columns",
                COLUMNS_MAX);
}

bool sacct_layout_read(SacctLayout *layout, Lines *lines, Error *error)
{
    sacct_layout_free(layout);
    char *header = memory_copy_text(lines_next(lines));
    layout->separator = header[strcspn(header, SEPARATORS)];
    bool is_read = true;
    if (layout->separator != '\0') {
        add_separated_columns(layout, header, layout->separator);
    } else {
        is_read = add_fixed_columns(layout, header, lines_next(lines), error);
    }
    free(header);
    return is_read && check_column_count(layout, error);
}

bool sacct_layout_make(SacctLayout *layout, const char *titles, const char *first_row, Error *error)
{
    const char *separator = strchr(first_row, '|') != NULL ? "|" : strpbrk(first_row, SEPARATORS);
    if (separator == NULL) {
        error_set(error, ERROR_INVALID_ARGUMENT, "it has no '|' between its fields");
        return sacct_advise(error);
    }
    layout->separator = *separator;
    add_separated_columns(layout, titles, ',');
    /* sacct -p ends each line with the separator. */
    if (first_row[strlen(first_row) - 1] == *separator &&
        sacct_layout_count(layout, first_row) > layout->columns.count) {
        add_column(layout, "", 0, 0);
    }
    return check_column_count(layout, error);
}

void sacct_layout_free(SacctLayout *layout)
{
    ARRAY_FREE(layout->columns);
    memset(layout, 0, sizeof(*layout));
}

size_t sacct_layout_count(const SacctLayout *layout, const char *line)
{
    size_t count = 1;
    for (const char *at = line; (at = strchr(at, layout->separator)) != NULL; at++) {
        count++;
    }
    return count;
}

static void set_field(SacctFields *fields, SacctField field, char *text, char *end)
{
    while (end > text && end[-1] == ' ') {
        end--;
    }
    *end = '\0';
    if (field >= SACCT_FIELD_COUNT) {
        return;
    }
    text += strspn(text, " ");
    /* A spreadsheet may have put quotes around it. */
    if (text[0] == '"' && end - text >= 2 && end[-1] == '"') {
        text++;
        end[-1] = '\0';
    }
    fields->text[field] = text;
}

static bool split_fixed(const SacctLayout *layout, char *line, SacctFields *fields, Error *error)
{
    size_t length = strlen(line);
    for (size_t i = 0; i < layout->columns.count; i++) {
        const SacctColumn *column = &layout->columns.items[i];
        size_t end = column->offset + column->width;
        bool is_last = i + 1 == layout->columns.count;
        if ((end < length && line[end] != ' ') || (end > length && !is_last)) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "it does not fit the header's columns");
        }
        if (column->field < SACCT_FIELD_COUNT && column->offset < length) {
            fields->is_cut[column->field] = end <= length && line[end - 1] == '+';
            set_field(fields, column->field, line + column->offset,
                      line + (end < length ? end : length));
        }
    }
    return true;
}

static bool split_separated(const SacctLayout *layout, char *line, SacctFields *fields,
                            Error *error)
{
    size_t count = sacct_layout_count(layout, line);
    size_t wanted = layout->columns.count;
    if (count < wanted) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "it has %zu field%s for %zu columns: it is cut short, or is no job", count,
                    count == 1 ? "" : "s", wanted);
    }
    if (count > wanted || strchr(line, '\n') != NULL) {
        char *found[SACCT_FIELD_COUNT] = {0};
        bool is_split = sacct_free_text_split(layout, line, found, error);
        for (SacctField field = SACCT_ID; is_split && field < SACCT_FIELD_COUNT; field++) {
            if (found[field] != NULL) {
                set_field(fields, field, found[field], found[field] + strlen(found[field]));
            }
        }
        return is_split;
    }
    for (size_t i = 0; i < wanted; i++) {
        char *end = strchrnul(line, layout->separator);
        set_field(fields, layout->columns.items[i].field, line, end);
        line = end + 1;
    }
    return true;
}

bool sacct_layout_split(const SacctLayout *layout, char *line, SacctFields *fields, Error *error)
{
    char *nothing = line + strlen(line);
    fields->has = layout->has;
    for (SacctField field = SACCT_ID; field < SACCT_FIELD_COUNT; field++) {
        fields->text[field] = nothing;
        fields->is_cut[field] = false;
    }
    return layout->separator != '\0' ? split_separated(layout, line, fields, error)
                                     : split_fixed(layout, line, fields, error);
}
