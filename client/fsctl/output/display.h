/* Formats the values that several commands show to people, and prints wrapped text. The
 * display_* functions return text, and the table_add_* functions add cells to the latest row. */
#pragma once

#include <fairshare/v1/explain.pb-c.h>
#include <fairshare/v1/ledger.pb-c.h>
#include <stdio.h>

#include "client/fsctl/output/table.h"
#include "lib/common/name.h"
#include "lib/common/text.h"
#include "lib/common/units.h"

/* Paragraphs have this width on every terminal, so that they also suit email. */
enum {
    PARAGRAPH_WIDTH = 79
};

/* Wraps the text. The first line continues from `column`, and the others begin at `indent`. */
void print_wrapped(FILE *stream, const char *text, int column, int indent);

/* As printf, but wraps the text. Lines after the first begin at `indent`. */
void print_paragraph(int indent, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Wraps the paragraph onto standard output, and empties it. */
void paragraph_print(TextBuffer *paragraph, int indent);

/* The next five functions return empty text for 0. */
ShortText display_count(int64_t count);
ShortText display_memory(int64_t mib);
ShortText display_duration(int64_t seconds);
ShortText display_time(int64_t time);
ShortText display_core_hours(int64_t core_seconds);

/* A fraction as a decimal with that many significant digits, after multiplying by `scale`. */
ShortText display_fraction(const char *fraction, int digits, double scale);

/* Formats 0.125 as "12.5%". */
ShortText display_percent(double part);

/* A length of time that need not be whole, such as a mean wait, rounded for reading. */
ShortText display_wait(double seconds);

/* An amount of a job's value, to six digits, or three below 1. */
ShortText display_job_value(double value);

/* Core-hours that a project must still run, or "-" if negative. They are rounded up, so that
 * running what is shown is enough. */
ShortText display_core_hours_to_run(int64_t core_seconds);

const char *display_run_out_day(const Fairshare__V1__Balance *balance);
const char *display_job_state(Fairshare__V1__JobState state);
const char *display_action(Fairshare__V1__Action action);

/* Such as "in 3h20m", "now" or "after 9d"; empty without a forecast, which may be NULL. */
ShortText display_expected_start(const Fairshare__V1__StartForecast *forecast, int64_t now);

/* Such as "2h-5h10m"; empty where there is no range. */
ShortText display_start_range(const Fairshare__V1__StartForecast *forecast, int64_t now);

/* The nodes that the plan gives the job, as a host list; or empty. The caller frees it. */
TextBuffer display_placement(const Fairshare__V1__QueuedJob *job);

void print_explanation(const Fairshare__V1__Explanation *explanation);

const char *display_unless_default(const char *name);

/* " in domain NAME", or empty for the default domain. */
Sentence display_in_domain(const char *domain);

/* Such as "award", "transfer to biology", "reversal of 3" or "award (reversed by 7)". */
Sentence display_entry_kind(const Fairshare__V1__Entry *entry);

/* These three add COLUMN_RIGHT to the flags. With COLUMN_IF_USED, a count or core-hours of 0 gives
 * an empty cell. */
void table_add_number(Table *table, const char *title, unsigned flags, ShortText number);
void table_add_count(Table *table, const char *title, unsigned flags, int64_t count);
void table_add_core_hours(Table *table, const char *title, unsigned flags, int64_t core_seconds);

/* Adds the paragraph as one cell, and empties the paragraph. */
void table_add_paragraph(Table *table, const char *title, unsigned flags, TextBuffer *text);

void table_add_names(Table *table, const char *title, unsigned flags, char *const *names,
                     size_t count);

/* Adds four cells: cores, GPUs, memory and nodes. */
void table_add_resources(Table *table, const ShortText cells[4]);

/* Adds those four cells, and one for the named resources. */
void table_add_size(Table *table, const Fairshare__V1__Resources *size);

/* Appends "gpu:a100=2,fpga=1". Without any, `text` still gets its NUL. */
void display_named_amounts(Fairshare__V1__NamedAmount *const *named, size_t count,
                           TextBuffer *text);

/* Adds one cell with that text. */
void table_add_named_amounts(Table *table, const char *title, unsigned flags,
                             Fairshare__V1__NamedAmount *const *named, size_t count);

/* Prints one line of a "Label:  text" listing. Does nothing if the text is empty. */
void print_field(const char *label, const char *text);

/* "1 job" or "2 jobs". */
ShortText display_quantity(int64_t count, const char *singular);
