#include "client/fsctl/output/html.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "client/fsctl/output/display.h"
#include "lib/common/file.h"
#include "lib/web/charts.h"

#define HTML_DOCTYPE "<!doctype html"

/* The page may load nothing from elsewhere. */
#define CONTENT_SECURITY_POLICY                                                                    \
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"

extern const EmbeddedFile report_files[];

enum {
    EXPANDED_ROWS_MAX = 24,
    UNBROKEN_SIZE_MAX = 24, /* a cell with more bytes may be broken across lines */
};

struct Html {
    TextBuffer markup;
    const char *group;     /* opening tag of the current group, or NULL */
    const char *group_end; /* its closing tag */
    bool is_in_section;
};

static void add_markup(Html *html, const char *markup)
{
    text_append(&html->markup, "%s", markup);
}

/* The result is safe in an element's content, and in an attribute in single quotes. */
static void add_escaped(Html *html, const char *text)
{
    while (*text != '\0') {
        size_t plain = strcspn(text, "&<>'");
        text_append(&html->markup, "%.*s", (int)plain, text);
        text += plain;
        if (*text != '\0') {
            text_append(&html->markup, "&#%d;", *text++);
        }
    }
}

static void add_element(Html *html, const char *tag, const char *attributes, const char *text)
{
    text_append(&html->markup, "<%s%s>", tag, attributes);
    add_escaped(html, text);
    text_append(&html->markup, "</%s>", tag);
}

static void leave_group(Html *html)
{
    if (html->group != NULL) {
        add_markup(html, html->group_end);
    }
    html->group = NULL;
    add_markup(html, "\n");
}

static void enter_group(Html *html, const char *start, const char *end)
{
    if (html->group == NULL || strcmp(html->group, start) != 0) {
        leave_group(html);
        add_markup(html, start);
        html->group = start;
        html->group_end = end;
    }
}

static void leave_section(Html *html)
{
    leave_group(html);
    add_markup(html, html->is_in_section ? "</section>\n" : "");
    html->is_in_section = false;
}

static bool ends_with(const char *text, size_t length, const char *end)
{
    return length >= strlen(end) && memcmp(text + length - strlen(end), end, strlen(end)) == 0;
}

/* The scripts become one module, so their import lines are left out. */
static void embed_files(Html *html, const EmbeddedFile *files, const char *extension)
{
    for (const EmbeddedFile *file = files; file->name != NULL; file++) {
        if (!ends_with(file->name, strlen(file->name), extension)) {
            continue;
        }
        for (const char *line = file->text; *line != '\0';) {
            size_t length = strcspn(line, "\n");
            if (!ends_with(line, length, ".js\";")) {
                text_append(&html->markup, "%.*s\n", (int)length, line);
            }
            line += length + (line[length] == '\n');
        }
    }
}

Html *html_begin(const char *title)
{
    Html *html = memory_new(1, sizeof(*html));
    add_markup(html, HTML_DOCTYPE
               ">\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
               "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
               "<meta http-equiv='Content-Security-Policy' content=\"" CONTENT_SECURITY_POLICY
               "\">\n"
               "<link rel='icon' href='data:,'>\n");
    add_element(html, "title", "", title);
    add_markup(html, "\n<style>\n");
    embed_files(html, chart_files, ".css");
    embed_files(html, report_files, ".css");
    add_markup(html, "</style>\n</head>\n<body>\n<main>\n");
    add_element(html, "h1", "", title);
    add_markup(html, "\n<noscript><p>The charts need JavaScript. The tables have their figures."
                     "</p></noscript>");
    return html;
}

void html_begin_section(Html *html, const char *heading)
{
    leave_section(html);
    add_markup(html, "<section class='card'>");
    add_element(html, "h2", "", heading);
    html->is_in_section = true;
}

void html_add_text(Html *html, const char *format, ...)
{
    TextBuffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_append_from_list(&text, format, arguments);
    va_end(arguments);

    leave_group(html);
    add_element(html, "p", "", text.items);
    ARRAY_FREE(text);
}

static void add_term(Html *html, const char *term, const char *text)
{
    add_markup(html, "<div>");
    add_element(html, "dt", "", term);
    add_element(html, "dd", "", text);
    add_markup(html, "</div>\n");
}

void html_add_headline(Html *html, const char *label, const char *figure)
{
    enter_group(html, "<dl class='headlines'>", "</dl>");
    add_term(html, label, figure);
}

void html_add_field(Html *html, const char *label, const char *text)
{
    if (text_is_given(text)) {
        enter_group(html, "<dl class='facts'>", "</dl>");
        add_term(html, label, text);
    }
}

static void add_figure(Html *html, json_t *chart)
{
    char *options = json_dumps(chart, JSON_COMPACT | JSON_REAL_PRECISION(12));
    add_markup(html, "<figure>");
    add_element(html, "figcaption", "", json_string_value(json_object_get(chart, "title")));
    add_markup(html, "<div data-chart='");
    add_escaped(html, options);
    add_markup(html, "'></div></figure>\n");
    free(options);
    json_decref(chart);
}

void html_add_chart(Html *html, json_t *chart)
{
    leave_group(html);
    add_figure(html, chart);
}

void html_add_small_chart(Html *html, json_t *chart)
{
    enter_group(html, "<div class='side-by-side'>", "</div>");
    add_figure(html, chart);
}

static void add_cell(Html *html, const Column *column, const char *tag, const char *text)
{
    bool is_long = strlen(text) > UNBROKEN_SIZE_MAX;
    if (column->flags & COLUMN_RIGHT) {
        add_element(html, tag, is_long ? " class='number long'" : " class='number'", text);
    } else {
        add_element(html, tag, is_long ? " class='long'" : "", text);
    }
}

static void add_rows(Html *html, const Table *table)
{
    add_markup(html, "<thead><tr>");
    for (size_t i = 0; i < table_column_count(table); i++) {
        const Column *column = table_column(table, i);
        if (column != NULL) {
            add_cell(html, column, "th", column->title);
        }
    }
    add_markup(html, "</tr></thead>\n<tbody>\n");
    const char *cell = NULL;
    for (size_t row = 0; row < table_row_count(table); row++) {
        add_markup(html, "<tr>");
        for (size_t i = 0; i < table_column_count(table); i++) {
            cell = table_next_cell(table, cell);
            if (table_column(table, i) != NULL) {
                add_cell(html, table_column(table, i), i == 0 ? "th" : "td", cell);
            }
        }
        add_markup(html, "</tr>\n");
    }
    add_markup(html, "</tbody>");
}

static void add_collapsible_table(Html *html, const char *attributes, const char *caption,
                                  Table *table)
{
    if (table_row_count(table) > 0) {
        leave_group(html);
        text_append(&html->markup, "<details%s><summary>", attributes);
        add_element(html, "span", "", caption);
        add_element(html, "small", "",
                    display_quantity((int64_t)table_row_count(table), "row").text);
        add_markup(html, "</summary>\n<div class='scrolls'><table aria-label='");
        add_escaped(html, caption);
        add_markup(html, "'>");
        add_rows(html, table);
        add_markup(html, "</table></div></details>");
    }
    table_free(table);
}

void html_add_table(Html *html, const char *caption, Table *table)
{
    add_collapsible_table(html, table_row_count(table) <= EXPANDED_ROWS_MAX ? " open" : "", caption,
                          table);
}

void html_add_optional_table(Html *html, const char *caption, Table *table)
{
    add_collapsible_table(html, " class='optional'", caption, table);
}

/* ---- The file ---- */

/* A NewFile's name has this suffix until the file is complete. */
#define TEMPORARY_SUFFIX_LENGTH (sizeof(".partial-XXXXXX") - 1)

static bool check_file_name(const char *path, Error *error)
{
    const char *name = basename(path);
    if (*name == '\0' || strcmp(path, "-") == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "--html: give the name of a file, such as report.html");
    }
    return strlen(name) + TEMPORARY_SUFFIX_LENGTH <= NAME_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "--html: the file's name is too long; shorten it");
}

static bool check_is_html_or_empty(const char *path, Error *error)
{
    /* Opened for writing too, so that a read-only file is respected. */
    FILE *file = fopen(path, "r+e");
    if (file == NULL) {
        return file_fail_to_write(path, error);
    }
    char start[sizeof(HTML_DOCTYPE)] = "";
    size_t size = fread(start, 1, sizeof(start) - 1, file);
    bool is_empty = size == 0 && feof(file);
    fclose(file);
    return is_empty || strcasecmp(start, HTML_DOCTYPE) == 0 ||
           FAIL(error, ERROR_ALREADY_EXISTS,
                "%s exists, and is not an HTML page; give --html another name", path);
}

/* A page keeps the permissions of the one that it replaces. A new page is private, since it may
 * show what only its owner is allowed to see. */
static bool choose_permissions(const char *path, mode_t *mode, Error *error)
{
    struct stat old;
    if (stat(path, &old) == 0) {
        *mode = old.st_mode & ACCESSPERMS;
        return check_is_html_or_empty(path, error);
    }
    *mode = S_IRUSR | S_IWUSR;
    return errno == ENOENT || file_fail_to_write(path, error);
}

/* Call new_file_close even if this fails. */
static bool open_report(NewFile *file, const char *path, Error *error)
{
    *file = (NewFile){.descriptor = -1};
    mode_t mode = 0;
    if (!check_file_name(path, error) || !new_file_open(file, path, true, error) ||
        !choose_permissions(path, &mode, error)) {
        return false;
    }
    /* A file system without permissions may refuse this, which does no harm. */
    fchmod(file->descriptor, mode);
    return true;
}

bool html_check_path(const char *path, Error *error)
{
    NewFile file;
    bool is_open = open_report(&file, path, error);
    new_file_close(&file);
    return is_open;
}

bool html_write_file(Html *html, const char *path, Error *error)
{
    leave_section(html);
    add_markup(html, "<footer>Made by fsctl " FAIRSHARED_VERSION ", part of fairshared.</footer>\n"
                     "</main>\n<script type='module'>\n");
    embed_files(html, chart_files, ".js");
    embed_files(html, report_files, ".js");
    add_markup(html, "</script>\n</body>\n</html>\n");

    NewFile file;
    bool is_written = open_report(&file, path, error) &&
                      new_file_write(&file, html->markup.items, html->markup.count, error) &&
                      new_file_commit(&file, error);
    new_file_close(&file);
    ARRAY_FREE(html->markup);
    free(html);
    return is_written;
}
