#include "client/views/statement_report.h"

#include "client/html/chart.h"
#include "client/html/report_file.h"
#include "client/output/display.h"

typedef Fairshare__V1__MemberUsage MemberUsage;
typedef ARRAY(MemberUsage) Members;

enum {
    CHARTED_USERS_MAX = 12
};

static StatementMonth sum_of_months(const Statement *statement)
{
    StatementMonth sum = FAIRSHARE__V1__STATEMENT_MONTH__INIT;
    for (size_t i = 0; i < statement->n_months; i++) {
        const StatementMonth *month = statement->months[i];
        sum.granted = amount_add(sum.granted, month->granted);
        sum.withdrawn = amount_add(sum.withdrawn, month->withdrawn);
        sum.usage = amount_add(sum.usage, month->usage);
        sum.refunded = amount_add(sum.refunded, month->refunded);
        sum.rewarded = amount_add(sum.rewarded, month->rewarded);
        sum.penalized = amount_add(sum.penalized, month->penalized);
        sum.expired = amount_add(sum.expired, month->expired);
    }
    return sum;
}

static void add_unless_zero(Html *html, const char *label, int64_t amount)
{
    if (amount != 0) {
        html_add_headline(html, label, units_format_core_hours(amount).text);
    }
}

static void add_headlines(Html *html, const Statement *statement)
{
    StatementMonth sum = sum_of_months(statement);
    html_add_headline(html, "Granted", units_format_core_hours(sum.granted).text);
    add_unless_zero(html, "Withdrawn", sum.withdrawn);
    html_add_headline(html, "Used", units_format_core_hours(sum.usage).text);
    add_unless_zero(html, "Refunded", sum.refunded);
    add_unless_zero(html, "Rewards", sum.rewarded);
    add_unless_zero(html, "Penalties", sum.penalized);
    add_unless_zero(html, "Expired", sum.expired);
    html_add_headline(html, "Balance", units_format_core_hours(statement->balance).text);
}

static json_t *balance_chart(const Statement *statement)
{
    Month first = 0;
    Error unused;
    bool has_begun =
        statement->n_months > 0 && month_parse(statement->months[0]->month, &first, &unused);
    json_t *chart = line_chart_new("Balance", "core-hours", AXIS_CALENDAR,
                                   chart_months_span(first, MONTHS_PER_YEAR));
    line_chart_add_series(chart, "Balance", 0, LINE_SHADED);
    for (size_t i = 0; has_begun && i < statement->n_months; i++) {
        const StatementMonth *month = statement->months[i];
        Span span = chart_months_span(first + (Month)i, 1);
        bool is_past = month->closed || i + 1 < statement->n_months;
        int64_t end = is_past ? span.until - 1
                              : amount_max(span.from, amount_min(statement->time, span.until - 1));
        double start = chart_core_hours(month->opening_balance) + chart_core_hours(month->granted) -
                       chart_core_hours(month->withdrawn);
        line_chart_add_point(chart, span.from, start);
        line_chart_add_point(
            chart, end, start - chart_core_hours(month->usage) + chart_core_hours(month->refunded));
        line_chart_add_point(chart, end, chart_core_hours(month->closing_balance));
    }
    return chart;
}

static void add_balance(Html *html, const Statement *statement)
{
    html_begin_section(html, "From award to balance");
    if (statement->n_months == 0) {
        html_add_text(html, "The year has not begun.");
        return;
    }
    html_add_text(
        html,
        "Usage is known by the month, so each month is drawn as a straight line. Its "
        "grants and withdrawals are at its start, and its reward, penalty or expiry at its end.");
    html_add_chart(html, balance_chart(statement));
    html_add_table(html, "Month by month", statement_months_table(statement));
    for (size_t i = 0; i < statement->n_months; i++) {
        if (statement->months[i]->usage < 0) {
            TextBuffer text = {0};
            paragraph_add_negative_usage(&text, statement->months[i]);
            html_add_text(html, "%s", text.items);
            ARRAY_FREE(text);
        }
    }
}

static int compare_users(const void *left, const void *right)
{
    return strcmp(((const MemberUsage *)left)->user, ((const MemberUsage *)right)->user);
}

static int compare_usage(const void *left, const void *right)
{
    const MemberUsage *a = left;
    const MemberUsage *b = right;
    return a->usage != b->usage ? amount_compare(b->usage, a->usage) : compare_users(a, b);
}

/* Each user's usage over the months and the projects, the largest first. Names are borrowed. */
static Members usage_by_user(const Statement *statement)
{
    Members all = {0};
    for (size_t i = 0; i < statement->n_months; i++) {
        for (size_t j = 0; j < statement->months[i]->n_members; j++) {
            ARRAY_PUSH(all, *statement->months[i]->members[j]);
        }
    }
    ARRAY_SORT(all, compare_users);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (kept > 0 && compare_users(&all.items[kept - 1], &all.items[i]) == 0) {
            all.items[kept - 1].usage = amount_add(all.items[kept - 1].usage, all.items[i].usage);
        } else {
            all.items[kept++] = all.items[i];
        }
    }
    all.count = kept;
    ARRAY_SORT(all, compare_usage);
    return all;
}

static json_t *new_usage_chart(const char *title)
{
    json_t *chart = bar_chart_new(title, NULL);
    bar_chart_add_series(chart, "Used", 0);
    return chart;
}

static void add_usage_bar(json_t *chart, const char *name, int64_t usage)
{
    bar_chart_add_row(chart, name, COLOR_OF_SERIES);
    bar_chart_add_bar(chart, chart_core_hours(usage), units_format_core_hours(usage));
}

static void add_usage(Html *html, const Statement *statement)
{
    html_begin_section(html, "Usage");
    Members users = usage_by_user(statement);
    if (users.count == 0) {
        html_add_text(html, "Nothing has been used.");
        return;
    }
    json_t *by_month = new_usage_chart("By month");
    for (size_t i = 0; i < statement->n_months; i++) {
        add_usage_bar(by_month, statement->months[i]->month, statement->months[i]->usage);
    }
    json_t *by_user =
        new_usage_chart(users.count > CHARTED_USERS_MAX ? "By user, the largest" : "By user");
    for (size_t i = 0; i < users.count && i < CHARTED_USERS_MAX; i++) {
        add_usage_bar(by_user, users.items[i].user, users.items[i].usage);
    }
    ARRAY_FREE(users);
    html_add_small_chart(html, by_month);
    html_add_small_chart(html, by_user);
    html_add_table(html, "Usage by user", statement_members_table(statement));
}

static const Column dated_columns[] = {{"DAY", COLUMN_WHOLE}, {"WHAT AND WHY", 0}};

static void add_dated_row(Table *table, const char *day, TextBuffer *text)
{
    table_add_row(table, 0);
    table_add_cell(table, day);
    table_add_paragraph(table, text);
}

static void add_entry_rows(Table *table, Fairshare__V1__Entry *const *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        TextBuffer text = {0};
        paragraph_add_entry(&text, entries[i]);
        add_dated_row(table, entries[i]->day, &text);
    }
}

static void add_record(Html *html, const Statement *statement)
{
    html_begin_section(html, "The record");
    Table entries = table_create(dated_columns, COUNT_OF(dated_columns));
    for (size_t i = 0; i < statement->n_months; i++) {
        add_entry_rows(&entries, statement->months[i]->entries, statement->months[i]->n_entries);
    }
    html_add_table(html, "Entries", entries);

    Table future = table_create(dated_columns, COUNT_OF(dated_columns));
    add_entry_rows(&future, statement->future_entries, statement->n_future_entries);
    html_add_table(html, "Entries yet to take effect", future);

    Table deeds = table_create(dated_columns, COUNT_OF(dated_columns));
    for (size_t i = 0; i < statement->n_interventions; i++) {
        TextBuffer text = {0};
        paragraph_add_intervention(&text, statement->interventions[i]);
        add_dated_row(&deeds, statement->interventions[i]->day, &text);
    }
    html_add_table(html, "Done by hand", deeds);
}

bool statement_report_write(const char *path, const Statement *statement, Error *error)
{
    TextBuffer title = statement_title(statement);
    Html html = html_begin(title.items);
    ARRAY_FREE(title);
    html_add_text(&html, "As it stood at %s. All amounts are core-hours.",
                  units_format_time(statement->time).text);
    add_headlines(&html, statement);
    add_balance(&html, statement);
    add_usage(&html, statement);
    add_record(&html, statement);
    return report_file_write(path, &html, error);
}
