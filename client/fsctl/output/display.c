#include "client/fsctl/output/display.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "lib/common/amount.h"
#include "lib/engine/model/job.h"

void print_wrapped(FILE *stream, const char *text, int column, int indent)
{
    for (bool is_first = true; *text != '\0'; is_first = false) {
        int length = (int)strcspn(text, " ");
        if (!is_first && column + 1 + length > PARAGRAPH_WIDTH) {
            column = fprintf(stream, "\n%*s", indent, "") - 1;
        } else if (!is_first) {
            column += fprintf(stream, " ");
        }
        column += fprintf(stream, "%.*s", length, text);
        text += length;
        text += strspn(text, " ");
    }
    fputc('\n', stream);
}

void paragraph_print(TextBuffer *paragraph, int indent)
{
    ARRAY_PUSH(*paragraph, '\0');
    print_wrapped(stdout, paragraph->items, 0, indent);
    ARRAY_FREE(*paragraph);
}

static const ShortText nothing = {""};

ShortText display_count(int64_t count)
{
    return count != 0 ? units_format_count(count) : nothing;
}

ShortText display_memory(int64_t mib)
{
    return mib != 0 ? units_format_memory(mib) : nothing;
}

ShortText display_duration(int64_t seconds)
{
    return seconds != 0 ? units_format_duration(seconds) : nothing;
}

ShortText display_time(int64_t time)
{
    return time != 0 ? units_format_time(time) : nothing;
}

ShortText display_core_hours(int64_t core_seconds)
{
    return core_seconds != 0 ? units_format_core_hours(core_seconds) : nothing;
}

ShortText display_fraction(const char *fraction, int digits, double scale)
{
    Fraction parsed = FRACTION_ZERO;
    Error unused;
    units_parse_fraction(fraction, &parsed, &unused);
    double value = scale * (double)parsed.numerator / (double)parsed.denominator;
    ShortText rounded = units_format("%.*g", digits, value);
    if (strchr(rounded.text, 'e') == NULL) {
        return rounded;
    }
    return value >= 1 ? units_format("%.0f", value) : units_format("<0.0001");
}

ShortText display_percent(double part)
{
    return units_format("%.1f%%", 100 * part);
}

ShortText display_wait(double seconds)
{
    return units_format_rough_duration(llround(seconds));
}

ShortText display_job_value(double value)
{
    return units_format("%.*g", value > -1 && value < 1 ? 3 : 6, value);
}

const char *display_job_state(Fairshare__V1__JobState state)
{
    JobState known = (JobState)state;
    return known >= JOB_PENDING && known <= JOB_REQUEUED ? job_state_name(known) : "?";
}

const char *display_action(Fairshare__V1__Action action)
{
    static const char *const names[] = {"", "start", "backfill", "reserved", "waiting", "blocked"};
    return (size_t)action < COUNT_OF(names) ? names[action] : "?";
}

const char *display_unless_default(const char *name)
{
    return strcmp(name, DEFAULT_NAME) != 0 ? name : "";
}

void paragraph_add_domain(TextBuffer *paragraph, const char *domain)
{
    if (text_is_given(display_unless_default(domain))) {
        text_append(paragraph, " in domain %s", domain);
    }
}

void table_add_count(Table *table, int64_t count)
{
    table_add_cell(table, units_format_count(count).text);
}

void table_add_core_hours(Table *table, int64_t core_seconds)
{
    table_add_cell(table, units_format_core_hours(core_seconds).text);
}

void table_add_paragraph(Table *table, TextBuffer *text)
{
    table_add_cell(table, text->count > 0 ? text->items : "");
    ARRAY_FREE(*text);
}

void table_add_settings(Table *table, Fairshare__V1__Setting *const *settings, size_t count)
{
    TextBuffer joined = {0};
    for (size_t i = 0; i < count; i++) {
        text_append(&joined, "%s%s=%s", i > 0 ? " " : "", settings[i]->key, settings[i]->value);
    }
    table_add_paragraph(table, &joined);
}

void table_add_names(Table *table, char *const *names, size_t count)
{
    TextBuffer joined = {0};
    for (size_t i = 0; i < count; i++) {
        text_append(&joined, "%s%s", i > 0 ? "," : "", names[i]);
    }
    table_add_paragraph(table, &joined);
}

void table_add_size(Table *table, const Fairshare__V1__Resources *size)
{
    table_add_cell(table, display_count(size->cores).text);
    table_add_cell(table, display_count(size->gpus).text);
    table_add_cell(table, display_memory(size->memory_mib).text);
    table_add_cell(table, display_count(size->nodes).text);
}

void print_field(const char *label, const char *text)
{
    if (text_is_given(text)) {
        printf("%-14s%s\n", units_format("%s:", label).text, text);
    }
}

ShortText display_quantity(int64_t count, const char *singular)
{
    return units_format("%s %s%s", units_format_count(count).text, singular, count == 1 ? "" : "s");
}

ShortText display_expected_start(const Fairshare__V1__StartForecast *forecast, int64_t now)
{
    if (forecast == NULL || (forecast->expected_time == 0 && forecast->horizon <= now)) {
        return nothing;
    }
    if (forecast->expected_time == 0) {
        return units_format("after %s", units_format_rough_duration(forecast->horizon - now).text);
    }
    int64_t wait = forecast->expected_time - now;
    return wait > 0 ? units_format("in %s", units_format_rough_duration(wait).text)
                    : units_format("now");
}

ShortText display_start_range(const Fairshare__V1__StartForecast *forecast, int64_t now)
{
    if (forecast == NULL || forecast->late_time <= forecast->early_time) {
        return nothing;
    }
    return units_format("%s-%s", units_format_rough_duration(forecast->early_time - now).text,
                        units_format_rough_duration(forecast->late_time - now).text);
}

void print_explanation(const Fairshare__V1__Explanation *explanation)
{
    for (size_t i = 0; i < explanation->n_sentences; i++) {
        print_wrapped(stdout, explanation->sentences[i], 0, 2);
    }
}

ShortText display_target(int64_t core_seconds)
{
    const int64_t hundredth = SECONDS_PER_HOUR / 100;
    if (core_seconds < 0) {
        return units_format("-");
    }
    int64_t hundredths = amount_divide_up((uint64_t)core_seconds, (uint64_t)hundredth);
    return units_format_core_hours(amount_multiply(hundredths, hundredth));
}

const char *display_run_out(const Fairshare__V1__Balance *balance)
{
    if (balance->expired) {
        return "expired";
    }
    if (balance->balance <= 0) {
        return "exhausted";
    }
    return text_is_given(balance->run_out_day) ? balance->run_out_day : "not this year";
}

static const char *display_entry_kind(Fairshare__V1__EntryKind kind)
{
    static const char *const names[] = {"?",        "award",    "supplement", "withdrawal",
                                        "transfer", "transfer", "reward",     "penalty",
                                        "expiry",   "reversal"};
    return (size_t)kind < COUNT_OF(names) ? names[kind] : "?";
}

void paragraph_add_entry_kind(TextBuffer *paragraph, const Fairshare__V1__Entry *entry)
{
    text_append(paragraph, "%s", display_entry_kind(entry->kind));
    if (entry->reverses != 0) {
        text_append(paragraph, " of %" PRId64, entry->reverses);
    } else if (text_is_given(entry->other_project)) {
        text_append(paragraph, " %s %s", entry->amount < 0 ? "to" : "from", entry->other_project);
    }
    if (entry->reversed_by != 0) {
        text_append(paragraph, " (reversed by %" PRId64 ")", entry->reversed_by);
    }
}
