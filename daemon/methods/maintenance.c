/* The methods with which an operator maintains the daemon: verifying, backing up and archiving the
 * database, setting the clock, and managing a group of daemons. */
#include "daemon/methods/handlers.h"
#include "daemon/store/archive.h"
#include "daemon/verify/verify.h"

enum {
    ARCHIVED_JOBS_MAX = 200,
};

/* --- The database --- */

HANDLER_OF(VerifyDatabase, Readers *readers)
{
    readers_answer_at_length(readers, call, verify_prepare, verify_database);
    return true;
}

HANDLER_OF(GetBackup, Backup *backup)
{
    /* Only a new group member has sequence 0, because a single daemon writes at start-up. */
    if (call->sequence == 0) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "this member has no data yet; back up the leader or a standby");
    }
    return backup_answer(backup, call);
}

static bool check_archive_time(const Call *call, int64_t before)
{
    int64_t latest = engine_now(call->engine) - ARCHIVE_AGE_MIN;
    return (before > 0 && before <= latest) ||
           FAIL(call->error, ERROR_INVALID_ARGUMENT,
                "jobs stay for %s after their end, for late events and refunds; give a time up to "
                "%s",
                units_format_duration(ARCHIVE_AGE_MIN).text,
                units_format_time(amount_max(latest, 0)).text);
}

HANDLER_OF(ListArchivableJobs, Readers *readers)
{
    ArchiveFilter filter = {.before = request->before, .counts_only = request->count_only};
    return check_archive_time(call, request->before) &&
           page_start_of(request->page_token, &filter.after_serial, call->error) &&
           ANSWER_WITH_REPORT(readers, call, archivable_read, filter);
}

/* Each job is one write step, so that it counts toward the size of the commit batch. */
static void archive_next_job(Call *call, void *state)
{
    const Fairshare__V1__ArchiveJobsRequest *request = call->request;
    size_t *next = state;
    const Fairshare__V1__StoredRecord *stored = request->jobs[(*next)++];
    if (archive_check_job(call->database, request->before, stored, call->response)) {
        call->changes.archived_job = stored->serial;
    }
    if (*next < request->n_jobs) {
        call_continue(call, archive_next_job, next);
    }
}

HANDLER(ArchiveJobs)
{
    if (request->n_jobs > ARCHIVED_JOBS_MAX) {
        return FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                    "%zu jobs are over the limit of %d in one request; split them", request->n_jobs,
                    ARCHIVED_JOBS_MAX);
    }
    if (!check_archive_time(call, request->before)) {
        return false;
    }
    if (request->n_jobs > 0) {
        call_continue(call, archive_next_job, arena_new(call->arena, 1, sizeof(size_t)));
    }
    return true;
}

/* --- The clock --- */

HANDLER_OF(SetClock, Clock *clock)
{
    if (!clock->is_manual) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "this daemon follows the system's clock; start it with --manual-clock");
    }
    bool advances = request->change_case == FAIRSHARE__V1__SET_CLOCK_REQUEST__CHANGE_ADVANCE;
    int64_t time =
        advances ? amount_add(engine_now(call->engine), request->advance) : request->time;
    if (request->change_case == 0 || (advances && request->advance < 0) || time < 0 ||
        time > TIME_MAX) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "give a time from 1970 to 9999, or seconds to advance by within that");
    }
    clock->manual_time = time;
    engine_advance(call->engine, time);
    response->clock = time;
    response->time = engine_now(call->engine);
    return true;
}

HANDLER_OF(ConfirmClock, ClockWatch *watch)
{
    return clock_watch_confirm(watch, call->error);
}

/* --- The group --- */

/* `group` is NULL on a single daemon. */
static bool check_is_group_member(const Call *call, const Group *group)
{
    return group != NULL ||
           FAIL(call->error, ERROR_FAILED_PRECONDITION,
                "this is a single daemon; for a group, set etcd.endpoints and group.member, and "
                "restart it");
}

HANDLER_OF(ListMembers, Group *group)
{
    if (!check_is_group_member(call, group)) {
        return false;
    }
    group_list_members(group, call->arena, response);
    return true;
}

HANDLER_OF(CreateGroup, Group *group)
{
    return check_is_group_member(call, group) &&
           group_found(group, request->member, request->replace, call->error);
}

HANDLER_OF(HandOver, Group *group)
{
    return check_is_group_member(call, group) && group_check_leads(group, call->error) &&
           group_choose_successor(group, request->member, call->error);
}
