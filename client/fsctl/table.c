#include "client/fsctl/table.h"

#include <langinfo.h>
#include <libsmartcols/libsmartcols.h>
#include <locale.h>
#include <unistd.h>
#include <wchar.h>

enum {
    GAP = 2,
    TREE_INDENT = 2,
    CELL_LENGTH_MAX = 1024,
};

Table table_create(const Column *columns, size_t column_count)
{
    Table table = {
        .table = scols_new_table(),
        .columns = columns,
        .column_count = column_count,
        .widths = memory_new(column_count, sizeof(size_t)),
    };
    setlocale(LC_CTYPE, "");
    bool shows_utf8 = isatty(STDOUT_FILENO) && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    scols_table_enable_ascii(table.table, !shows_utf8);
    /* Names are UTF-8 whatever the locale, and have to be measured as that. */
    setlocale(LC_CTYPE, "C.UTF-8");
    scols_table_enable_noencoding(table.table, true);
    scols_table_set_column_separator(table.table, "  ");
    for (size_t i = 0; i < column_count; i++) {
        unsigned flags = columns[i].flags;
        scols_table_new_column(table.table, columns[i].title, 0,
                               (flags & COLUMN_RIGHT ? SCOLS_FL_RIGHT : 0) |
                                   (flags & COLUMN_TREE ? SCOLS_FL_TREE : 0) |
                                   (flags & (COLUMN_RIGHT | COLUMN_WHOLE) ? 0 : SCOLS_FL_TRUNC));
    }
    return table;
}

void table_add_row(Table *table, size_t depth)
{
    table->path.count = depth < table->path.count ? depth : table->path.count;
    struct libscols_line *parent =
        table->path.count > 0 ? table->path.items[table->path.count - 1] : NULL;
    ARRAY_PUSH(table->path, scols_table_new_line(table->table, parent));
    table->next_column = 0;
}

static size_t width_of(const char *text)
{
    wchar_t wide[CELL_LENGTH_MAX];
    size_t length = mbstowcs(wide, text, CELL_LENGTH_MAX);
    int width = length != (size_t)-1 ? wcswidth(wide, length) : -1;
    return width >= 0 ? (size_t)width : strlen(text);
}

void table_add_cell(Table *table, const char *text)
{
    size_t column = table->next_column++;
    size_t depth = table->path.count - 1;
    scols_line_set_data(table->path.items[depth], column, text);
    size_t width = width_of(text);
    width += table->columns[column].flags & COLUMN_TREE ? TREE_INDENT * depth : 0;
    table->widths[column] = width > table->widths[column] ? width : table->widths[column];
}

static void hide_column(const Table *table, size_t position)
{
    scols_column_set_flags(scols_table_get_column(table->table, position), SCOLS_FL_HIDDEN);
    table->widths[position] = 0;
}

static void choose_columns(const Table *table)
{
    size_t total = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        size_t title_width = strlen(table->columns[i].title);
        if (table->columns[i].flags & COLUMN_IF_USED && table->widths[i] == 0) {
            hide_column(table, i);
        } else {
            table->widths[i] =
                GAP + (title_width > table->widths[i] ? title_width : table->widths[i]);
        }
        total += table->widths[i];
    }
    size_t room = isatty(STDOUT_FILENO) ? scols_table_get_termwidth(table->table) + GAP : total;
    for (size_t i = table->column_count; i > 0 && total > room; i--) {
        if (table->columns[i - 1].flags & COLUMN_OPTIONAL) {
            total -= table->widths[i - 1];
            hide_column(table, i - 1);
        }
    }
}

void table_print(Table *table, bool with_titles)
{
    choose_columns(table);
    scols_table_enable_noheadings(table->table, !with_titles);
    scols_table_enable_nowrap(table->table, true);
    scols_table_enable_minout(table->table, true);
    scols_print_table(table->table);
    scols_unref_table(table->table);
    free(table->widths);
    ARRAY_FREE(table->path);
}
