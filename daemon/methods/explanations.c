/* The methods that answer a user's questions: why a job waits, what a new job would get, what could
 * start now, and how the user stands overall.
 *
 * All of them run the planner, and some submit trial jobs. So the work is done in a child process,
 * which may change its own copy of the engine (see reads/scan.h). */
#include "daemon/api/jobs.h"
#include "daemon/explain/explanation.h"
#include "daemon/methods/handlers.h"
#include "daemon/reads/scan.h"
#include "lib/engine/analysis/slots.h"
#include "lib/engine/analysis/standings.h"
#include "lib/engine/ledger/ledger.h"

enum {
    JOBS_SEEN_MAX = 4000000, /* jobs planned for one ListSlots: a few seconds of work */
    JOBS_SHOWN = 5,
};

/* --- The user whom a question is about --- */

static int compare_projects(const void *a, const void *b)
{
    return strcmp((*(ShareNode *const *)a)->parent->entity.name,
                  (*(ShareNode *const *)b)->parent->entity.name);
}

static const char *user_or_caller(const Call *call, const char *user)
{
    return text_is_given(user) ? user : call->author;
}

/* A trial job of another user would reveal that user's limits, and so their hidden jobs. */
static bool check_may_submit_trial_as(const Call *call, const char *user)
{
    Visibility visibility = visibility_of_activity(call);
    return visibility_is_full(&visibility) || strcmp(user, call->author) == 0 ||
           FAIL(call->error, ERROR_PERMISSION_DENIED,
                "what '%s' may run is private; ask about a job of your own", user);
}

/* The user's memberships that the caller may see, sorted by project. If `project` is given, only
 * the membership in that project. The caller frees the array. */
static ShareNodeList visible_memberships(const Call *call, const char *user, const char *project)
{
    Visibility visibility = visibility_of_activity(call);
    const ShareNode *named = project_find(call->site, project);
    ShareNodeList memberships = {0};
    for (const Entity *at = call->site->share_nodes.names.head; at != NULL; at = at->hh.next) {
        ShareNode *membership = name_find_present(&((const ShareNode *)at)->members, user);
        if (membership != NULL && (!text_is_given(project) || membership->parent == named) &&
            visibility_has_node(&visibility, membership->entity.id)) {
            ARRAY_PUSH(memberships, membership);
        }
    }
    ARRAY_SORT(memberships, compare_projects);
    return memberships;
}

/* Gives the same error whether the memberships are hidden or do not exist. Returns false. */
static bool refuse_non_member(const Call *call, const char *user, const char *project)
{
    const char *hidden = call->site->settings.is_private ? ", as far as you may see" : "";
    if (text_is_given(project)) {
        return FAIL(call->error, ERROR_NOT_FOUND,
                    "'%s' is not a member of a project '%s'%s; check the user and the project",
                    user, project, hidden);
    }
    return FAIL(call->error, ERROR_NOT_FOUND,
                "'%s' is not a member of any project%s; name a user who is", user, hidden);
}

/* The balance of the nearest award above the membership, which may have expired; or NULL. */
static Fairshare__V1__Balance *find_balance(const Fairshare__V1__ListBalancesResponse *balances,
                                            const Account *membership)
{
    for (const ShareNode *node = membership->node->parent; node != NULL; node = node->parent) {
        for (size_t i = 0; i < balances->n_balances; i++) {
            if (strcmp(balances->balances[i]->project, node->entity.name) == 0) {
                return balances->balances[i];
            }
        }
        if (share_node_account(node, membership->domain)->funding->has_award) {
            break;
        }
    }
    return NULL;
}

/* --- GetExplanation: why a job waits --- */

static Job *find_pending_job(const Call *call)
{
    const Fairshare__V1__GetExplanationRequest *request = call->request;
    const Cluster *cluster = call_cluster(call, request->cluster);
    Job *job = cluster != NULL ? job_find(cluster, request->id) : NULL;
    Visibility visibility = visibility_of_activity(call);
    bool is_found =
        job != NULL && job->state == JOB_PENDING && visibility_has_job(&visibility, job);
    return is_found ? job : NULL;
}

static bool explain_pending(Call *call, void *part)
{
    const Analysis *analysis = part;
    Fairshare__V1__GetExplanationResponse *response = call->response;
    Explanation explanation =
        explanation_of(call->engine, engine_planner(call->engine), find_pending_job(call));
    response->explanation = explanation_to_message(call, &explanation);
    response->explanation->job->forecast = forecaster_describe(
        analysis->forecaster, engine_now(call->engine), call->arena, &explanation.planned.decision);
    sentences_write(call->arena, response->explanation);
    explanation_free(&explanation);
    return true;
}

static Sentence describe_state(const Fairshare__V1__Job *job)
{
    JobState state = (JobState)job->state;
    if (state >= JOB_FINISHED) {
        return sentence_format("Job %s is not waiting: it %s%s at %s.", job->id,
                               state == JOB_FINISHED ? "" : "was ", job_state_name(state),
                               units_format_time(job->end_time).text);
    }
    return sentence_format("Job %s is not waiting: it started at %s, and is %s.", job->id,
                           units_format_time(job->runs[job->n_runs - 1]->start_time).text,
                           job_state_name(state));
}

/* Replaces the error's message if the job is in another cluster. Job listings do not show clusters,
 * so users cannot know which cluster to name. Returns false. */
static bool suggest_other_cluster(const Call *call, const char *id)
{
    Visibility visibility = visibility_of_activity(call);
    for (const Entity *at = call->site->clusters.names.head; at != NULL; at = at->hh.next) {
        const Job *job = job_find((const Cluster *)at, id);
        if (job != NULL && visibility_has_job(&visibility, job)) {
            return FAIL(call->error, call->error->code,
                        "job '%s' is in cluster '%s'; name that cluster", id, at->name);
        }
    }
    return false;
}

HANDLER_OF(GetExplanation, Analysis *analysis)
{
    const Job *pending = find_pending_job(call);
    if (pending != NULL) {
        bool must_wait = !pending->held && pending->manager_wait == NULL &&
                         !forecaster_is_ready(analysis->forecaster, call, pending);
        return must_wait || scan_answer_on_copy(analysis->tasks, call, explain_pending, analysis);
    }
    const Fairshare__V1__Job *job = call_read_job(call, request->cluster, request->id, 0);
    if (job == NULL) {
        return suggest_other_cluster(call, request->id);
    }
    response->explanation = ARENA_MESSAGE(call->arena, explanation);
    response->explanation->time = engine_now(call->engine);
    response->explanation->state = job->state;
    MESSAGE_APPEND_TEXT(call->arena, response->explanation, sentences, describe_state(job).text);
    return true;
}

/* --- GetPreview: what would happen to a job that is not submitted yet --- */

/* A resource manager, or a caller who sees everything, may name a user who is not yet a member of
 * the project. trial_submit then accepts or refuses the job. */
static bool choose_user_and_project(const Call *call, JobEvent *event)
{
    Visibility visibility = visibility_of_activity(call);
    event->user = user_or_caller(call, event->user);
    bool is_manager = rights_manage(&call->rights, event->cluster->entity.name);
    if (!is_manager && !check_may_submit_trial_as(call, event->user)) {
        return false;
    }
    if (text_is_given(event->project) && (visibility_is_full(&visibility) || is_manager)) {
        return true;
    }
    ShareNodeList memberships = visible_memberships(call, event->user, event->project);
    size_t count = memberships.count;
    event->project = count == 1 ? memberships.items[0]->parent->entity.name : event->project;
    ARRAY_FREE(memberships);
    if (count == 0) {
        return refuse_non_member(call, event->user, event->project);
    }
    return count == 1 ||
           FAIL(call->error, ERROR_INVALID_ARGUMENT,
                "'%s' is a member of %zu projects; name the one to charge", event->user, count);
}

static Job *submit_trial_job(const Call *call)
{
    const Fairshare__V1__GetPreviewRequest *request = call->request;
    Fairshare__V1__JobEvent message = FAIRSHARE__V1__JOB_EVENT__INIT;
    message.kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT;
    message.submit = request->submit ? request->submit : ARENA_MESSAGE(call->arena, submit_event);
    JobEvent event = {0};
    Job *job = NULL;
    if (call_read_event(call, request->cluster, &message, &event) &&
        choose_user_and_project(call, &event)) {
        job = trial_submit(call->engine, event, call->error);
    }
    job_event_free(&event);
    return job;
}

/* A job that the plan starts or reserves is charged for those nodes. */
static void add_costs(const Call *call, const Decision *decision,
                      Fairshare__V1__GetPreviewResponse *response)
{
    const Job *job = decision->job;
    const Account *account = share_node_account(job->membership, job->partition->domain);
    response->charge = job_charge_on(job, decision->placement);
    response->charge_is_upper_bound =
        partition_has_nodes(job->partition) && decision->placement == NULL;
    Fairshare__V1__ListBalancesResponse balances = balances_to_message(call, account->domain, NULL);
    response->balance = find_balance(&balances, account);
    if (response->balance != NULL) {
        response->balance->pending -= job_charge(job);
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

HANDLER_OF(GetPreview, Analysis *analysis)
{
    Job *job = submit_trial_job(call);
    if (job == NULL) {
        return false;
    }
    Explanation explanation = explanation_of(call->engine, engine_planner(call->engine), job);
    add_costs(call, &explanation.planned.decision, response);
    response->explanation = explanation_to_message(call, &explanation);
    Fairshare__V1__QueuedJob *queued = response->explanation->job;
    queued->id = "";
    if (!forecaster_is_needed(&explanation.planned.decision)) {
        queued->forecast = forecaster_describe(analysis->forecaster, engine_now(call->engine),
                                               call->arena, &explanation.planned.decision);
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

/* --- ListSlots: which jobs could start now --- */

/* `jobs_seen` counts the planner's work for the whole request. */
static void add_slots(const Call *call, const SlotQuery *query, int64_t jobs_seen)
{
    Fairshare__V1__ListSlotsResponse *response = call->response;
    const char *project = query->membership ? query->membership->parent->entity.name : "";
    if (jobs_seen >= JOBS_SEEN_MAX) {
        response->incomplete = true;
        return;
    }
    Planner *planner = engine_planner(call->engine);
    Slots slots;
    Error cause;
    if (query->membership == NULL) {
        slots = slots_of_anybody(call->engine, planner, query);
    } else if (!slots_of_member(call->engine, planner, query, &slots, &cause)) {
        error_add_context(&cause, "no job of %s can start in %s", project,
                          query->partition->entity.name);
        MESSAGE_APPEND_TEXT(call->arena, response, warnings, cause.message);
    }
    for (size_t i = 0; i < slots.count; i++) {
        Fairshare__V1__Slot *slot = MESSAGE_ADD(call->arena, response, slots, slot);
        slot->partition = query->partition->entity.name;
        slot->project = (char *)project;
        const Slot *found = &slots.items[i];
        NamedAmount gpus = {(char *)found->gpu_type, found->shape.size.of[RESOURCE_GPUS]};
        slot->size = resource_set_to_message(
            call->arena, &found->shape.size,
            &(ResourceList){.items = &gpus, .count = found->gpu_type != NULL});
        slot->on_nodes = partition_has_nodes(query->partition);
        slot->capacity = resources_to_message(call->arena, &query->partition->spec.capacity);
        slot->time_limit = found->shape.time_limit;
    }
    ARRAY_FREE(slots);
}

/* `wanted` has the class, and the partition or NULL for all partitions. */
static void find_slots(const Call *call, SlotQuery wanted, const ShareNodeList *memberships)
{
    int64_t jobs_seen = 0;
    REGISTRY_FOREACH(Partition, at, &call->site->partitions) {
        if (wanted.partition != NULL && at != wanted.partition) {
            continue;
        }
        if (memberships->count == 0) {
            add_slots(call, &(SlotQuery){at, .job_class = wanted.job_class}, 0);
        }
        for (size_t i = 0; i < memberships->count; i++) {
            SlotQuery query = {at, wanted.job_class, memberships->items[i], &jobs_seen};
            add_slots(call, &query, jobs_seen);
        }
    }
    Fairshare__V1__ListSlotsResponse *response = call->response;
    if (response->incomplete) {
        MESSAGE_APPEND(call->arena, response, warnings,
                       "the queue is too long to try every project in every partition; name a "
                       "project and a partition");
    }
    response->time = engine_now(call->engine);
    if (memberships->count > 0) {
        response->user = memberships->items[0]->entity.name;
    }
}

HANDLER(ListSlots)
{
    SlotQuery wanted = {.job_class = call_class(call, request->job_class)};
    const char *user = user_or_caller(call, request->user);
    if (wanted.job_class == NULL ||
        !call_optional_partition(call, request->partition, &wanted.partition) ||
        !check_may_submit_trial_as(call, user)) {
        return false;
    }
    ShareNodeList memberships = visible_memberships(call, user, request->project);
    if (memberships.count == 0 &&
        (text_is_given(request->user) || text_is_given(request->project))) {
        return refuse_non_member(call, user, request->project);
    }
    find_slots(call, wanted, &memberships);
    ARRAY_FREE(memberships);
    return true;
}

/* --- GetOverview: a user's projects and jobs --- */

typedef struct {
    const Call *call;
    const Analysis *analysis;
    Fairshare__V1__GetOverviewResponse *response;
    ShareNodeList memberships;
    Visibility visibility;
} Overview;

static Fairshare__V1__ProjectForecast *
find_closing_forecast(const Fairshare__V1__GetJeopardyForecastResponse *forecast,
                      const Fairshare__V1__Balance *balance)
{
    for (size_t i = 0; balance != NULL && i < forecast->n_projects; i++) {
        if (strcmp(forecast->projects[i]->project, balance->project) == 0) {
            return forecast->projects[i];
        }
    }
    return NULL;
}

static void add_projects_of_domain(const Overview *overview, const Domain *domain)
{
    const Call *call = overview->call;
    Fairshare__V1__ListBalancesResponse balances = balances_to_message(call, domain, NULL);
    Fairshare__V1__GetJeopardyForecastResponse forecast =
        closing_forecast_to_message(call, domain, NULL);
    bool has_partition = false;
    bool has_ranks = false;
    REGISTRY_FOREACH(Partition, at, &call->site->partitions) {
        has_partition |= at->domain == domain;
        has_ranks |= at->domain == domain && policy_ranks_nodes(at->settings.policy);
    }
    const Policy *policy = standings_default_policy(call->engine, domain);
    for (size_t i = 0; i < overview->memberships.count; i++) {
        const Account *account = share_node_account(overview->memberships.items[i], domain);
        Fairshare__V1__ProjectOverview *project = ARENA_MESSAGE(call->arena, project_overview);
        project->project = account->node->parent->entity.name;
        project->domain = domain->entity.name;
        if (has_ranks) {
            project->ranks = ranks_to_messages(call, account, policy, 0, &project->n_ranks);
        }
        project->balance = find_balance(&balances, account);
        project->jeopardy = find_closing_forecast(&forecast, project->balance);
        project->month_end_time = forecast.month_end_time;
        if (project->balance != NULL || has_partition) {
            MESSAGE_APPEND(call->arena, overview->response, projects, project);
        }
    }
}

static bool is_users_visible_job(const Overview *overview, const Job *job)
{
    return strcmp(job->membership->entity.name, overview->response->user) == 0 &&
           visibility_has_job(&overview->visibility, job);
}

static int compare_ends(const void *left, const void *right)
{
    const Fairshare__V1__StartedJob *a = *(Fairshare__V1__StartedJob *const *)left;
    const Fairshare__V1__StartedJob *b = *(Fairshare__V1__StartedJob *const *)right;
    return a->end_time != b->end_time ? amount_compare(a->end_time, b->end_time)
                                      : strcmp(a->id, b->id);
}

static void add_running_jobs(const Overview *overview)
{
    const Call *call = overview->call;
    Fairshare__V1__GetOverviewResponse *response = overview->response;
    REGISTRY_FOREACH(Partition, at, &call->site->partitions) {
        for (const Run *run = at->runs; run != NULL; run = run->next) {
            if (is_users_visible_job(overview, run->job)) {
                MESSAGE_APPEND(
                    call->arena, response, running,
                    started_job_to_message(call->arena, run->job, engine_now(call->engine)));
            }
        }
    }
    MESSAGE_SORT(response, running, compare_ends);
    response->running_jobs = (int64_t)response->n_running;
    response->n_running = (size_t)amount_min(response->running_jobs, JOBS_SHOWN);
}

static int64_t count_pending(const ShareNodeList *memberships, const Partition *partition)
{
    int64_t count = 0;
    for (size_t i = 0; i < memberships->count; i++) {
        count += standings_pending_jobs(partition, memberships->items[i]);
    }
    return count;
}

static void add_pending_jobs(const Overview *overview, const Partition *partition)
{
    const Call *call = overview->call;
    Fairshare__V1__GetOverviewResponse *response = overview->response;
    int64_t count = count_pending(&overview->memberships, partition);
    response->pending_jobs += count;
    if (count == 0) {
        return;
    }
    Planner *planner = engine_planner(call->engine);
    plan_begin(planner, call->site, partition, PLAN_QUEUE);
    Decision decision;
    int64_t left = amount_min(count, JOBS_SHOWN);
    for (int64_t position = 1; left > 0 && plan_next(planner, &decision); position++) {
        if (is_users_visible_job(overview, decision.job)) {
            Fairshare__V1__QueuedJob *job =
                decision_to_message(call->arena, &decision, &overview->visibility);
            job->position = position;
            job->forecast = forecaster_describe(overview->analysis->forecaster,
                                                engine_now(call->engine), call->arena, &decision);
            MESSAGE_APPEND(call->arena, response, pending, job);
            left--;
        }
    }
}

static bool make_overview(Call *call, void *part)
{
    const Analysis *analysis = part;
    const Fairshare__V1__GetOverviewRequest *request = call->request;
    Fairshare__V1__GetOverviewResponse *response = call->response;
    response->time = engine_now(call->engine);
    response->user = (char *)user_or_caller(call, request->user);
    Overview overview = {call, analysis, response, visible_memberships(call, response->user, NULL),
                         visibility_of_activity(call)};
    if (overview.memberships.count == 0 && text_is_given(request->user)) {
        return refuse_non_member(call, request->user, NULL);
    }
    REGISTRY_FOREACH(Domain, domain, &call->site->domains) {
        add_projects_of_domain(&overview, domain);
    }
    add_running_jobs(&overview);
    REGISTRY_FOREACH(Partition, at, &call->site->partitions) {
        add_pending_jobs(&overview, at);
    }
    ARRAY_FREE(overview.memberships);
    return true;
}

/* The reply waits for the forecaster only if the user has pending jobs. */
HANDLER_OF(GetOverview, Analysis *analysis)
{
    ShareNodeList memberships =
        visible_memberships(call, user_or_caller(call, request->user), NULL);
    int64_t pending = 0;
    REGISTRY_FOREACH(Partition, at, &call->site->partitions) {
        pending += count_pending(&memberships, at);
    }
    ARRAY_FREE(memberships);
    bool must_wait = pending > 0 && !forecaster_is_ready(analysis->forecaster, call, NULL);
    return must_wait || scan_answer_on_copy(analysis->tasks, call, make_overview, analysis);
}
