#include "client/fsctl/output/display.h"

#include <inttypes.h>
#include <math.h>

#include "lib/common/host_list.h"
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

void print_paragraph(int indent, const char *format, ...)
{
    TextBuffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_append_from_list(&text, format, arguments);
    va_end(arguments);
    paragraph_print(&text, indent);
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

Sentence display_in_domain(const char *domain)
{
    const char *name = display_unless_default(domain);
    return sentence_format("%s%s", text_is_given(name) ? " in domain " : "", name);
}

TextBuffer display_placement(const Fairshare__V1__QueuedJob *job)
{
    const char **names = memory_new(job->n_placement, sizeof(*names));
    for (size_t i = 0; i < job->n_placement; i++) {
        names[i] = job->placement[i]->node;
    }
    TextBuffer list = {0};
    host_list_format(names, job->n_placement, &list);
    free(names);
    return list;
}

void table_add_number(Table *table, const char *title, unsigned flags, ShortText number)
{
    table_add_cell(table, title, flags | COLUMN_RIGHT, number.text);
}

void table_add_count(Table *table, const char *title, unsigned flags, int64_t count)
{
    bool is_left_out = count == 0 && flags & COLUMN_IF_USED;
    table_add_number(table, title, flags, is_left_out ? nothing : units_format_count(count));
}

void table_add_core_hours(Table *table, const char *title, unsigned flags, int64_t core_seconds)
{
    bool is_left_out = core_seconds == 0 && flags & COLUMN_IF_USED;
    table_add_number(table, title, flags,
                     is_left_out ? nothing : units_format_core_hours(core_seconds));
}

void table_add_paragraph(Table *table, const char *title, unsigned flags, TextBuffer *text)
{
    table_add_cell(table, title, flags, text->count > 0 ? text->items : "");
    ARRAY_FREE(*text);
}

void table_add_names(Table *table, const char *title, unsigned flags, char *const *names,
                     size_t count)
{
    TextBuffer joined = {0};
    for (size_t i = 0; i < count; i++) {
        text_append(&joined, "%s%s", i > 0 ? "," : "", names[i]);
    }
    table_add_paragraph(table, title, flags, &joined);
}

void table_add_resources(Table *table, const ShortText cells[4])
{
    table_add_number(table, "CORES", COLUMN_SECONDARY, cells[0]);
    table_add_number(table, "GPUS", COLUMN_IF_USED | COLUMN_SECONDARY, cells[1]);
    table_add_number(table, "MEMORY", COLUMN_IF_USED | COLUMN_OPTIONAL, cells[2]);
    table_add_number(table, "NODES", COLUMN_IF_USED | COLUMN_OPTIONAL, cells[3]);
}

void display_named_amounts(Fairshare__V1__NamedAmount *const *named, size_t count, TextBuffer *text)
{
    text_append(text, "%s", "");
    for (size_t i = 0; i < count; i++) {
        text_append(text, "%s%s=%" PRId64, i > 0 ? "," : "", named[i]->name, named[i]->amount);
    }
}

void table_add_named_amounts(Table *table, const char *title, unsigned flags,
                             Fairshare__V1__NamedAmount *const *named, size_t count)
{
    TextBuffer text = {0};
    display_named_amounts(named, count, &text);
    table_add_cell(table, title, flags, text.items);
    ARRAY_FREE(text);
}

void table_add_size(Table *table, const Fairshare__V1__Resources *size)
{
    table_add_resources(table, (ShortText[]){display_count(size->cores), display_count(size->gpus),
                                             display_memory(size->memory_mib),
                                             display_count(size->nodes)});
    table_add_named_amounts(table, "RESOURCES", COLUMN_IF_USED | COLUMN_OPTIONAL, size->named,
                            size->n_named);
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

ShortText display_core_hours_to_run(int64_t core_seconds)
{
    const int64_t hundredth = SECONDS_PER_HOUR / 100;
    if (core_seconds < 0) {
        return units_format("-");
    }
    int64_t hundredths = amount_divide_up((uint64_t)core_seconds, (uint64_t)hundredth);
    return units_format_core_hours(amount_multiply(hundredths, hundredth));
}

const char *display_run_out_day(const Fairshare__V1__Balance *balance)
{
    if (balance->expired) {
        return "expired";
    }
    if (balance->balance <= 0) {
        return "exhausted";
    }
    return text_is_given(balance->run_out_day) ? balance->run_out_day : "not this year";
}

Sentence display_entry_kind(const Fairshare__V1__Entry *entry)
{
    static const char *const names[] = {"?",        "award",    "supplement", "withdrawal",
                                        "transfer", "transfer", "reward",     "penalty",
                                        "expiry",   "reversal"};
    const char *name = (size_t)entry->kind < COUNT_OF(names) ? names[entry->kind] : "?";
    ShortText note = entry->reversed_by != 0
                         ? units_format(" (reversed by %" PRId64 ")", entry->reversed_by)
                         : nothing;
    if (entry->reverses != 0) {
        return sentence_format("%s of %" PRId64 "%s", name, entry->reverses, note.text);
    }
    if (text_is_given(entry->other_project)) {
        return sentence_format("%s %s %s%s", name, entry->amount < 0 ? "to" : "from",
                               entry->other_project, note.text);
    }
    return sentence_format("%s%s", name, note.text);
}
