#include "client/import/history/sacct_free_text.h"

enum {
    SURPLUS_MAX = 1000,
    FIELD_LENGTH_MAX = 1024, /* of any that is read */
};

/* The text between two separators. */
typedef struct {
    char *text;
    size_t length;
    bool has_line_break;
} Piece;

/* A column's shift is how many of the surplus separators lie before it, so its text begins with
 * the piece `column + shift`. */
typedef struct {
    const SacctLayout *layout;
    ARRAY(Piece) pieces;
    size_t surplus;
    bool *possible; /* for each column and for the row's end, whether it can have each shift */
} Row;

static bool *shifts_of(const Row *row, size_t column)
{
    return &row->possible[column * (row->surplus + 1)];
}

/* Unless `is_strict`, it may be a step's row, or have odd text in a column that is not read. */
static bool fits(SacctField field, const Piece *piece, bool is_strict)
{
    if (piece->has_line_break) {
        return false;
    }
    if (field > SACCT_FIELD_COUNT) {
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

/* Marks the shifts that the columns to the left allow. Returns whether there is any reading. */
static bool mark_from_left(const Row *row, bool is_strict)
{
    size_t count = row->layout->columns.count;
    shifts_of(row, 0)[0] = true;
    for (size_t column = 0; column < count; column++) {
        SacctField field = row->layout->columns.items[column].field;
        const bool *own = shifts_of(row, column);
        bool *next = shifts_of(row, column + 1);
        bool has_begun = false;
        for (size_t shift = 0; shift <= row->surplus; shift++) {
            has_begun = has_begun || own[shift];
            const Piece *piece = &row->pieces.items[column + shift];
            next[shift] =
                field == SACCT_FREE_TEXT ? has_begun : own[shift] && fits(field, piece, is_strict);
        }
    }
    return shifts_of(row, count)[row->surplus];
}

/* Keeps the shifts from which the row's end can be reached. */
static void unmark_from_right(const Row *row)
{
    size_t column = row->layout->columns.count;
    memset(shifts_of(row, column), false, row->surplus * sizeof(bool));
    while (column-- > 0) {
        bool is_free = row->layout->columns.items[column].field == SACCT_FREE_TEXT;
        bool *own = shifts_of(row, column);
        const bool *next = shifts_of(row, column + 1);
        bool can_end = false;
        for (size_t shift = row->surplus + 1; shift-- > 0;) {
            can_end = next[shift] || (is_free && can_end);
            own[shift] = own[shift] && can_end;
        }
    }
}

/* Sets `*text` if all readings give the column the same. */
static bool settle_column(const Row *row, size_t column, char **text, Error *error)
{
    char *first = NULL;
    for (size_t shift = 0; shift <= row->surplus; shift++) {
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

static bool settle_fields(const Row *row, char *found[SACCT_FIELD_COUNT], Error *error)
{
    bool is_settled = true;
    for (size_t column = row->layout->columns.count; column-- > 0;) {
        SacctField field = row->layout->columns.items[column].field;
        if (field < SACCT_FIELD_COUNT && !settle_column(row, column, &found[field], error)) {
            is_settled = false;
        }
    }
    const char *id = found[row->layout->has[SACCT_ID] ? SACCT_ID : SACCT_RAW_ID];
    return is_settled || (id != NULL && strchr(id, '.') != NULL);
}

bool sacct_free_text_split(const SacctLayout *layout, char *line, char *found[SACCT_FIELD_COUNT],
                           Error *error)
{
    Row row = {.layout = layout};
    row.surplus = sacct_layout_count(layout, line) - layout->columns.count;
    if (row.surplus > SURPLUS_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has more than the limit of %d extra '%c'",
                    SURPLUS_MAX, layout->separator);
    }
    do {
        char *text = strsep(&line, (char[]){layout->separator, '\0'});
        ARRAY_PUSH(row.pieces, ((Piece){text, strlen(text), strchr(text, '\n') != NULL}));
    } while (line != NULL);
    row.possible = memory_new((layout->columns.count + 1) * (row.surplus + 1), sizeof(bool));
    bool is_split = mark_from_left(&row, true) || mark_from_left(&row, false);
    if (is_split) {
        unmark_from_right(&row);
        is_split = settle_fields(&row, found, error);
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
