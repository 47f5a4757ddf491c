/* The methods that correct usage: manual charges, their reversal, and refunds of runs. */
#include <inttypes.h>

#include "daemon/methods/handlers.h"
#include "daemon/store/archive.h"
#include "daemon/store/runs.h"
#include "daemon/store/usage.h"

enum {
    REFUNDED_RUNS_MAX = 200000,
    LISTED_REFUNDS_MAX = 1000,
};

/* --- Manual charges --- */

HANDLER(AddUsage)
{
    const ShareNode *membership = call_membership(call, request->project, request->user);
    const Domain *domain = membership != NULL ? call_domain(call, request->domain) : NULL;
    ManualCharge charge = {
        .amount = request->amount, .time = engine_now(call->engine), .reason = request->reason};
    if (domain == NULL ||
        (text_is_given(request->date) &&
         !calendar_parse_date(&domain->calendar, request->date, &charge.time, call->error)) ||
        !manual_charge_add(call->engine, membership, domain, charge, call->error)) {
        return false;
    }
    response->id = manual_charge_next_id(call->database);
    return true;
}

HANDLER(ReverseUsage)
{
    ManualCharge charge;
    if (!manual_charge_find_reversible(call->database, call->engine, request->id, &charge)) {
        return FAIL(call->error, ERROR_NOT_FOUND,
                    "there is no manual charge %" PRId64
                    ", or it has been reversed; see the project's statement",
                    request->id);
    }
    response->amount = charge.amount;
    charge.reason = request->reason;
    manual_charge_reverse(call->engine, request->id, charge);
    return true;
}

/* --- Refunds --- */

static bool read_run_filter(const Call *call, RunFilter *filter)
{
    const Fairshare__V1__RefundUsageRequest *request = call->request;
    bool is_for_job = text_is_given(request->id);
    bool has_job_fields = request->submit_time != 0 || request->run != 0 || request->amount != 0;
    bool has_window_fields = request->since != 0 || request->until != 0 || request->whole_runs ||
                             text_is_given(request->partition);
    if (is_for_job ? has_window_fields || request->amount < 0
                   : has_job_fields || request->since < 0 || request->until <= request->since) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "give either a job, or a window that ends after it begins");
    }
    if (is_for_job) {
        filter->window = (Span){0, TIME_NEVER};
        filter->run_number = request->run;
        filter->serial = call_job_serial(call, request->cluster, request->id, request->submit_time);
        return filter->serial != 0;
    }
    filter->window = (Span){request->since, request->until};
    return call_filter(call, &call->site->clusters, ENTITY_CLUSTER, request->cluster,
                       &filter->cluster) &&
           call_filter(call, &call->site->partitions, ENTITY_PARTITION, request->partition,
                       &filter->partition);
}

static bool check_not_archived(const Call *call, const RunFilter *filter)
{
    int64_t until = archived_until(call->database, filter->cluster);
    return filter->serial != 0 || filter->window.from >= until ||
           FAIL(call->error, ERROR_FAILED_PRECONDITION,
                "runs before %s have been archived, and cannot be refunded; begin the window "
                "there, and enter a supplement for the rest",
                units_format_time(until).text);
}

static void list_refunds(const Call *call, const SettledRuns *runs)
{
    Fairshare__V1__RefundUsageResponse *response = call->response;
    ARRAY_FOREACH(const SettledRun, found, *runs) {
        response->refunded_runs += found->refund > 0;
        if (found->refund > 0 && response->n_refunds < LISTED_REFUNDS_MAX) {
            const ShareNode *membership = found->run->lineage.accounts[0]->node;
            Fairshare__V1__Refund *refund = MESSAGE_ADD(call->arena, response, refunds, refund);
            refund->id = arena_copy_text(call->arena, found->job_id);
            refund->run = found->run->number;
            refund->project = membership->parent->entity.name;
            refund->user = membership->entity.name;
            refund->amount = found->refund;
        }
    }
}

HANDLER(RefundUsage)
{
    RefundOrder order = {.job_id = request->id,
                         .amount = request->amount,
                         .whole_runs = request->whole_runs,
                         .reason = request->reason};
    if (!read_run_filter(call, &order.filter) || !check_not_archived(call, &order.filter)) {
        return false;
    }
    SettledRuns runs =
        settled_runs_find(call->database, call->engine, &order.filter, REFUNDED_RUNS_MAX + 1);
    bool is_valid =
        runs.count <= REFUNDED_RUNS_MAX ||
        FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
             "over %d runs are in that window; take one partition at a time, or a shorter window",
             REFUNDED_RUNS_MAX);
    RefundTotals totals = {0};
    is_valid = is_valid && refund_split(call->engine, &order, &runs, &totals, call->error);
    response->amount = totals.amount;
    response->open_runs = totals.open_runs;
    response->already_refunded_runs = totals.already_refunded_runs;
    list_refunds(call, &runs);
    if (is_valid && !request->dry_run) {
        refund_give_all(call->engine, &order, &runs);
    }
    settled_runs_free(&runs);
    return is_valid;
}
