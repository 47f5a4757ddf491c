/* Splits the table that sacct prints into rows of fields, for sacct.c.
 *
 * The header gives the layout: fields with a separator (sacct -P or -p), or of fixed width. Several
 * outputs may follow each other, each with its own header. sacct does not escape free text such as
 * a job's name, so a row may have extra separators or span several lines. Such a row is read only
 * if its fields are unambiguous. */
#include "client/import/sacct_fields.h"

#include "lib/common/text.h"

#define SEPARATORS "|;\t"
#define TITLE_GAPS SEPARATORS " ,\""

enum {
    HEADER_TITLES_MIN = 3,
    COLUMNS_MAX = 1000,
    EXTRA_SEPARATORS_MAX = 1000, /* separators within the free text of one row */
    FIELD_LENGTH_MAX = 1024,     /* of a field that is read */
    JOINED_SIZE_MAX = 4 << 20,
    JOIN_ATTEMPTS_MAX = 100,
};

typedef struct {
    SacctField field;
    size_t offset; /* `offset` and `width` are only for fixed width */
    size_t width;
} Column;

typedef struct {
    char separator; /* NUL for fixed width */
    ARRAY(Column) columns;
    bool has[SACCT_FIELD_COUNT];
} Layout;

/* The number of separators in the line, plus one. Not for fixed width. */
static size_t count_fields(const Layout *layout, const char *line)
{
    size_t count = 1;
    for (const char *at = line; (at = strchr(at, layout->separator)) != NULL; at++) {
        count++;
    }
    return count;
}

/* ---- Rows with extra separators ---- */

/* The text between two separators. */
typedef struct {
    char *text;
    size_t length;
    bool has_line_break;
} Piece;

/* A row that has more separators than its layout, because its free text contains some.
 *
 * Any column of free text may hold the extra separators. A column's shift is how many extra
 * separators lie before it, so its text begins with the piece `column + shift`. A solution gives
 * each column a shift, such that every column that is not free text gets text of the right form.
 * The row is accepted only if all solutions give each field the same text. */
typedef struct {
    const Layout *layout;
    ARRAY(Piece) pieces;
    size_t extra_count;
    bool *possible; /* for each column and for the row's end, whether it can have each shift */
} AmbiguousRow;

static bool *shifts_of(const AmbiguousRow *row, size_t column)
{
    return &row->possible[column * (row->extra_count + 1)];
}

/* Whether the piece has the form of the field. Without `is_strict`, this also accepts a step's
 * empty user, and any text in a column that is not read. */
static bool piece_fits_field(SacctField field, const Piece *piece, bool is_strict)
{
    if (piece->has_line_break) {
        return false;
    }
    if (field > SACCT_FIELD_COUNT || field == SACCT_NODE_LIST) {
        return !is_strict || sacct_field_may_hold(field, piece->text);
    }
    bool is_padded =
        piece->length > 0 && (piece->text[0] == ' ' || piece->text[piece->length - 1] == ' ');
    if (piece->length > FIELD_LENGTH_MAX || is_padded) {
        return false;
    }
    return field == SACCT_USER && piece->length == 0 ? !is_strict
                                                     : sacct_field_may_hold(field, piece->text);
}

/* Marks the shifts that the columns to the left allow. Returns whether there is any solution. */
static bool mark_from_left(const AmbiguousRow *row, bool is_strict)
{
    size_t count = row->layout->columns.count;
    shifts_of(row, 0)[0] = true;
    for (size_t column = 0; column < count; column++) {
        SacctField field = row->layout->columns.items[column].field;
        const bool *own = shifts_of(row, column);
        bool *next = shifts_of(row, column + 1);
        bool has_begun = false;
        for (size_t shift = 0; shift <= row->extra_count; shift++) {
            has_begun = has_begun || own[shift];
            const Piece *piece = &row->pieces.items[column + shift];
            next[shift] = field == SACCT_FREE_TEXT
                              ? has_begun
                              : own[shift] && piece_fits_field(field, piece, is_strict);
        }
    }
    return shifts_of(row, count)[row->extra_count];
}

/* Unmarks the shifts from which the row's end cannot be reached. */
static void unmark_from_right(const AmbiguousRow *row)
{
    size_t column = row->layout->columns.count;
    memset(shifts_of(row, column), false, row->extra_count * sizeof(bool));
    while (column-- > 0) {
        bool is_free_text = row->layout->columns.items[column].field == SACCT_FREE_TEXT;
        bool *own = shifts_of(row, column);
        const bool *next = shifts_of(row, column + 1);
        bool can_end = false;
        for (size_t shift = row->extra_count + 1; shift-- > 0;) {
            can_end = next[shift] || (is_free_text && can_end);
            own[shift] = own[shift] && can_end;
        }
    }
}

/* Sets `*text` if all solutions give the column the same text, and fails otherwise. */
static bool resolve_column(const AmbiguousRow *row, size_t column, char **text, Error *error)
{
    char *first = NULL;
    for (size_t shift = 0; shift <= row->extra_count; shift++) {
        char *other = row->pieces.items[column + shift].text;
        if (!shifts_of(row, column)[shift]) {
            continue;
        }
        if (first != NULL && strcmp(first, other) != 0) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "it has an extra '%c', so its %s may be '%.40s' or '%.40s'",
                        row->layout->separator,
                        sacct_field_title(row->layout->columns.items[column].field), first, other);
        }
        first = other;
    }
    *text = first;
    return true;
}

static bool resolve_fields(const AmbiguousRow *row, char *found[SACCT_FIELD_COUNT], Error *error)
{
    bool is_resolved = true;
    for (size_t column = row->layout->columns.count; column-- > 0;) {
        SacctField field = row->layout->columns.items[column].field;
        if (field == SACCT_NODE_LIST) {
            /* A run can do without its nodes, so they stay empty if they are in doubt. */
            resolve_column(row, column, &found[field], &(Error){0});
        } else if (field < SACCT_FIELD_COUNT &&
                   !resolve_column(row, column, &found[field], error)) {
            is_resolved = false;
        }
    }
    const char *id = found[row->layout->has[SACCT_ID] ? SACCT_ID : SACCT_RAW_ID];
    return is_resolved || strchr(id, '.') != NULL;
}

/* Modifies the line, which must have at least as many fields as there are columns. Sets `found` for
 * each field that the layout has. For a job step, it may set only the id. */
static bool split_with_free_text(const Layout *layout, char *line, char *found[SACCT_FIELD_COUNT],
                                 Error *error)
{
    AmbiguousRow row = {.layout = layout};
    row.extra_count = count_fields(layout, line) - layout->columns.count;
    if (row.extra_count > EXTRA_SEPARATORS_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has more than the limit of %d extra '%c'",
                    EXTRA_SEPARATORS_MAX, layout->separator);
    }
    do {
        char *text = strsep(&line, (char[]){layout->separator, '\0'});
        ARRAY_PUSH(row.pieces, ((Piece){text, strlen(text), strchr(text, '\n') != NULL}));
    } while (line != NULL);
    row.possible = memory_new((layout->columns.count + 1) * (row.extra_count + 1), sizeof(bool));
    bool is_split = mark_from_left(&row, true) || mark_from_left(&row, false);
    if (is_split) {
        unmark_from_right(&row);
        is_split = resolve_fields(&row, found, error);
    } else {
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "its %zu fields do not fit the %zu columns, wherever an extra '%c' or a line "
                  "break lies",
                  row.pieces.count, layout->columns.count, layout->separator);
    }
    free(row.possible);
    ARRAY_FREE(row.pieces);
    return is_split;
}

/* ---- The header ---- */

/* Counts the known titles in the line, up to HEADER_TITLES_MIN. */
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

static bool is_header(const char *line)
{
    return strpbrk(line, DIGITS) == NULL && count_titles(line) == HEADER_TITLES_MIN;
}

static void add_column(Layout *layout, const char *header, size_t offset, size_t width)
{
    const char *title = header + strnlen(header, offset);
    SacctField field = sacct_field_of(title, strnlen(title, width));
    if (field < SACCT_FIELD_COUNT) {
        layout->has[field] = true;
    }
    ARRAY_PUSH(layout->columns, ((Column){field, offset, width}));
}

static void add_separated_columns(Layout *layout, const char *header, char separator)
{
    for (const char *at = header; at != NULL && layout->columns.count <= COLUMNS_MAX;) {
        const char *end = strchrnul(at, separator);
        add_column(layout, at, 0, (size_t)(end - at));
        at = *end != '\0' ? end + 1 : NULL;
    }
}

static bool add_fixed_columns(Layout *layout, const char *header, const char *dashes, Error *error)
{
    if (dashes == NULL || !text_has_only(dashes, "- ")) {
        return SACCT_FAIL(error, ERROR_INVALID_ARGUMENT, "its header has %s",
                          strchr(header, ',') != NULL
                              ? "commas between the titles; save it with semicolons or tabs"
                              : "neither '|' between the titles nor dashes beneath them");
    }
    const char *at = strchr(dashes, '-');
    for (; at != NULL && layout->columns.count <= COLUMNS_MAX; at = strchr(at, '-')) {
        size_t width = strspn(at, "-");
        add_column(layout, header, (size_t)(at - dashes), width);
        at += width;
    }
    return true;
}

static bool check_columns(const Layout *layout, Error *error)
{
    if (layout->columns.count > COLUMNS_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has more than the limit of %d columns",
                    COLUMNS_MAX);
    }
    const bool *has = layout->has;
    bool has_elapsed = has[SACCT_ELAPSED] || has[SACCT_RAW_ELAPSED];
    const struct {
        SacctField field;
        bool has_substitute;
    } needs[] = {
        {SACCT_ID, has[SACCT_RAW_ID]},
        {SACCT_USER, false},
        {SACCT_ACCOUNT, false},
        {SACCT_START, false},
        {SACCT_END, has_elapsed && has[SACCT_STATE]},
        {SACCT_CPUS, has[SACCT_TRES]},
    };
    TextBuffer missing = {0};
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        if (!has[needs[i].field] && !needs[i].has_substitute) {
            text_append(&missing, "%s%s", missing.count > 0 ? ", " : "",
                        sacct_field_title(needs[i].field));
        }
    }
    if (missing.count == 0) {
        return true;
    }
    error_set(error, ERROR_INVALID_ARGUMENT, "it lacks the columns %s", missing.items);
    ARRAY_FREE(missing);
    return sacct_suggest_command(error);
}

/* Reads the header on the next line, and for fixed width the dashes beneath it. Replaces the
 * layout. */
static bool layout_from_header(Layout *layout, Lines *lines, Error *error)
{
    layout->columns.count = 0;
    memset(layout->has, false, sizeof(layout->has));
    char *header = memory_copy_text(lines_next(lines));
    layout->separator = header[strcspn(header, SEPARATORS)];
    bool is_read = true;
    if (layout->separator != '\0') {
        add_separated_columns(layout, header, layout->separator);
    } else {
        is_read = add_fixed_columns(layout, header, lines_next(lines), error);
    }
    free(header);
    return is_read && check_columns(layout, error);
}

/* For a file without a header. `titles` are separated by commas, as for sacct -o. */
static bool layout_from_titles(Layout *layout, const char *titles, const char *first_row,
                               Error *error)
{
    const char *separator = strchr(first_row, '|') != NULL ? "|" : strpbrk(first_row, SEPARATORS);
    if (separator == NULL) {
        return SACCT_FAIL(error, ERROR_INVALID_ARGUMENT, "it has no '|' between its fields");
    }
    layout->separator = *separator;
    add_separated_columns(layout, titles, ',');
    /* sacct -p ends each line with the separator. */
    if (first_row[strlen(first_row) - 1] == *separator &&
        count_fields(layout, first_row) > layout->columns.count) {
        add_column(layout, "", 0, 0);
    }
    return check_columns(layout, error);
}

/* ---- Splitting the lines ---- */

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
    /* A spreadsheet may have put quotes around the field. */
    if (text[0] == '"' && end - text >= 2 && end[-1] == '"') {
        text++;
        end[-1] = '\0';
    }
    fields->text[field] = text;
}

static bool split_fixed(const Layout *layout, char *line, SacctFields *fields, Error *error)
{
    size_t length = strlen(line);
    for (size_t i = 0; i < layout->columns.count; i++) {
        const Column *column = &layout->columns.items[i];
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

static bool split_separated(const Layout *layout, char *line, SacctFields *fields, Error *error)
{
    size_t count = count_fields(layout, line);
    size_t wanted = layout->columns.count;
    if (count < wanted) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "it has %zu field%s for %zu columns: it is cut short, or is no job", count,
                    count == 1 ? "" : "s", wanted);
    }
    if (count > wanted || strchr(line, '\n') != NULL) {
        bool is_split = split_with_free_text(layout, line, fields->text, error);
        for (SacctField field = SACCT_ID; is_split && field < SACCT_FIELD_COUNT; field++) {
            set_field(fields, field, fields->text[field], strchr(fields->text[field], '\0'));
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

/* Modifies `line`, and points the fields into it. `line` may be several lines, joined by line
 * feeds. */
static bool split_line(const Layout *layout, char *line, SacctFields *fields, Error *error)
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

typedef struct {
    Lines *lines;
    Layout layout;
    TextBuffer joined; /* the lines of a row that has line breaks */
} TableReader;

static bool read_first_layout(TableReader *table, const char *titles, Error *error)
{
    const char *first = lines_peek(table->lines);
    if (first == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it is empty");
    }
    if (titles != NULL && !is_header(first)) {
        return layout_from_titles(&table->layout, titles, first, error);
    }
    /* The first line need not pass is_header: one known title is enough, if there is no digit. */
    if (count_titles(first) >= (strpbrk(first, DIGITS) != NULL ? HEADER_TITLES_MIN : 1)) {
        return layout_from_header(&table->layout, table->lines, error);
    }
    return SACCT_FAIL(error, ERROR_INVALID_ARGUMENT, "it does not begin with a header of sacct's%s",
                      strchr(first, '|') != NULL
                          ? "; if it is from sacct --noheader, name its columns in a first "
                            "line, or in an import with --columns"
                          : ", nor like the Standard Workload Format, which has numbers "
                            "separated by blanks");
}

/* Whether the line can be split into fields. With `needs_id`, it must also have a valid job id. */
static bool is_row(const Layout *layout, const char *line, bool needs_id)
{
    char *copy = memory_copy_text(line);
    SacctFields fields;
    Error unused;
    SacctField id_field = layout->has[SACCT_ID] ? SACCT_ID : SACCT_RAW_ID;
    bool is_whole = split_line(layout, copy, &fields, &unused) &&
                    (!needs_id || sacct_field_may_hold(id_field, fields.text[id_field]));
    free(copy);
    return is_whole;
}

/* After a line break in a job's name or command, the row's first line has too few fields. */
static bool may_end_in_free_text(const Layout *layout, const char *line)
{
    for (size_t i = 0; layout->separator != '\0' && i < layout->columns.count; i++) {
        if (layout->columns.items[i].field == SACCT_FREE_TEXT) {
            size_t count = count_fields(layout, line);
            return count > i && count < layout->columns.count;
        }
    }
    return false;
}

/* Appends the following lines to `first`, until together they are a row. Stops before a header, and
 * before a line that is a whole row by itself. */
static char *join_lines(TableReader *table, const char *first)
{
    const Layout *layout = &table->layout;
    size_t count = count_fields(layout, first);
    table->joined.count = 0;
    text_append(&table->joined, "%s", first);
    for (int attempts = 0; attempts < JOIN_ATTEMPTS_MAX && table->joined.count < JOINED_SIZE_MAX;) {
        const char *next = lines_peek(table->lines);
        if (next == NULL || is_header(next)) {
            break;
        }
        size_t added = count_fields(layout, next) - 1;
        if (added + 1 >= layout->columns.count && is_row(layout, next, true)) {
            break;
        }
        count += added;
        text_append(&table->joined, "\n%s", lines_next(table->lines));
        if (added > 0 && count >= layout->columns.count) {
            attempts++;
            if (is_row(layout, table->joined.items, false)) {
                break;
            }
        }
    }
    return table->joined.items;
}

static bool read_row(TableReader *table, SacctSink sink, Error *error)
{
    const Layout *layout = &table->layout;
    char *line = lines_next(table->lines);
    SacctFields fields = {.line = lines_number(table->lines)};
    if (may_end_in_free_text(layout, line)) {
        line = join_lines(table, line);
    }
    Error fault;
    bool is_split = split_line(layout, line, &fields, &fault);
    return sink.take(sink.context, &fields, is_split ? NULL : &fault, error);
}

bool sacct_table_read(Lines *lines, const char *titles, SacctSink sink, Error *error)
{
    TableReader table = {.lines = lines};
    lines_allow_long(lines);
    bool is_read = read_first_layout(&table, titles, error);
    for (const char *line = NULL; is_read && (line = lines_peek(lines)) != NULL;) {
        if (is_header(line)) {
            is_read = layout_from_header(&table.layout, lines, error) ||
                      lines_fail_with_number(lines, error);
        } else {
            is_read = read_row(&table, sink, error);
        }
    }
    ARRAY_FREE(table.layout.columns);
    ARRAY_FREE(table.joined);
    return is_read;
}
