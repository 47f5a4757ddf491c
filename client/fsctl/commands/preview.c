#include "client/fsctl/commands/preview.h"

#include "client/output/display.h"

static void add_balance(TextBuffer *text, const Fairshare__V1__GetPreviewResponse *preview)
{
    const Fairshare__V1__Balance *balance = preview->balance;
    text_append(text, "The balance of %s would go from %s to %s core-hours", balance->project,
                units_format_core_hours(balance->balance).text,
                units_format_core_hours(preview->balance_after).text);
    int64_t committed = amount_add(balance->running, balance->pending);
    if (committed > 0) {
        text_append(text, ", and its other jobs may take %s more",
                    units_format_core_hours(committed).text);
    }
    text_append(text, ".");
    if (balance->balance <= 0) {
        text_append(text, balance->expired ? " Its award has expired." : " It is used up already.");
    } else if (preview->balance_after <= committed) {
        text_append(text, " That would use it up.");
    }
}

static void add_rank(TextBuffer *text, const Fairshare__V1__Rank *before,
                     const Fairshare__V1__Rank *after)
{
    const Fairshare__V1__Standing *node = before->standing;
    if (text_is_given(node->user)) {
        text_append(text, "Within %s, user %s", node->project, node->user);
    } else {
        text_append(text, "Project %s", node->project);
    }
    if (after->rank == before->rank) {
        text_append(text, " would stay at rank %d of %d.", before->rank, before->siblings);
    } else {
        text_append(text, " would go from rank %d to %d of %d.", before->rank, after->rank,
                    before->siblings);
    }
}

static void print_preview(const Session *session, const void *response)
{
    const Fairshare__V1__GetPreviewResponse *preview = response;
    TextBuffer text = {0};
    text_append(&text,
                "Project %s would be charged %s core-hours at the start, for a time limit of %s. "
                "What the job leaves unused comes back.",
                preview->explanation->job->project, units_format_core_hours(preview->charge).text,
                units_format_duration(preview->explanation->job->time_limit).text);
    paragraph_print(&text, 0);
    if (preview->balance != NULL) {
        add_balance(&text, preview);
        paragraph_print(&text, 0);
    }
    for (size_t i = 0; i < preview->n_ranks_before && i < preview->n_ranks_after; i++) {
        if (preview->ranks_before[i]->siblings > 1) {
            add_rank(&text, preview->ranks_before[i], preview->ranks_after[i]);
            paragraph_print(&text, 0);
        }
    }
    putchar('\n');
    print_explanation(preview->explanation);
    print_dry_run_notice(session);
}

ExitStatus preview_run(Session *session, const Arguments *arguments)
{
    static const Command preview = {.request = REQUEST(get_preview), .print = print_preview};
    json_t *submit = json_object_get(json_object_get(arguments->json, "event"), "submit");
    Arguments request = {
        .json = json_pack("{sOsO*}", "submit", submit, "cluster",
                          json_object_get(arguments->json, "cluster")),
    };
    ExitStatus status = command_call(session, &preview, &request);
    json_decref(request.json);
    return status;
}
