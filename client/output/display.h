/* How values that several commands show are written for people. */
#pragma once

#include <fairshare/v1/explain.pb-c.h>

#include "client/output/paragraph.h"
#include "client/output/table.h"
#include "lib/common/amount.h"
#include "lib/common/name.h"
#include "lib/common/units.h"

/* Each of these is empty for 0. */
ShortText display_count(int64_t count);
ShortText display_memory(int64_t mib);
ShortText display_duration(int64_t seconds);
ShortText display_time(int64_t time);
ShortText display_core_hours(int64_t core_seconds);

/* A fraction as a decimal with that many significant digits, after multiplying by `scale`. */
ShortText display_fraction(const char *fraction, int digits, double scale);

/* A part of 1, such as "12.5%". */
ShortText display_percent(double part);

/* A mean or other length of time that need not be whole, roughly. */
ShortText display_wait(double seconds);

/* An amount of a job's value, to six digits, or three below 1. */
ShortText display_job_value(double value);

/* Core-hours still to run, or "-" if negative. Rounded up, so that running what is shown is enough.
 */
ShortText display_target(int64_t core_seconds);

const char *display_run_out(const Fairshare__V1__Balance *balance);
const char *display_job_state(Fairshare__V1__JobState state);
const char *display_action(Fairshare__V1__Action action);

/* Such as "in 3h20m", "now" or "after 9d"; empty without a forecast, which may be NULL. */
ShortText display_expected_start(const Fairshare__V1__StartForecast *forecast, int64_t now);

/* Such as "2h-5h10m"; empty where there is no range. */
ShortText display_start_range(const Fairshare__V1__StartForecast *forecast, int64_t now);

void print_explanation(const Fairshare__V1__Explanation *explanation);

/* The name, or nothing for the default. */
const char *display_unless_default(const char *name);

/* Adds " in domain NAME", unless it is the default. */
void paragraph_add_domain(TextBuffer *paragraph, const char *domain);

void table_add_core_hours(Table *table, int64_t core_seconds);

/* Adds the text as one cell, and empties it. */
void table_add_paragraph(Table *table, TextBuffer *text);

/* Adds one cell with KEY=VALUE for each setting, or with each name. */
void table_add_settings(Table *table, Fairshare__V1__Setting *const *settings, size_t count);
void table_add_names(Table *table, char *const *names, size_t count);

/* Adds the four cells of SIZE_COLUMNS. */
void table_add_size(Table *table, const Fairshare__V1__Resources *size);

#define SIZE_COLUMNS                                                                               \
    {"CORES", COLUMN_RIGHT | COLUMN_SECONDARY},                                                    \
        {"GPUS", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_SECONDARY},                                \
        {"MEMORY", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_OPTIONAL},                               \
    {                                                                                              \
        "NODES", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_OPTIONAL                                   \
    }

/* One line of a "Label:  text" listing. Does nothing if the text is empty. */
void print_fact(const char *label, const char *text);

/* "1 job" or "2 jobs". */
ShortText display_amount_of(int64_t count, const char *singular);
