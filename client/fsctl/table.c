#include "client/fsctl/table.h"

#include <langinfo.h>
#include <libsmartcols/libsmartcols.h>
#include <locale.h>
#include <stdint.h>
#include <unistd.h>
#include <wchar.h>

enum {
    TREE_INDENT = 2,
    /* libsmartcols takes over a kilobyte for a row, so it is given only so many at a time. */
    ROWS_PER_BATCH = 1000,
};

/* The beginning of some text. */
typedef struct {
    size_t size;
    size_t width;
} Prefix;

static Prefix longest_prefix(const char *text, size_t width_max)
{
    Prefix prefix = {0};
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

/* The caller frees the result. */
static char *cut_to_width(const char *text, size_t width)
{
    char *copy = memory_copy_text(text);
    if (text[longest_prefix(text, width).size] != '\0') {
        size_t kept = longest_prefix(text, width - 1).size;
        copy[kept] = '+';
        copy[kept + 1] = '\0';
    }
    return copy;
}

static const char *next_cell(const char *cell)
{
    return cell + strlen(cell) + 1;
}

static size_t indent_of(const Column *column, size_t depth)
{
    return column->flags & COLUMN_TREE ? TREE_INDENT * depth : 0;
}

static void widen(size_t *width, size_t wanted)
{
    *width = wanted > *width ? wanted : *width;
}

Table table_create(const Column *columns, size_t column_count)
{
    setlocale(LC_CTYPE, "");
    bool shows_utf8 = isatty(STDOUT_FILENO) && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    /* Names are UTF-8 whatever the locale, and have to be measured as that. */
    setlocale(LC_CTYPE, "C.UTF-8");
    return (Table){
        .layout = {columns, column_count, .widths = memory_new(column_count, sizeof(size_t))},
        .draws_in_ascii = !shows_utf8,
    };
}

void table_add_row(Table *table, size_t depth)
{
    size_t row_count = table->depths.count;
    size_t deepest = row_count > 0 ? table->depths.items[row_count - 1] + 1 : 0;
    depth = depth < deepest ? depth : deepest;
    ARRAY_PUSH(table->depths, depth);
    widen(&table->layout.tree_width, TREE_INDENT * depth);
    table->next_column = 0;
}

void table_add_cell(Table *table, const char *text)
{
    size_t size = strlen(text) + 1;
    ARRAY_RESERVE(table->cells, table->cells.count + size);
    memcpy(table->cells.items + table->cells.count, text, size);
    table->cells.count += size;

    size_t position = table->next_column++;
    size_t depth = table->depths.items[table->depths.count - 1];
    size_t indent = indent_of(&table->layout.columns[position], depth);
    widen(&table->layout.widths[position], indent + longest_prefix(text, SIZE_MAX).width);
}

static bool is_varied(const Table *table, size_t position)
{
    const char *first = NULL;
    const char *cell = table->cells.items;
    for (size_t i = 0; i < table->depths.count * table->layout.count; i++) {
        if (i == position) {
            first = cell;
        } else if (first != NULL && i % table->layout.count == position &&
                   strcmp(cell, first) != 0) {
            return true;
        }
        cell = next_cell(cell);
    }
    return false;
}

static void choose_widths(Table *table)
{
    Layout *layout = &table->layout;
    for (size_t i = 0; i < layout->count; i++) {
        unsigned flags = layout->columns[i].flags;
        if ((flags & COLUMN_IF_USED && layout->widths[i] == 0) ||
            (flags & COLUMN_IF_VARIED && !is_varied(table, i))) {
            layout->widths[i] = 0;
        } else {
            widen(&layout->widths[i], strlen(layout->columns[i].title));
        }
    }
    if (isatty(STDOUT_FILENO)) {
        struct libscols_table *probe = scols_new_table();
        layout_fit(layout, scols_table_get_termwidth(probe));
        scols_unref_table(probe);
    }
}

static struct libscols_table *begin_batch(const Table *table)
{
    struct libscols_table *batch = scols_new_table();
    scols_table_set_termforce(batch, SCOLS_TERMFORCE_NEVER);
    scols_table_enable_ascii(batch, table->draws_in_ascii);
    scols_table_enable_noencoding(batch, true);
    scols_table_enable_minout(batch, true);
    scols_table_set_column_separator(batch, "  ");
    for (size_t i = 0; i < table->layout.count; i++) {
        const Column *column = &table->layout.columns[i];
        size_t width = table->layout.widths[i];
        if (width > 0) {
            scols_table_new_column(batch, column->title, (double)width,
                                   (column->flags & COLUMN_RIGHT ? SCOLS_FL_RIGHT : 0) |
                                       (column->flags & COLUMN_TREE ? SCOLS_FL_TREE : 0));
        }
    }
    return batch;
}

/* Returns the first cell of the next row. */
static const char *fill_line(const Layout *layout, struct libscols_line *line, const char *cell,
                             size_t depth)
{
    size_t shown_count = 0;
    for (size_t i = 0; i < layout->count; i++) {
        size_t width = layout->widths[i];
        size_t indent = indent_of(&layout->columns[i], depth);
        if (width > 0) {
            char *text = cut_to_width(cell, width > indent ? width - indent : 1);
            scols_line_refer_data(line, shown_count++, text);
        }
        cell = next_cell(cell);
    }
    return cell;
}

static void print_rows(const Table *table)
{
    const size_t *depths = table->depths.items;
    const char *cell = table->cells.items;
    ARRAY(struct libscols_line *) path = {0}; /* the latest line at each depth */
    for (size_t row = 0; row < table->depths.count;) {
        struct libscols_table *batch = begin_batch(table);
        scols_table_enable_noheadings(batch, row > 0);
        size_t end = row + ROWS_PER_BATCH;
        for (; row < table->depths.count && (row < end || depths[row] > 0); row++) {
            path.count = depths[row] < path.count ? depths[row] : path.count;
            struct libscols_line *parent = path.count > 0 ? path.items[path.count - 1] : NULL;
            struct libscols_line *line = scols_table_new_line(batch, parent);
            ARRAY_PUSH(path, line);
            cell = fill_line(&table->layout, line, cell, depths[row]);
        }
        scols_print_table(batch);
        scols_unref_table(batch);
    }
    ARRAY_FREE(path);
}

void table_print(Table *table)
{
    choose_widths(table);
    print_rows(table);
    table_free(table);
}

void table_free(Table *table)
{
    free(table->layout.widths);
    ARRAY_FREE(table->cells);
    ARRAY_FREE(table->depths);
    table->layout.widths = NULL;
}
