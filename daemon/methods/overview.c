#include "daemon/api/jobs.h"
#include "daemon/api/messages.h"
#include "daemon/explain/explanation_message.h"
#include "daemon/methods/handlers.h"
#include "daemon/methods/member.h"
#include "daemon/reads/scan.h"
#include "daemon/rpc/lookups.h"
#include "lib/engine/analysis/standings.h"

enum {
    JOBS_SHOWN = 5
};

typedef struct {
    const Call *call;
    const Analysis *analysis;
    Fairshare__V1__GetOverviewResponse *response;
    ShareNodeList memberships;
    Visibility visibility;
} Overview;

static bool has_partition(const Engine *engine, const Domain *domain)
{
    const Partition *at = partition_next(engine_site(engine), NULL);
    while (at != NULL && at->domain != domain) {
        at = partition_next(engine_site(engine), at);
    }
    return at != NULL;
}

static bool goes_by_rank(const Engine *engine, const Domain *domain)
{
    for (const Partition *at = partition_next(engine_site(engine), NULL); at;
         at = partition_next(engine_site(engine), at)) {
        if (at->domain == domain && policy_ranks_nodes(at->settings.policy)) {
            return true;
        }
    }
    return false;
}

static Fairshare__V1__ProjectForecast *
find_jeopardy(const Fairshare__V1__GetJeopardyForecastResponse *forecast,
              const Fairshare__V1__Balance *balance)
{
    for (size_t i = 0; balance != NULL && i < forecast->n_projects; i++) {
        if (strcmp(forecast->projects[i]->project, balance->project) == 0) {
            return forecast->projects[i];
        }
    }
    return NULL;
}

static void add_domain(const Overview *overview, const Domain *domain)
{
    const Call *call = overview->call;
    Fairshare__V1__ListBalancesResponse balances = member_list_balances(call, domain);
    Fairshare__V1__GetJeopardyForecastRequest *question =
        ARENA_MESSAGE(call->arena, get_jeopardy_forecast_request);
    Fairshare__V1__GetJeopardyForecastResponse *forecast =
        ARENA_MESSAGE(call->arena, get_jeopardy_forecast_response);
    question->domain = domain->entity.name;
    call_consult(call, handle_get_jeopardy_forecast, question, forecast);

    const Policy *policy = standings_default_policy(call->engine, domain);
    for (size_t i = 0; i < overview->memberships.count; i++) {
        const Account *account = share_node_account(overview->memberships.items[i], domain);
        Fairshare__V1__ProjectOverview *project = ARENA_MESSAGE(call->arena, project_overview);
        project->project = account->node->parent->entity.name;
        project->domain = domain->entity.name;
        if (goes_by_rank(call->engine, domain)) {
            project->ranks = ranks_to_messages(call, account, policy, 0, &project->n_ranks);
        }
        project->balance = member_find_balance(&balances, account);
        project->jeopardy = find_jeopardy(forecast, project->balance);
        project->month_end_time = forecast->month_end_time;
        if (project->balance != NULL || has_partition(call->engine, domain)) {
            overview->response->projects[overview->response->n_projects++] = project;
        }
    }
}

static bool is_own(const Overview *overview, const Job *job)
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

static void add_running(const Overview *overview)
{
    const Engine *engine = overview->call->engine;
    ARRAY(Fairshare__V1__StartedJob *) jobs = {0};
    for (const Partition *at = partition_next(engine_site(engine), NULL); at;
         at = partition_next(engine_site(engine), at)) {
        for (const Run *run = at->runs; run != NULL; run = run->next) {
            if (is_own(overview, run->job)) {
                ARRAY_PUSH(jobs, started_job_to_message(overview->call->arena, run->job,
                                                        engine_now(engine)));
            }
        }
    }
    ARRAY_SORT(jobs, compare_ends);
    Fairshare__V1__GetOverviewResponse *response = overview->response;
    response->running_jobs = (int64_t)jobs.count;
    response->n_running = (size_t)amount_min(response->running_jobs, JOBS_SHOWN);
    response->running = arena_take_pointers(overview->call->arena, jobs.items, jobs.count);
}

static int64_t count_pending(const ShareNodeList *memberships, const Partition *partition)
{
    int64_t count = 0;
    for (size_t i = 0; i < memberships->count; i++) {
        count += standings_pending_jobs(partition, memberships->items[i]);
    }
    return count;
}

static void add_pending(const Overview *overview, const Partition *partition)
{
    const Call *call = overview->call;
    Fairshare__V1__GetOverviewResponse *response = overview->response;
    int64_t count = count_pending(&overview->memberships, partition);
    response->pending_jobs += count;
    if (count == 0) {
        return;
    }
    const Analysis *analysis = overview->analysis;
    Planner *planner = engine_planner(call->engine);
    plan_begin(planner, call->site, partition, PLAN_QUEUE);
    Decision decision;
    int64_t left = amount_min(count, JOBS_SHOWN);
    for (int64_t position = 1; left > 0 && plan_next(planner, &decision); position++) {
        if (is_own(overview, decision.job)) {
            Fairshare__V1__QueuedJob *job =
                decision_to_message(call->arena, &decision, &overview->visibility);
            job->position = position;
            job->forecast = forecaster_describe(analysis->forecaster, engine_now(call->engine),
                                                call->arena, &decision);
            response->pending[response->n_pending++] = job;
            left--;
        }
    }
}

static bool answer(Call *call, void *part)
{
    const Analysis *analysis = part;
    const Fairshare__V1__GetOverviewRequest *request = call->request;
    Fairshare__V1__GetOverviewResponse *response = call->response;
    const Engine *engine = call->engine;
    response->time = engine_now(engine);
    response->user = (char *)member_name(call, request->user);
    Overview overview = {call, analysis, response, member_memberships(call, response->user, NULL),
                         visibility_of_activity(call)};
    if (overview.memberships.count == 0 && text_is_given(request->user)) {
        return member_refuse(call, request->user, NULL);
    }
    response->projects =
        arena_new(call->arena, overview.memberships.count * engine_site(engine)->domains.all.count,
                  sizeof(*response->projects));
    for (size_t i = 0; i < engine_site(engine)->domains.all.count; i++) {
        if (!engine_site(engine)->domains.all.items[i]->removed) {
            add_domain(&overview, (const Domain *)engine_site(engine)->domains.all.items[i]);
        }
    }
    add_running(&overview);
    response->pending =
        arena_new(call->arena, JOBS_SHOWN * engine_site(engine)->partitions.all.count,
                  sizeof(*response->pending));
    for (const Partition *at = partition_next(engine_site(engine), NULL); at;
         at = partition_next(engine_site(engine), at)) {
        add_pending(&overview, at);
    }
    ARRAY_FREE(overview.memberships);
    return true;
}

static bool has_pending_jobs(const Call *call)
{
    const Fairshare__V1__GetOverviewRequest *request = call->request;
    const Engine *engine = call->engine;
    ShareNodeList memberships = member_memberships(call, member_name(call, request->user), NULL);
    int64_t count = 0;
    for (const Partition *at = partition_next(engine_site(engine), NULL); at;
         at = partition_next(engine_site(engine), at)) {
        count += count_pending(&memberships, at);
    }
    ARRAY_FREE(memberships);
    return count > 0;
}

bool handle_get_overview(Call *call, Analysis *analysis)
{
    bool must_wait =
        has_pending_jobs(call) && !forecaster_is_ready(analysis->forecaster, call, NULL);
    return must_wait || scan_answer_on_copy(analysis->tasks, call, answer, analysis);
}
