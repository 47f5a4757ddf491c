/* The report command, which adds up usage by project, user, partition or month. */
#include <strings.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/csv.h"
#include "client/fsctl/output/display.h"

typedef Fairshare__V1__GetReportResponse Report;

/* Something that usage can be grouped by. Rows are sorted by the keys in the order of all_keys. */
typedef struct {
    Fairshare__V1__Grouping grouping;
    const char *name;
    const char *title;
    size_t offset; /* of its text in a ReportRow */
} Key;

#define KEY(field, NAME)                                                                           \
    {                                                                                              \
        FAIRSHARE__V1__GROUPING__GROUPING_##NAME, #field, #NAME,                                   \
            offsetof(Fairshare__V1__ReportRow, field)                                              \
    }

static const Key all_keys[] = {
    KEY(month, MONTH),
    KEY(project, PROJECT),
    KEY(user, USER),
    KEY(partition, PARTITION),
};

typedef struct {
    const Key *items[COUNT_OF(all_keys)];
    size_t count;
} Keys;

static Keys grouping_keys_of(const Report *report)
{
    Keys keys = {0};
    for (size_t i = 0; i < COUNT_OF(all_keys); i++) {
        bool is_used = false;
        for (size_t j = 0; j < report->n_by; j++) {
            is_used = is_used || report->by[j] == all_keys[i].grouping;
        }
        if (is_used) {
            keys.items[keys.count++] = &all_keys[i];
        }
    }
    return keys;
}

static const char *key_text(const Key *key, const Fairshare__V1__ReportRow *row)
{
    return *(char *const *)((const char *)row + key->offset);
}

enum {
    MIB_PER_GIB = 1024
};

static bool is_memory(const Fairshare__V1__NamedAmount *resource)
{
    return strcmp(resource->name, "memory") == 0;
}

/* Memory is shown in GiB. */
static int64_t shown_seconds(const Fairshare__V1__NamedAmount *resource)
{
    return is_memory(resource) ? resource->amount / MIB_PER_GIB : resource->amount;
}

static int64_t row_seconds(const Fairshare__V1__ReportRow *row, const char *name)
{
    for (size_t i = 0; i < row->n_resource_seconds; i++) {
        if (strcmp(row->resource_seconds[i]->name, name) == 0) {
            return shown_seconds(row->resource_seconds[i]);
        }
    }
    return 0;
}

static const char *resource_title(const Fairshare__V1__NamedAmount *resource)
{
    return is_memory(resource) ? "memory-GiB" : resource->name;
}

static void print_resource_totals(const Report *report)
{
    TextBuffer text = {0};
    for (size_t i = 0; i < report->n_resource_seconds; i++) {
        const Fairshare__V1__NamedAmount *total = report->resource_seconds[i];
        text_append(&text, "%s%s %s", i > 0 ? "; " : "", resource_title(total),
                    units_format_core_hours(shown_seconds(total)).text);
    }
    if (text.count > 0) {
        print_paragraph(0, "Hours of each resource: %s", text.items);
    }
    ARRAY_FREE(text);
    if (text_is_given(report->last_uncounted_day)) {
        print_paragraph(0,
                        "The hours of resources lack the runs up to %s that an earlier version "
                        "recorded.",
                        report->last_uncounted_day);
    }
}

static void print_report(const void *response)
{
    const Report *report = response;
    Keys keys = grouping_keys_of(report);
    Table *table = table_create();
    for (size_t i = 0; i < report->n_rows; i++) {
        table_add_row(table);
        for (size_t j = 0; j < keys.count; j++) {
            /* The only key that can be empty is the partition of a manual charge. */
            const char *text = key_text(keys.items[j], report->rows[i]);
            table_add_cell(table, keys.items[j]->title, 0, text_is_given(text) ? text : "(manual)");
        }
        table_add_core_hours(table, "CORE-HOURS", 0, report->rows[i]->usage);
        for (size_t j = 0; j < report->n_resource_seconds; j++) {
            const Fairshare__V1__NamedAmount *total = report->resource_seconds[j];
            table_add_core_hours(table, resource_title(total), COLUMN_KEPT,
                                 row_seconds(report->rows[i], total->name));
        }
    }
    table_print(table);
    fputs(report->n_rows > 0 ? "\n" : "", stdout);
    print_paragraph(0, "Total: %s core-hours%s from %s to %s",
                    units_format_core_hours(report->usage).text,
                    display_in_domain(report->domain).text, report->first_day, report->last_day);
    print_resource_totals(report);
}

/* Leaves out the total, which a sum or a pivot table would count twice. */
static void print_csv(const void *response)
{
    const Report *report = response;
    Keys keys = grouping_keys_of(report);
    CsvRow row = {0};
    for (size_t i = 0; i < keys.count; i++) {
        csv_row_add_text(&row, keys.items[i]->name);
    }
    csv_row_add_text(&row, "core_hours");
    for (size_t i = 0; i < report->n_resource_seconds; i++) {
        csv_row_add_text(
            &row, sentence_format("hours_of_%s", resource_title(report->resource_seconds[i])).text);
    }
    csv_row_end(&row);
    for (size_t i = 0; i < report->n_rows; i++) {
        for (size_t j = 0; j < keys.count; j++) {
            csv_row_add_text(&row, key_text(keys.items[j], report->rows[i]));
        }
        csv_row_add_core_hours(&row, report->rows[i]->usage);
        for (size_t j = 0; j < report->n_resource_seconds; j++) {
            csv_row_add_core_hours(&row,
                                   row_seconds(report->rows[i], report->resource_seconds[j]->name));
        }
        csv_row_end(&row);
    }
}

static const Key *find_key(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(all_keys); i++) {
        if (strcasecmp(name, all_keys[i].name) == 0) {
            return &all_keys[i];
        }
    }
    return NULL;
}

static bool run_report(Session *session, Arguments *arguments, Error *error)
{
    json_t *groupings = json_object_get(arguments->json, "by");
    for (size_t i = 0; i < json_array_size(groupings); i++) {
        const char *name = json_string_value(json_array_get(groupings, i));
        const Key *key = find_key(name);
        if (key == NULL) {
            return FAIL_USAGE(session, error,
                              "--by: '%s' is unknown; choose from project, user, partition, month",
                              name);
        }
        json_array_set_new(groupings, i, json_integer(key->grouping));
    }
    return command_call(session, arguments, error);
}

const Command usage_report_commands[] = {
    {
        .name = "report",
        .summary = "Add up usage by project, user, partition or month.",
        .details = "Usage counts on the day that it ran, in allocation.time_zone, less refunds. "
                   "Running jobs count up to this second.",
        .examples = "fsctl report\n"
                    "fsctl report --by month,user --project physics\n"
                    "fsctl report --by user --resources\n"
                    "fsctl report --by partition --from 2026-07-01 --to 2026-09-30 --csv\n",
        .parameters = {PARAMETERS(
            {"--by KEYS", VALUE_NAMES, "by", OPTIONAL,
             "Any of project, user, partition and month, with commas; project unless given."},
            {"--from DAY", VALUE_TEXT, "first_day", OPTIONAL,
             "The first day, or a month; else the start of the allocation year."},
            {"--to DAY", VALUE_TEXT, "last_day", OPTIONAL, "The last day, or a month; else today."},
            {"--project P", VALUE_TEXT, "project", OPTIONAL, "Only in or beneath this project."},
            {"--user U", VALUE_TEXT, "user", OPTIONAL, "Only this user's."},
            {"--partition NAME", VALUE_TEXT, "partition", OPTIONAL, "Only this partition's."},
            {"--resources", VALUE_NONE, "resources", OPTIONAL,
             "Also the hours of each resource and type that the jobs held."},
            CSV_OPTION, DOMAIN_OPTION("domain"))},
        .request = REQUEST(get_report),
        .run = run_report,
        .print = print_report,
        .print_csv = print_csv,
    },
    {0},
};
