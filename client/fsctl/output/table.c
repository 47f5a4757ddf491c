#include "client/fsctl/output/table.h"

#include <langinfo.h>
#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#include "lib/common/memory.h"

enum {
    COLUMN_GAP = 2,
    TREE_INDENT = 2,
    TERMINAL_WIDTH_DEFAULT = 80,
    WRITE_SIZE = 1 << 16,
};

/* A table holds unpadded text until it is printed, because any row may widen a column. */
struct Table {
    ARRAY(Column) columns;
    ARRAY(size_t) widths; /* of each column; while printing, 0 for one that is dropped */
    size_t tree_width;    /* of the branches before the deepest row */
    ARRAY(char) cells;    /* row by row, each ended by a NUL */
    ARRAY(size_t) depths; /* one for each row */
    size_t next_column;
    bool draws_in_ascii;
};

/* The beginning of some text: its size in bytes, and its width on a terminal. */
typedef struct {
    size_t size;
    size_t width;
} Prefix;

static bool is_printable_ascii(char character)
{
    return character >= ' ' && character <= '~';
}

static Prefix longest_prefix(const char *text, size_t width_max)
{
    Prefix prefix = {0};
    while (prefix.width < width_max && is_printable_ascii(text[prefix.size])) {
        prefix.width = ++prefix.size;
    }
    if (text[prefix.size] == '\0') {
        return prefix;
    }
    wchar_t character = 0;
    for (int size = 0; (size = mbtowc(&character, text + prefix.size, MB_CUR_MAX)) > 0;) {
        size_t width = (size_t)abs(wcwidth(character));
        if (prefix.width + width > width_max) {
            break;
        }
        prefix.size += (size_t)size;
        prefix.width += width;
    }
    return prefix;
}

static size_t indent_of(const Column *column, size_t depth)
{
    return column->flags & COLUMN_TREE ? TREE_INDENT * depth : 0;
}

Table *table_create(void)
{
    setlocale(LC_CTYPE, "");
    bool shows_utf8 = isatty(STDOUT_FILENO) && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    /* Names are always UTF-8, so their widths must be measured in a UTF-8 locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    Table *table = memory_new(1, sizeof(*table));
    table->draws_in_ascii = !shows_utf8;
    return table;
}

void table_add_row(Table *table)
{
    table_add_nested_row(table, 0);
}

void table_add_nested_row(Table *table, size_t depth)
{
    size_t row_count = table->depths.count;
    size_t deepest = row_count > 0 ? table->depths.items[row_count - 1] + 1 : 0;
    depth = MIN(depth, deepest);
    ARRAY_PUSH(table->depths, depth);
    table->tree_width = MAX(table->tree_width, TREE_INDENT * depth);
    table->next_column = 0;
}

Table *table_add_rows(Table *table, const void *pointers, size_t count, RowFiller *fill)
{
    for (size_t i = 0; i < count; i++) {
        table_add_row(table);
        fill(table, ((const void *const *)pointers)[i]);
    }
    return table;
}

void table_add_cell(Table *table, const char *title, unsigned flags, const char *text)
{
    size_t position = table->next_column++;
    if (position == table->columns.count) {
        ARRAY_PUSH(table->columns, ((Column){title, flags}));
        ARRAY_PUSH(table->widths, 0);
    }
    size_t depth = table->depths.items[table->depths.count - 1];
    size_t indent = indent_of(&table->columns.items[position], depth);
    Prefix whole = *text != '\0' ? longest_prefix(text, SIZE_MAX) : (Prefix){0};
    table->widths.items[position] = MAX(table->widths.items[position], indent + whole.width);

    size_t size = text[whole.size] == '\0' ? whole.size : strlen(text);
    ARRAY_RESERVE(table->cells, table->cells.count + size + 1);
    char *cell = table->cells.items + table->cells.count;
    *(char *)mempcpy(cell, text, size) = '\0';
    table->cells.count += size + 1;
}

size_t table_row_count(const Table *table)
{
    return table->depths.count;
}

size_t table_column_count(const Table *table)
{
    return table->columns.count;
}

const Column *table_column(const Table *table, size_t position)
{
    const Column *column = &table->columns.items[position];
    return column->flags & COLUMN_IF_USED && table->widths.items[position] == 0 ? NULL : column;
}

const char *table_next_cell(const Table *table, const char *previous)
{
    if (previous == NULL) {
        return table->cells.items;
    }
    return *previous == '\0' ? previous + 1 : previous + strlen(previous) + 1;
}

/* ---- Choosing the columns and their widths ---- */

static bool has_different_cells(const Table *table, size_t position)
{
    const char *first = NULL;
    const char *cell = table->cells.items;
    for (size_t row = 0; row < table->depths.count; row++) {
        for (size_t i = 0; i < table->columns.count; i++, cell = table_next_cell(table, cell)) {
            first = row == 0 && i == position ? cell : first;
            if (i == position && strcmp(cell, first) != 0) {
                return true;
            }
        }
    }
    return false;
}

/* How far text may be cut at each stage of fitting. */
enum {
    TEXT_WIDTH_WIDE = 28,
    TEXT_WIDTH_READABLE = 10,
    TEXT_WIDTH_MIN = 5,
};

static size_t width_when_cut(const Table *table, size_t position, size_t text_width)
{
    const Column *column = &table->columns.items[position];
    if (column->flags & COLUMN_RIGHT) {
        return table->widths.items[position];
    }
    if (column->flags & COLUMN_WHOLE) {
        text_width = MAX(text_width, TEXT_WIDTH_WIDE);
    }
    if (column->flags & COLUMN_TREE) {
        text_width += table->tree_width;
    }
    return MIN(table->widths.items[position], MAX(text_width, strlen(column->title)));
}

static size_t line_width_when_cut(const Table *table, size_t text_width)
{
    size_t total = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->widths.items[i] > 0) {
            total += (total > 0 ? COLUMN_GAP : 0) + width_when_cut(table, i, text_width);
        }
    }
    return total;
}

/* Until a line fits, drops columns that have all of `flags`. The first column always stays. */
static void drop_columns(Table *table, unsigned flags, size_t text_width, size_t line_width)
{
    for (size_t i = table->columns.count - 1;
         i > 0 && line_width_when_cut(table, text_width) > line_width; i--) {
        if ((table->columns.items[i].flags & (flags | COLUMN_KEPT)) == flags) {
            table->widths.items[i] = 0;
        }
    }
}

static void fit_columns(Table *table, size_t line_width)
{
    drop_columns(table, COLUMN_OPTIONAL, TEXT_WIDTH_WIDE, line_width);
    drop_columns(table, COLUMN_SECONDARY, TEXT_WIDTH_READABLE, line_width);
    drop_columns(table, 0, TEXT_WIDTH_MIN, line_width);

    size_t text_width = line_width;
    while (text_width > TEXT_WIDTH_MIN && line_width_when_cut(table, text_width) > line_width) {
        text_width--;
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        table->widths.items[i] = MIN(width_when_cut(table, i, text_width), line_width);
    }
}

static size_t terminal_width(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_col > 0 ? size.ws_col : TERMINAL_WIDTH_DEFAULT;
}

static void choose_widths(Table *table)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        const Column *column = table_column(table, i);
        if (column == NULL ||
            (column->flags & COLUMN_IF_VARIED && !has_different_cells(table, i))) {
            table->widths.items[i] = 0;
        } else {
            table->widths.items[i] = MAX(table->widths.items[i], strlen(column->title));
        }
    }
    if (isatty(STDOUT_FILENO)) {
        fit_columns(table, terminal_width());
    }
}

/* ---- Printing ---- */

typedef struct {
    const Table *table;
    ARRAY(char) text;        /* not yet written */
    size_t pending_blanks;   /* written only if text follows, so that no line ends in blanks */
    ARRAY(bool) has_sibling; /* by depth: whether the latest row there has a later sibling */
} Output;

static void append_text(Output *output, const char *text, size_t size)
{
    ARRAY_RESERVE(output->text, output->text.count + output->pending_blanks + size);
    char *end = output->text.items + output->text.count;
    memset(end, ' ', output->pending_blanks);
    memcpy(end + output->pending_blanks, text, size);
    output->text.count += output->pending_blanks + size;
    output->pending_blanks = 0;
}

static void append_branches(Output *output, size_t depth)
{
    static const char *const unicode[2][2] = {{"  ", "│ "}, {"└─", "├─"}};
    static const char *const ascii[2][2] = {{"  ", "| "}, {"`-", "|-"}};
    for (size_t level = 1; level <= depth; level++) {
        const char *const *marks =
            (output->table->draws_in_ascii ? ascii : unicode)[level == depth];
        const char *mark = marks[output->has_sibling.items[level]];
        append_text(output, mark, strlen(mark));
    }
}

static void append_cell(Output *output, size_t position, const char *cell, size_t depth)
{
    const Table *table = output->table;
    const Column *column = &table->columns.items[position];
    size_t width = table->widths.items[position];
    size_t indent = indent_of(column, depth);
    if (indent > 0) {
        append_branches(output, depth);
        width = width > indent ? width - indent : 1;
    }
    Prefix shown = longest_prefix(cell, width);
    bool is_cut = cell[shown.size] != '\0';
    shown = is_cut ? longest_prefix(cell, width - 1) : shown;
    size_t padding = width - shown.width - is_cut;
    size_t before = column->flags & COLUMN_RIGHT ? padding : 0;
    output->pending_blanks += before;
    if (shown.size > 0) {
        append_text(output, cell, shown.size);
    }
    if (is_cut) {
        append_text(output, "+", 1);
    }
    output->pending_blanks += padding - before + COLUMN_GAP;
}

static void end_line(Output *output, bool is_last)
{
    output->pending_blanks = 0;
    append_text(output, "\n", 1);
    if (is_last || output->text.count >= WRITE_SIZE) {
        fwrite(output->text.items, 1, output->text.count, stdout);
        output->text.count = 0;
    }
}

static bool has_later_sibling(const Table *table, size_t row)
{
    const size_t *depths = table->depths.items;
    size_t next = row + 1;
    while (next < table->depths.count && depths[next] > depths[row]) {
        next++;
    }
    return next < table->depths.count && depths[next] == depths[row];
}

static void print_rows(const Table *table)
{
    Output output = {.table = table};
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->widths.items[i] > 0) {
            append_cell(&output, i, table->columns.items[i].title, 0);
        }
    }
    end_line(&output, false);
    const char *cell = table->cells.items;
    for (size_t row = 0; row < table->depths.count; row++) {
        size_t depth = table->depths.items[row];
        output.has_sibling.count = depth;
        ARRAY_PUSH(output.has_sibling, has_later_sibling(table, row));
        for (size_t i = 0; i < table->columns.count; i++, cell = table_next_cell(table, cell)) {
            if (table->widths.items[i] > 0) {
                append_cell(&output, i, cell, depth);
            }
        }
        end_line(&output, row + 1 == table->depths.count);
    }
    ARRAY_FREE(output.text);
    ARRAY_FREE(output.has_sibling);
}

void table_print(Table *table)
{
    if (table->depths.count > 0) {
        choose_widths(table);
        print_rows(table);
    }
    table_free(table);
}

void table_free(Table *table)
{
    ARRAY_FREE(table->columns);
    ARRAY_FREE(table->widths);
    ARRAY_FREE(table->cells);
    ARRAY_FREE(table->depths);
    free(table);
}
