/* Puts a report's page together. Text and tables are plain HTML, so they are read without scripts;
 * report.js draws the charts. Whatever is passed in stays text, and has to be UTF-8. */
#pragma once

#include <jansson.h>

#include "client/output/table.h"
#include "lib/common/text.h"

#define HTML_DOCTYPE "<!doctype html"

typedef struct {
    TextBuffer markup;
    const char *group; /* what opened the run of like parts that is being added, or NULL */
    const char *group_end;
    bool is_in_section;
} Html;

/* report_file_write ends it and frees it. */
Html html_begin(const char *title);

/* Adds the footer, the scripts and the closing tags. */
void html_end(Html *html);

/* It lasts until the next. */
void html_begin_section(Html *html, const char *heading);

void html_add_text(Html *html, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Of these four, parts of one kind that follow each other are laid out together. The last two take
 * over the chart, which is from chart.h. */
void html_add_headline(Html *html, const char *label, const char *figure);
void html_add_fact(Html *html, const char *label, const char *text);
void html_add_chart(Html *html, json_t *chart);
void html_add_small_chart(Html *html, json_t *chart);

/* Both free the table, and add nothing if it has no rows. The first is folded if it is long, and
 * then printed at the end. The second is always folded, and is printed only once a reader has
 * opened it. */
void html_add_table(Html *html, const char *caption, Table table);
void html_add_optional_table(Html *html, const char *caption, Table table);
