/* Builds a report as one HTML page, and writes it to a file.
 *
 * Call html_check_path before any long work. Then call html_begin, add the sections and their
 * parts in reading order, and finish with html_write_file. Text and tables are plain HTML, so
 * they can be read without scripts; report.js draws the charts. All text must be UTF-8, and is
 * escaped. */
#pragma once

#include <jansson.h>

#include "client/fsctl/output/table.h"
#include "lib/common/error.h"

typedef struct Html Html;

/* Checks that html_write_file could write to the path, and changes nothing. */
bool html_check_path(const char *path, Error *error);

Html *html_begin(const char *title);

/* A section lasts until the next one begins. */
void html_begin_section(Html *html, const char *heading);

void html_add_text(Html *html, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A headline is a figure in large type. A field is a labelled value, which is left out if empty.
 * Consecutive headlines, or consecutive fields, are laid out together. */
void html_add_headline(Html *html, const char *label, const char *figure);
void html_add_field(Html *html, const char *label, const char *text);

/* Both free the chart, which is from chart.h. Consecutive small charts stand side by side. */
void html_add_chart(Html *html, json_t *chart);
void html_add_small_chart(Html *html, json_t *chart);

/* Both free the table, and add nothing if it has no rows. A long table is collapsed on screen, and
 * is moved to the end when the page is printed. An optional table always starts collapsed, and is
 * printed only if the reader has expanded it. */
void html_add_table(Html *html, const char *caption, Table *table);
void html_add_optional_table(Html *html, const char *caption, Table *table);

/* Writes the page, and frees it even on failure. The file appears complete or not at all. An
 * existing file is replaced only if it is an HTML page or empty. */
bool html_write_file(Html *html, const char *path, Error *error);
