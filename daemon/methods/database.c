#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "daemon/store/archive.h"
#include "daemon/verify/verify.h"

enum {
    ARCHIVED_JOBS_MAX = 200,
};

bool handle_verify_database(Call *call, Readers *readers)
{
    readers_answer_at_length(readers, call, verify_prepare, verify_database);
    return true;
}

bool handle_get_backup(Call *call, Backup *backup)
{
    /* A single daemon makes its first write as it starts. */
    if (call->sequence == 0) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "this member has no data yet; back up the leader or a standby");
    }
    return backup_answer(backup, call);
}

static bool check_before(const Call *call, int64_t before)
{
    int64_t latest = engine_now(call->engine) - ARCHIVE_AGE_MIN;
    return (before > 0 && before <= latest) ||
           FAIL(call->error, ERROR_INVALID_ARGUMENT,
                "jobs stay for %s after their end, for late events and refunds; give a time up to "
                "%s",
                units_format_duration(ARCHIVE_AGE_MIN).text,
                units_format_time(amount_max(latest, 0)).text);
}

static const ProtobufCMessage *report_archivable(Database *database, const void *filter,
                                                 Arena *arena)
{
    return &archivable_read(database, filter, arena)->base;
}

bool handle_list_archivable_jobs(Call *call, Readers *readers)
{
    const Fairshare__V1__ListArchivableJobsRequest *request = call->request;
    ArchiveFilter filter = {.before = request->before, .counts_only = request->count_only};
    if (!check_before(call, request->before) ||
        !page_start_of(request->page_token, &filter.after_serial, call->error)) {
        return false;
    }
    readers_answer(readers, call, report_archivable, &filter, sizeof(filter));
    return true;
}

/* Each job is a step, so that it counts toward the size of the batch. */
static void archive_next_job(Call *call, void *state)
{
    const Fairshare__V1__ArchiveJobsRequest *request = call->request;
    size_t *next = state;
    archive_job(call->database, call->engine, request->before, request->jobs[(*next)++],
                call->response);
    if (*next < request->n_jobs) {
        call_continue(call, archive_next_job, next);
    }
}

bool handle_archive_jobs(Call *call)
{
    const Fairshare__V1__ArchiveJobsRequest *request = call->request;
    if (request->n_jobs > ARCHIVED_JOBS_MAX) {
        return FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                    "%zu jobs are over the limit of %d in one request; split them", request->n_jobs,
                    ARCHIVED_JOBS_MAX);
    }
    if (!check_before(call, request->before)) {
        return false;
    }
    if (request->n_jobs > 0) {
        call_continue(call, archive_next_job, arena_new(call->arena, 1, sizeof(size_t)));
    }
    return true;
}
