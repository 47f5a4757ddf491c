/* The methods that correct usage: manual charges, their reversal, and refunds of runs. */
#include <inttypes.h>

#include "daemon/methods/handlers.h"
#include "daemon/store/archive.h"
#include "daemon/store/runs.h"
#include "daemon/store/usage.h"
#include "lib/engine/commands/charges.h"

enum {
    REFUNDED_RUNS_MAX = 200000,
    LISTED_REFUNDS_MAX = 1000,
};

/* --- Manual charges --- */

/* The database assigns the charge's id, so this write step runs after the charge is stored. */
static void report_charge_id(Call *call, UNUSED void *data)
{
    Fairshare__V1__AddUsageResponse *response = call->response;
    response->id = manual_charge_last_id(call->database);
}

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
    call_continue(call, report_charge_id, NULL);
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

static const Span all_time = {0, TIME_NEVER};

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
        filter->window = all_time;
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

static bool matches_filter(const RunFilter *filter, const Run *run, int64_t now)
{
    const Job *job = run->job;
    if (filter->serial != 0) {
        return job->serial == filter->serial &&
               (filter->run_number == 0 || filter->run_number == run->number);
    }
    Span elapsed_window = {filter->window.from, amount_min(filter->window.until, now)};
    return (filter->cluster == 0 || filter->cluster == job->cluster->entity.id) &&
           (filter->partition == 0 || filter->partition == job->partition->entity.id) &&
           run_usage_within(run, elapsed_window) > 0;
}

static int64_t count_open_runs(const Site *site, const RunFilter *filter)
{
    int64_t count = 0;
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        for (const Run *run = at->runs; run != NULL; run = run->next) {
            count += matches_filter(filter, run, site->now);
        }
    }
    return count;
}

static bool check_job_refund(const Call *call, const SettledRuns *runs)
{
    const Fairshare__V1__RefundUsageRequest *request = call->request;
    const Fairshare__V1__RefundUsageResponse *response = call->response;
    int64_t refundable = 0;
    bool was_refunded = false;
    for (size_t i = 0; i < runs->count; i++) {
        const Run *run = runs->items[i].run;
        was_refunded = was_refunded || run->is_refunded;
        refundable = amount_add(refundable, run->is_refunded ? 0 : refund_limit(run, all_time));
    }
    if (refundable == 0 && response->open_runs > 0) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "job '%s' is still running; refund it once it has ended", request->id);
    }
    if (refundable == 0) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION, "job '%s' %s; check the id and the run",
                    request->id, was_refunded ? "has been refunded already" : "has used nothing");
    }
    return request->amount <= refundable ||
           FAIL(call->error, ERROR_INVALID_ARGUMENT,
                "job '%s' has only %s core-hours to give back; ask for no more", request->id,
                units_format_core_hours(refundable).text);
}

static void add_refund_to_response(const Call *call, const SettledRun *found, int64_t amount)
{
    Fairshare__V1__RefundUsageResponse *response = call->response;
    response->amount = amount_add(response->amount, amount);
    response->refunded_runs++;
    if (response->n_refunds < LISTED_REFUNDS_MAX) {
        const ShareNode *membership = found->run->lineage.accounts[0]->node;
        Fairshare__V1__Refund *refund = MESSAGE_ADD(call->arena, response, refunds, refund);
        refund->id = arena_copy_text(call->arena, found->job_id);
        refund->run = found->run->number;
        refund->project = membership->parent->entity.name;
        refund->user = membership->entity.name;
        refund->amount = amount;
    }
}

static void refund_runs(const Call *call, const SettledRuns *runs, Span window)
{
    const Fairshare__V1__RefundUsageRequest *request = call->request;
    Fairshare__V1__RefundUsageResponse *response = call->response;
    Span refunded = request->whole_runs ? all_time : window;
    ARRAY_FOREACH(SettledRun, found, *runs) {
        int64_t amount = refund_limit(found->run, refunded);
        if (request->amount > 0) {
            amount = amount_min(amount, request->amount - response->amount);
        }
        if (amount == 0 || refund_limit(found->run, window) == 0) {
            continue;
        }
        if (found->run->is_refunded) {
            response->already_refunded_runs++;
            continue;
        }
        add_refund_to_response(call, found, amount);
        if (!request->dry_run) {
            Refund refund = {found->run, found->job_serial, amount, .reason = request->reason};
            refund_give(call->engine, refund, refunded);
            found->run = NULL;
        }
    }
}

HANDLER(RefundUsage)
{
    RunFilter filter = {0};
    if (!read_run_filter(call, &filter) || !check_not_archived(call, &filter)) {
        return false;
    }
    response->open_runs = count_open_runs(call->site, &filter);
    SettledRuns runs =
        settled_runs_find(call->database, call->engine, &filter, REFUNDED_RUNS_MAX + 1);
    bool is_valid =
        runs.count <= REFUNDED_RUNS_MAX ||
        FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
             "over %d runs are in that window; take one partition at a time, or a shorter window",
             REFUNDED_RUNS_MAX);
    is_valid = is_valid && (filter.serial == 0 || check_job_refund(call, &runs));
    if (is_valid) {
        refund_runs(call, &runs, filter.window);
    }
    settled_runs_free(&runs);
    return is_valid;
}
