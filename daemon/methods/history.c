#include "daemon/store/history.h"

#include <stdio.h>

#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "daemon/rpc/lookups.h"
#include "daemon/store/archive.h"
#include "daemon/store/jobs.h"

static bool refuse_unknown_job(const Call *call, const char *id, int64_t submit_time)
{
    bool has_archive = archived_until(call->database, 0) > 0;
    return FAIL(call->error, ERROR_NOT_FOUND, "the cluster has no job '%s'%s; check the id%s", id,
                submit_time != 0 ? " with that submission time" : "",
                has_archive ? ", or look among the archived jobs" : "");
}

int64_t call_job_serial(const Call *call, const char *cluster_name, const char *id,
                        int64_t submit_time)
{
    const Engine *engine = call->engine;
    const Cluster *cluster = text_is_given(cluster_name)
                                 ? name_require_ever(&engine_site(engine)->clusters.names,
                                                     ENTITY_CLUSTER, cluster_name, call->error)
                                 : call_cluster(call, NULL);
    if (cluster == NULL) {
        return 0;
    }
    int64_t serial = job_find_serial(call->database, cluster, id, amount_unless_zero(submit_time));
    if (serial == 0) {
        refuse_unknown_job(call, id, submit_time);
    }
    return serial;
}

static void read_page(Database *database, const HistoryFilter *filter, Arena *arena,
                      Fairshare__V1__ListHistoryResponse *page)
{
    history_read(database, filter, arena, page);
    for (size_t i = 0; i < page->n_jobs; i++) {
        Fairshare__V1__Job *job = page->jobs[i];
        if (job->expedite != NULL &&
            !visibility_has_member_reason(&filter->visibility, job->project, job->user)) {
            job->expedite->reason = "";
        }
    }
}

bool handle_get_job(Call *call)
{
    const Fairshare__V1__GetJobRequest *request = call->request;
    Fairshare__V1__GetJobResponse *response = call->response;
    HistoryFilter filter = {
        .serial = call_job_serial(call, request->cluster, request->id, request->submit_time),
        .visibility = visibility_of_activity(call),
        .page_size = 1,
        .now = engine_now(call->engine),
    };
    if (filter.serial == 0) {
        return false;
    }
    Fairshare__V1__ListHistoryResponse page = FAIRSHARE__V1__LIST_HISTORY_RESPONSE__INIT;
    read_page(call->database, &filter, call->arena, &page);
    response->job = page.jobs[0];
    return page.n_jobs > 0 || refuse_unknown_job(call, request->id, request->submit_time);
}

static bool filter_by_name(const Call *call, const char *what, const char *name,
                           char filter[NAME_LENGTH_MAX + 1])
{
    snprintf(filter, NAME_LENGTH_MAX + 1, "%s", name);
    return !text_is_given(name) || name_check(what, name, call->error);
}

static bool filter_by_state(const Call *call, Fairshare__V1__JobState state, HistoryFilter *filter)
{
    if (state < FAIRSHARE__V1__JOB_STATE__JOB_STATE_UNSPECIFIED ||
        state > FAIRSHARE__V1__JOB_STATE__JOB_STATE_REQUEUED) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "%d is no state that this daemon knows; give a JobState", (int)state);
    }
    filter->state = state != 0 ? job_state_name((JobState)state) : NULL;
    return true;
}

static const ProtobufCMessage *report_history(Database *database, const void *filter, Arena *arena)
{
    Fairshare__V1__ListHistoryResponse *page = ARENA_MESSAGE(arena, list_history_response);
    read_page(database, filter, arena, page);
    return &page->base;
}

bool handle_list_history(Call *call, Readers *readers)
{
    const Fairshare__V1__ListHistoryRequest *request = call->request;
    const Engine *engine = call->engine;
    HistoryFilter filter = {
        .since = request->since,
        .until = request->until,
        .visibility = visibility_of_activity(call),
        .now = engine_now(engine),
    };
    bool is_valid = call_filter(call, &engine_site(engine)->clusters, ENTITY_CLUSTER,
                                request->cluster, &filter.cluster) &&
                    call_filter(call, &engine_site(engine)->share_nodes, ENTITY_PROJECT,
                                request->project, &filter.project) &&
                    call_filter(call, &engine_site(engine)->partitions, ENTITY_PARTITION,
                                request->partition, &filter.partition) &&
                    call_filter(call, &engine_site(engine)->classes, ENTITY_CLASS,
                                request->job_class, &filter.job_class) &&
                    filter_by_name(call, "job id", request->id, filter.id) &&
                    filter_by_name(call, "user", request->user, filter.user) &&
                    call_optional_user(call, request->user) &&
                    filter_by_state(call, request->state, &filter) &&
                    page_start_of(request->page_token, &filter.before_serial, call->error) &&
                    page_size_of(request->page_size, &filter.page_size, call->error);
    if (is_valid) {
        readers_answer(readers, call, report_history, &filter, sizeof(filter));
    }
    return is_valid;
}
