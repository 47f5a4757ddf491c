#include "client/views/statement_parts.h"

#include <inttypes.h>

#include "client/output/display.h"
#include "client/views/entry_kind.h"

TextBuffer statement_title(const Statement *statement)
{
    TextBuffer title = {0};
    text_append(&title, "Statement of %s", statement->project);
    paragraph_add_domain(&title, statement->domain);
    text_append(&title, " for allocation year %d", statement->year);
    return title;
}

Table statement_months_table(const Statement *statement)
{
    static const Column columns[] = {
        {"MONTH", COLUMN_WHOLE},
        {"OPENING", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"GRANTED", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_KEPT},
        {"WITHDRAWN", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_KEPT},
        {"USED", COLUMN_RIGHT | COLUMN_KEPT},
        {"REFUNDED", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_KEPT},
        {"REWARD", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_KEPT},
        {"PENALTY", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_KEPT},
        {"EXPIRED", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_KEPT},
        {"BALANCE", COLUMN_RIGHT | COLUMN_KEPT},
        {"CLOSED", COLUMN_OPTIONAL},
    };
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < statement->n_months; i++) {
        const StatementMonth *month = statement->months[i];
        table_add_row(&table, 0);
        table_add_cell(&table, month->month);
        table_add_core_hours(&table, month->opening_balance);
        table_add_cell(&table, display_core_hours(month->granted).text);
        table_add_cell(&table, display_core_hours(month->withdrawn).text);
        table_add_core_hours(&table, month->usage);
        table_add_cell(&table, display_core_hours(month->refunded).text);
        table_add_cell(&table, display_core_hours(month->rewarded).text);
        table_add_cell(&table, display_core_hours(month->penalized).text);
        table_add_cell(&table, display_core_hours(month->expired).text);
        table_add_core_hours(&table, month->closing_balance);
        table_add_cell(&table, month->closed ? "yes" : "no");
    }
    return table;
}

Table statement_members_table(const Statement *statement)
{
    static const Column columns[] = {
        {"MONTH", COLUMN_WHOLE},
        {"PROJECT", COLUMN_SECONDARY},
        {"USER", 0},
        {"USED", COLUMN_RIGHT},
        {"REFUNDED", COLUMN_RIGHT | COLUMN_IF_USED},
    };
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < statement->n_months; i++) {
        const StatementMonth *month = statement->months[i];
        for (size_t j = 0; j < month->n_members; j++) {
            const Fairshare__V1__MemberUsage *member = month->members[j];
            table_add_row(&table, 0);
            table_add_cell(&table, month->month);
            table_add_cell(&table, member->project);
            table_add_cell(&table, member->user);
            table_add_core_hours(&table, member->usage);
            table_add_cell(&table, display_core_hours(member->refunded).text);
        }
    }
    return table;
}

void paragraph_add_negative_usage(TextBuffer *text, const StatementMonth *month)
{
    text_append(text,
                "The usage of %s is negative because a job's end that was reported "
                "late, or a reversed charge, took back usage of a closed month.",
                month->month);
}

void paragraph_add_entry(TextBuffer *text, const Fairshare__V1__Entry *entry)
{
    text_append(text, "Entry %" PRId64 ", ", entry->id);
    paragraph_add_entry_kind(text, entry);
    text_append(text, ": %s%s", entry->amount > 0 ? "+" : "",
                units_format_core_hours(entry->amount).text);
    if (text_is_given(entry->author)) {
        text_append(text, ", by %s", entry->author);
    }
    if (entry->after_closing) {
        text_append(text, ", entered after its month was closed");
    }
    text_append(text, ". %s", entry->reason);
}

static void add_deed(TextBuffer *text, const Intervention *deed)
{
    ShortText hours = units_format_core_hours(deed->amount);
    switch (deed->kind) {
    case FAIRSHARE__V1__INTERVENTION_KIND__INTERVENTION_KIND_CHARGE:
        text_append(text, "Charge %s of %s core-hours to %s was entered", deed->subject, hours.text,
                    deed->user);
        break;
    case FAIRSHARE__V1__INTERVENTION_KIND__INTERVENTION_KIND_CHARGE_REVERSAL:
        text_append(text, "Charge %s of %s core-hours to %s was reversed", deed->subject,
                    hours.text, deed->user);
        break;
    case FAIRSHARE__V1__INTERVENTION_KIND__INTERVENTION_KIND_REFUND:
        if (text_is_given(deed->subject)) {
            text_append(text, "%s core-hours of job %s were refunded", hours.text, deed->subject);
        } else {
            text_append(text, "%s core-hours of %s were refunded", hours.text,
                        display_amount_of(deed->runs, "run").text);
        }
        break;
    case FAIRSHARE__V1__INTERVENTION_KIND__INTERVENTION_KIND_WAIVER:
        text_append(text, "Any penalty for %s was waived", deed->subject);
        break;
    default:
        text_append(text, "A change that this fsctl does not know was made");
    }
}

void paragraph_add_intervention(TextBuffer *text, const Intervention *deed)
{
    add_deed(text, deed);
    if (text_is_given(deed->author)) {
        text_append(text, " by %s", deed->author);
    }
    text_append(text, ". %s", deed->reason);
}
