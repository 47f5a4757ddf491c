#include "client/import/columns.h"

#include <ctype.h>

#include "lib/common/name.h"
#include "lib/common/units.h"
#include "proto/codec/message.h"

#define NO_POSITION SIZE_MAX
#define LIST_GAPS ",; \n"

enum {
    FILE_MIB_MAX = 1024,
    ROWS_AT_A_TIME = 1000,
    PLAIN_DIGITS_MAX = 15,
    MIB_PER_GIB = 1024,
};

/* ---- The header ---- */

size_t columns_find_title(const ColumnFormat *format, const char *title)
{
    return sheet_find_title(title, isalnum, format->spellings, format->column_count);
}

static bool read_titles(Columns *columns, Error *error)
{
    const SheetRow *header = columns->top.header;
    for (size_t i = 0; i < header->cell_count; i++) {
        const char *title = header->cells[i];
        size_t column = columns_find_title(columns->format, title);
        if (column == columns->format->column_count) {
            if (title[0] != '\0') {
                remarks_note(columns->remarks, header->line, "ignored the column '%s'", title);
            }
        } else if (columns_have(columns, column)) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "line %d: the columns '%s' and '%s' mean the same; remove one",
                        header->line, header->cells[columns->positions[column]], title);
        } else {
            columns->positions[column] = i;
        }
    }
    return true;
}

bool columns_open(Columns *columns, Lines *lines, const ColumnFormat *format, Remarks *remarks,
                  Error *error)
{
    *columns = (Columns){.format = format, .remarks = remarks};
    for (size_t i = 0; i < KNOWN_COLUMNS_MAX; i++) {
        columns->positions[i] = NO_POSITION;
    }
    columns->text = lines_take_text(lines, FILE_MIB_MAX, error);
    if (columns->text == NULL) {
        return false;
    }
    sheet_tidy_text(columns->text);
    columns->cursor = (SheetCursor){columns->text, 1};
    if (!sheet_parse_with_header(&columns->top, columns->text, format->score, 0)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "no header was found; begin with a row such as %s, separated by commas, "
                    "semicolons or tabs",
                    format->usual_header);
    }
    return read_titles(columns, error);
}

void columns_close(Columns *columns)
{
    remarks_finish_notes(columns->remarks);
    sheet_free(&columns->rows);
    sheet_free(&columns->top);
    free(columns->text);
}

bool columns_have(const Columns *columns, size_t column)
{
    return columns->positions[column] != NO_POSITION;
}

bool columns_fail_in(const Columns *columns, size_t column, Error *error)
{
    return FAIL_IN(error, "%s", columns->top.header->cells[columns->positions[column]]);
}

/* ---- Rows ---- */

static const SheetRow *present_row(const Columns *columns)
{
    return &columns->rows.rows.items[columns->next_row - 1];
}

/* A comment, a total, or a sentence that stands alone in its row. */
static bool is_remark(const SheetRow *row)
{
    size_t first = 0;
    while (first < row->cell_count && row->cells[first][0] == '\0') {
        first++;
    }
    const char *text = sheet_cell(row, first);
    bool is_alone = sheet_first_text(row, first + 1)[0] == '\0';
    return text[0] == '#' || text_starts_with(text, "```") ||
           (isalpha((unsigned char)text[0]) &&
            (sheet_is_total(text) || (is_alone && strchr(text, ' ') != NULL)));
}

static bool is_data(Columns *columns, const SheetRow *row)
{
    const SheetRow *header = columns->top.header;
    if (row->line <= header->line || sheet_row_repeats_header(row, header, header->cell_count)) {
        return false;
    }
    if (is_remark(row)) {
        remarks_note(columns->remarks, row->line, "ignored the row '%.40s'",
                     sheet_first_text(row, 0));
        return false;
    }
    return true;
}

bool columns_next(Columns *columns)
{
    do {
        if (columns->next_row == columns->rows.rows.count) {
            sheet_free(&columns->rows);
            columns->rows =
                sheet_parse_next(&columns->cursor, columns->top.separator, ROWS_AT_A_TIME);
            columns->next_row = 0;
        }
        if (columns->rows.rows.count == 0) {
            return false;
        }
        columns->next_row++;
    } while (!is_data(columns, present_row(columns)));
    columns->line = present_row(columns)->line;
    return true;
}

static bool has_split_host_list(const SheetRow *row)
{
    for (size_t i = 0; i < row->cell_count; i++) {
        const char *bracket = strrchr(row->cells[i], '[');
        if (bracket != NULL && strchr(bracket, ']') == NULL) {
            return strchr(sheet_cell(row, i + 1), ']') != NULL;
        }
    }
    return false;
}

bool columns_check_row(const Columns *columns, Error *error)
{
    const SheetRow *row = present_row(columns);
    if (row->has_stray_quote) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has a stray quote; close or remove it");
    }
    bool is_too_long = sheet_first_text(row, columns->top.header->cell_count)[0] != '\0';
    return (!is_too_long && !has_split_host_list(row)) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "its cells do not match the header; put quotes around a cell that has '%c'",
                columns->top.separator);
}

/* ---- Cells ---- */

const char *columns_text(const Columns *columns, size_t column)
{
    const char *text = sheet_cell(present_row(columns), columns->positions[column]);
    bool is_nothing = !isdigit((unsigned char)text[0]) &&
                      list_has_word(" - n/a #n/a NA NaN none null (null) ", text);
    /* In lower case these two may be names. */
    return is_nothing && strcmp(text, "na") != 0 && strcmp(text, "nan") != 0 ? "" : text;
}

/* Most files have only plain numbers, so this pass over the file is made when one is not. */
static NumberStyle number_style(Columns *columns)
{
    SheetCursor cursor = {columns->text, 1};
    while (!columns->has_style && *cursor.text != '\0') {
        Sheet sheet = sheet_parse_next(&cursor, columns->top.separator, ROWS_AT_A_TIME);
        ARRAY_FOREACH(const SheetRow, row, sheet.rows) {
            for (size_t i = 0; i < columns->format->column_count; i++) {
                number_style_learn(&columns->style, sheet_cell(row, columns->positions[i]));
            }
        }
        sheet_free(&sheet);
    }
    columns->has_style = true;
    columns->style.commas_separate = columns->top.separator == ',';
    return columns->style;
}

static bool parse_number(Columns *columns, const char *text, Fraction *number, Error *error)
{
    if (text_has_only(text, DIGITS) && strlen(text) <= PLAIN_DIGITS_MAX) {
        *number = (Fraction){strtoll(text, NULL, 10), 1};
        return true;
    }
    if (text[0] == '-' || isalpha((unsigned char)text[strlen(text) - 1])) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%.40s' is not a number from 0 up", text);
    }
    return number_parse(text, number_style(columns), number, error);
}

bool columns_read_count(Columns *columns, size_t column, OptionalAmount *count, Error *error)
{
    const char *text = columns_text(columns, column);
    Fraction number;
    if (text[0] == '\0') {
        return true;
    }
    if (!parse_number(columns, text, &number, error)) {
        return columns_fail_in(columns, column, error);
    }
    *count = amount_given(number.numerator / number.denominator);
    if (number.numerator % number.denominator != 0 || count->value > RESOURCE_MAX) {
        error_set(error, ERROR_INVALID_ARGUMENT, "'%.40s' is not a whole number from 0 to 10^12",
                  text);
        return columns_fail_in(columns, column, error);
    }
    return true;
}

static bool ends_in_unit(const char *text)
{
    return isalpha((unsigned char)text[strlen(text) - 1]);
}

/* An amount with a unit, as the command line writes it: "1,5 G" gives "1.5G". A comma before three
 * digits may group thousands, so it stays and is refused. */
static ShortText plain_amount(const char *text)
{
    ShortText joined = {""};
    for (size_t length = 0; *text != '\0' && length + 1 < sizeof(joined.text); text++) {
        if (*text != ' ') {
            joined.text[length++] = *text;
        }
    }
    char *comma = strchr(joined.text, ',');
    if (comma != NULL && strspn(comma + 1, DIGITS) != 3) {
        *comma = '.';
    }
    return joined;
}

/* A number times `factor`, rounded up. */
static bool parse_scaled(Columns *columns, const char *text, int64_t factor, int64_t *amount,
                         Error *error)
{
    Fraction number;
    if (!parse_number(columns, text, &number, error)) {
        return false;
    }
    *amount = amount_divide_up((Wide)number.numerator * (Wide)factor, (Wide)number.denominator);
    return true;
}

bool columns_read_seconds(Columns *columns, size_t column, OptionalAmount *seconds, Error *error)
{
    const char *text = columns_text(columns, column);
    if (text[0] == '\0') {
        return true;
    }
    seconds->given = true;
    bool is_read = ends_in_unit(text) || strchr(text, ':') != NULL
                       ? units_parse_duration(plain_amount(text).text, &seconds->value, error)
                       : parse_scaled(columns, text, 1, &seconds->value, error);
    return is_read || columns_fail_in(columns, column, error);
}

static bool read_memory(Columns *columns, size_t column, int64_t mib_per_unit, OptionalAmount *mib,
                        Error *error)
{
    const char *text = columns_text(columns, column);
    if (text[0] == '\0') {
        return true;
    }
    mib->given = true;
    bool is_read = ends_in_unit(text)
                       ? units_parse_memory(plain_amount(text).text, &mib->value, error)
                       : parse_scaled(columns, text, mib_per_unit, &mib->value, error);
    is_read = is_read && (mib->value <= RESOURCE_MAX ||
                          FAIL(error, ERROR_INVALID_ARGUMENT, "'%.40s' is over 10^12 MiB", text));
    return is_read || columns_fail_in(columns, column, error);
}

bool columns_check_name(const char *what, const char *name, Error *error)
{
    const char *fault = text_fault(name, strlen(name));
    return fault == NULL ? name_check(what, name, error)
                         : FAIL(error, ERROR_INVALID_ARGUMENT, "the %s %s", what, fault);
}

bool columns_read_flag(const Columns *columns, size_t column, bool *flag, Error *error)
{
    const char *text = columns_text(columns, column);
    if (text[0] == '\0') {
        return true;
    }
    *flag = list_has_word(" yes y true 1 1.0 x ", text);
    if (!*flag && !list_has_word(" no n false 0 0.0 ", text)) {
        error_set(error, ERROR_INVALID_ARGUMENT, "'%.40s' is neither yes nor no", text);
        return columns_fail_in(columns, column, error);
    }
    return true;
}

char *columns_copy_list(const Columns *columns, size_t column, Arena *arena)
{
    char *list = arena_copy_text(arena, columns_text(columns, column));
    char *to = list;
    for (const char *from = list + strspn(list, LIST_GAPS); *from != '\0';) {
        size_t gap = strspn(from, LIST_GAPS);
        if (gap == 0) {
            *to++ = *from++;
            continue;
        }
        from += gap;
        if (*from != '\0' && strchr("|=", *from) == NULL && strchr("|=", to[-1]) == NULL) {
            *to++ = ',';
        }
    }
    *to = '\0';
    return list;
}

static bool read_named(Columns *columns, bool allows_alternatives, int64_t gpus,
                       ResourceList *named, Error *error)
{
    Arena *arena = &columns->rows.arena;
    const char *list = columns_copy_list(columns, SIZE_COLUMN_RESOURCES, arena);
    if (!resource_list_parse(list, allows_alternatives, named, error)) {
        return columns_fail_in(columns, SIZE_COLUMN_RESOURCES, error);
    }
    const char *type = columns_copy_list(columns, SIZE_COLUMN_GPU_TYPE, arena);
    if (type[0] == '\0') {
        return true;
    }
    if (columns_text(columns, SIZE_COLUMN_GPUS)[0] == '\0') {
        error_set(error, ERROR_INVALID_ARGUMENT, "'%.40s' has no count; fill in the column gpus",
                  type);
        return columns_fail_in(columns, SIZE_COLUMN_GPU_TYPE, error);
    }
    /* A model's name may have blanks, as in "Tesla T4". */
    Sentence name = sentence_format(GPU_NAME ":%s", type);
    bool has_blanks = strpbrk(columns_text(columns, SIZE_COLUMN_GPU_TYPE), ",;") == NULL;
    for (char *at = name.text; has_blanks && (at = strchr(at, ',')) != NULL;) {
        *at = '_';
    }
    return resource_list_add_checked(named, name.text, gpus, allows_alternatives, error) ||
           columns_fail_in(columns, SIZE_COLUMN_GPU_TYPE, error);
}

bool columns_read_size(Columns *columns, bool allows_alternatives, ResourceSet *set, Error *error)
{
    OptionalAmount size[RESOURCE_COUNT] = {{0}};
    OptionalAmount *memory = &size[RESOURCE_MEMORY];
    bool is_read =
        columns_read_count(columns, SIZE_COLUMN_CORES, &size[RESOURCE_CORES], error) &&
        columns_read_count(columns, SIZE_COLUMN_GPUS, &size[RESOURCE_GPUS], error) &&
        read_memory(columns, SIZE_COLUMN_MEMORY_GIB, MIB_PER_GIB, memory, error) &&
        read_memory(columns, SIZE_COLUMN_MEMORY, 1, memory, error) &&
        read_named(columns, allows_alternatives, size[RESOURCE_GPUS].value, &set->named, error) &&
        resource_list_fold(&set->named, size, error);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        set->size.of[i] = size[i].value;
    }
    if (is_read && set->size.of[RESOURCE_GPUS] > RESOURCE_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has over 10^12 GPUs");
    }
    return is_read && (size[RESOURCE_CORES].given ||
                       FAIL(error, ERROR_INVALID_ARGUMENT, "it has no cores; fill in that column"));
}
