#include "daemon/explain/explanation_message.h"
#include "daemon/explain/sentences.h"
#include "daemon/methods/handlers.h"
#include "daemon/methods/member.h"
#include "daemon/reads/scan.h"
#include "daemon/rpc/lookups.h"

/* Whoever sees everything may ask about a new member too; the submission refuses that or not. */
static bool choose_owner(const Call *call, JobEvent *event)
{
    Visibility visibility = visibility_of_activity(call);
    event->user = member_name(call, event->user);
    bool is_manager = rights_manage(&call->rights, event->cluster->entity.name);
    if (!is_manager && !member_check_trial(call, event->user)) {
        return false;
    }
    if (text_is_given(event->project) && (visibility_is_full(&visibility) || is_manager)) {
        return true;
    }
    ShareNodeList memberships = member_memberships(call, event->user, event->project);
    size_t count = memberships.count;
    event->project = count == 1 ? memberships.items[0]->parent->entity.name : event->project;
    ARRAY_FREE(memberships);
    if (count == 0) {
        return member_refuse(call, event->user, event->project);
    }
    return count == 1 ||
           FAIL(call->error, ERROR_INVALID_ARGUMENT,
                "'%s' is a member of %zu projects; name the one to charge", event->user, count);
}

/* NULL if the job is refused. */
static Job *submit(const Call *call)
{
    const Fairshare__V1__GetPreviewRequest *request = call->request;
    Fairshare__V1__JobEvent message = FAIRSHARE__V1__JOB_EVENT__INIT;
    message.kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT;
    message.submit = request->submit ? request->submit : ARENA_MESSAGE(call->arena, submit_event);
    JobEvent event = {0};
    Job *job = NULL;
    if (call_read_event(call, request->cluster, &message, &event) && choose_owner(call, &event)) {
        job = trial_submit(call->engine, event, call->error);
    }
    free(event.edit.value);
    free(event.edit.duration);
    return job;
}

static void add_costs(const Call *call, const Job *job, Fairshare__V1__GetPreviewResponse *response)
{
    const Account *account = share_node_account(job->membership, job->partition->domain);
    response->charge = job_charge(job);
    Fairshare__V1__ListBalancesResponse balances = member_list_balances(call, account->domain);
    response->balance = member_find_balance(&balances, account);
    if (response->balance != NULL) {
        response->balance->pending -= response->charge;
        response->balance_after = amount_add(response->balance->balance, -response->charge);
    }
    const Policy *policy = job->partition->settings.policy;
    if (policy_ranks_nodes(policy)) {
        response->ranks_before =
            ranks_to_messages(call, account, policy, 0, &response->n_ranks_before);
        response->ranks_after =
            ranks_to_messages(call, account, policy, response->charge, &response->n_ranks_after);
    }
}

static bool preview(Call *call, void *part)
{
    const Analysis *analysis = part;
    Fairshare__V1__GetPreviewResponse *response = call->response;
    Job *job = submit(call);
    if (job == NULL) {
        return false;
    }
    add_costs(call, job, response);
    Explanation explanation = explanation_of(call->engine, engine_planner(call->engine), job);
    response->explanation = explanation_to_message(call, &explanation);
    Fairshare__V1__QueuedJob *queued = response->explanation->job;
    queued->id = "";
    if (!forecaster_is_needed(&explanation.turn.decision)) {
        queued->forecast = forecaster_describe(analysis->forecaster, engine_now(call->engine),
                                               call->arena, &explanation.turn.decision);
    } else if (forecaster_is_worth_a_wait(call->engine)) {
        int64_t serial = job->serial;
        StartForecasts forecasts = start_forecasts_make(call->engine, job);
        queued->forecast = start_forecast_to_message(call->arena, &forecasts, serial);
        ARRAY_FREE(forecasts.jobs);
    }
    sentences_write(call->arena, response->explanation);
    explanation_free(&explanation);
    return true;
}

bool handle_get_preview(Call *call, Analysis *analysis)
{
    return scan_answer_on_copy(analysis->tasks, call, preview, analysis);
}
