#include "client/import/sheet.h"

#include <csv.h>
#include <ctype.h>

#include "client/import/text_file.h"
#include "lib/common/units.h"

static const struct {
    const char *found;
    const char *plain; /* no longer than what it replaces */
} replacements[] = {
    {"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\u00A0", " "}, /* no-break space */
    {"\u2007", " "},                                                 /* figure space */
    {"\u2009", " "},                                                 /* thin space */
    {"\u202F", " "},                                                 /* narrow no-break space */
    {"\u3000", " "},                                                 /* ideographic space */
    {"\u200B", ""},                                                  /* zero-width space */
    {"\uFEFF", ""}, /* the byte-order mark of a file that was appended */
};

static void copy_next_character(const char **from, char **to)
{
    bool is_plain = isascii((unsigned char)**from) && **from != '\r';
    for (size_t i = 0; !is_plain && i < COUNT_OF(replacements); i++) {
        if (text_starts_with(*from, replacements[i].found)) {
            *to = mempcpy(*to, replacements[i].plain, strlen(replacements[i].plain));
            *from += strlen(replacements[i].found);
            return;
        }
    }
    *(*to)++ = *(*from)++;
}

void sheet_tidy_text(char *text)
{
    char *to = text;
    for (const char *from = text; *from != '\0';) {
        copy_next_character(&from, &to);
    }
    *to = '\0';
}

char *sheet_read_text(const char *path, int mib_max, Error *error)
{
    char *text = text_file_read(path, mib_max, error);
    if (text == NULL) {
        return NULL;
    }
    if (text_is_json(text)) {
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "it is JSON; give a table, such as CSV or the output of sacctmgr -P");
        free(text);
        return NULL;
    }
    sheet_tidy_text(text);
    return text;
}

typedef struct {
    Sheet *sheet;
    struct csv_parser parser;
    ARRAY(const char *) cells; /* of the row being read */
    bool has_content;
    bool has_ended;
} RowReader;

static void add_cell(void *content, size_t size, void *context)
{
    RowReader *reader = context;
    const char *text = content;
    while (size > 0 && isspace((unsigned char)text[size - 1])) {
        size--;
    }
    for (; size > 0 && isspace((unsigned char)*text); size--) {
        text++;
    }
    const char *cell = "";
    if (size > 0) {
        cell = memcpy(arena_new(&reader->sheet->arena, size + 1, 1), text, size);
        reader->has_content = true;
    }
    ARRAY_PUSH(reader->cells, cell);
}

static void end_row(UNUSED int terminator, void *context)
{
    ((RowReader *)context)->has_ended = true;
}

/* Feeds the parser whole lines until a row ends. Returns the number of lines, or 0 for a stray
 * quote. */
static int read_cells(RowReader *reader, const char *text)
{
    reader->cells.count = 0;
    reader->has_content = false;
    reader->has_ended = false;
    int line_count = 0;
    for (; !reader->has_ended && *text != '\0'; line_count++) {
        size_t size = (size_t)(text_after(text, '\n') - text);
        if (csv_parse(&reader->parser, text, size, add_cell, end_row, reader) != size) {
            return 0;
        }
        text += size;
    }
    return csv_fini(&reader->parser, add_cell, end_row, reader) == 0 ? line_count : 0;
}

/* The parser is strict, because otherwise one stray quote would swallow the rows after it. */
static void open_parser(RowReader *reader)
{
    csv_init(&reader->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&reader->parser, (unsigned char)reader->sheet->separator);
}

/* Returns the number of lines that the row takes. */
static int read_row(RowReader *reader, const char *text, int line)
{
    Sheet *sheet = reader->sheet;
    int line_count = read_cells(reader, text);
    if (line_count == 0) {
        ARRAY_PUSH(sheet->rows, ((SheetRow){.line = line, .has_stray_quote = true}));
        csv_free(&reader->parser);
        open_parser(reader);
        return 1;
    }
    if (reader->has_content) {
        SheetRow row = {.line = line, .cell_count = reader->cells.count};
        row.cells = arena_new(&sheet->arena, row.cell_count, sizeof(*row.cells));
        memcpy(row.cells, reader->cells.items, row.cell_count * sizeof(*row.cells));
        ARRAY_PUSH(sheet->rows, row);
    }
    return line_count;
}

Sheet sheet_parse_next(SheetCursor *cursor, char separator, size_t rows_max)
{
    Sheet sheet = {.separator = separator};
    RowReader reader = {.sheet = &sheet};
    open_parser(&reader);
    while (*cursor->text != '\0' && sheet.rows.count < rows_max) {
        int end = cursor->line + read_row(&reader, cursor->text, cursor->line);
        for (; cursor->line < end; cursor->line++) {
            cursor->text = text_after(cursor->text, '\n');
        }
    }
    csv_free(&reader.parser);
    ARRAY_FREE(reader.cells);
    return sheet;
}

Sheet sheet_parse(const char *text, char separator, size_t rows_max)
{
    return sheet_parse_next(&(SheetCursor){text, 1}, separator, rows_max);
}

void sheet_free(Sheet *sheet)
{
    ARRAY_FREE(sheet->rows);
    arena_free(&sheet->arena);
}

const char *sheet_first_text(const SheetRow *row, size_t position)
{
    while (position < row->cell_count && row->cells[position][0] == '\0') {
        position++;
    }
    return sheet_cell(row, position);
}

bool sheet_row_repeats_header(const SheetRow *row, const SheetRow *header, size_t width)
{
    bool is_same = row->cell_count >= width;
    for (size_t i = 0; is_same && i < width; i++) {
        is_same = strcmp(row->cells[i], header->cells[i]) == 0;
    }
    return is_same;
}

bool sheet_parse_with_header(Sheet *sheet, const char *text, HeaderScore *score, int rows_max)
{
    static const size_t rows_searched = 50;
    size_t best_score = 0;
    size_t position = 0;
    char separator = '\0';
    for (const char *tried = ",;\t"; *tried != '\0'; tried++) {
        Sheet top = sheet_parse(text, *tried, rows_searched);
        for (size_t i = 0, found = 0; i < top.rows.count && found == 0; i++) {
            found = score(&top.rows.items[i]);
            if (found > best_score) {
                best_score = found;
                separator = *tried;
                position = i;
            }
        }
        sheet_free(&top);
    }
    if (best_score > 0) {
        *sheet = sheet_parse(text, separator, position + 1 + (size_t)rows_max);
        sheet->header = &sheet->rows.items[position];
    }
    return best_score > 0;
}

bool list_has_word(const char *list, const char *word)
{
    size_t length = strlen(word);
    const char *at = list != NULL && length > 0 ? strcasestr(list, word) : NULL;
    while (at != NULL && (at == list || at[-1] != ' ' || at[length] != ' ')) {
        at = strcasestr(at + 1, word);
    }
    return at != NULL;
}

size_t sheet_find_title(const char *cell, int (*is_kept)(int), const char *const *spellings,
                        size_t count)
{
    ShortText bare = {""};
    for (size_t length = 0; *cell != '\0' && length + 1 < sizeof(bare.text); cell++) {
        if (is_kept((unsigned char)*cell)) {
            bare.text[length++] = *cell;
        }
    }
    size_t position = 0;
    while (position < count && !list_has_word(spellings[position], bare.text)) {
        position++;
    }
    return position;
}

static bool begins_with_total(const char *text)
{
    ShortText word = units_format("%.*s", (int)strcspn(text, " :"), text);
    return list_has_word(" total totals subtotal sum ", word.text);
}

bool sheet_is_total(const char *label)
{
    const char *last_blank = strrchr(label, ' ');
    return begins_with_total(label) || (last_blank != NULL && begins_with_total(last_blank + 1));
}
