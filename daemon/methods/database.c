#include "daemon/api/messages.h"
#include "daemon/daemon.h"
#include "daemon/methods/handlers.h"
#include "daemon/os/log.h"
#include "daemon/store/archive.h"
#include "daemon/verify/verify.h"

enum {
    BACKUP_PIECE_SIZE = 512 << 10,
    ARCHIVED_JOBS_MAX = 200,
};

bool handle_verify_database(Call *call)
{
    readers_answer_at_length(call->daemon->readers, call, verify_prepare, verify_database);
    return true;
}

static bool give_piece(const Call *call, Backup *backup, int64_t offset)
{
    const StoreCopy *copy = &backup->copy;
    Fairshare__V1__GetBackupResponse *response = call->response;
    if (offset < 0 || offset > copy->size) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "the offset is outside the backup; give the number of bytes fetched so far");
    }
    response->ready = true;
    response->sequence = copy->sequence;
    response->size = copy->size;
    response->sha256 = arena_copy_text(call->arena, copy->digest.text);
    if (offset == copy->size) {
        if (backup->state != BACKUP_FETCHED) {
            log_message(LOG_INFO, "%s has fetched a backup as of write %s", call->author,
                        units_format_count(copy->sequence).text);
            backup_finish(backup);
        }
        return true;
    }
    response->data.len = (size_t)amount_min(copy->size - offset, BACKUP_PIECE_SIZE);
    response->data.data = arena_new(call->arena, response->data.len, 1);
    return store_copy_read(copy, offset, response->data.data, response->data.len, call->error);
}

bool handle_get_backup(Call *call)
{
    const Fairshare__V1__GetBackupRequest *request = call->request;
    Fairshare__V1__GetBackupResponse *response = call->response;
    if (call->daemon->group != NULL && call->daemon->sequence == 0) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "this member has no data yet; back up the leader or a standby");
    }
    if (request->id == 0 && !backup_begin(call)) {
        return false;
    }
    response->id = request->id != 0 ? request->id : call->daemon->backup.id;
    Backup *backup = backup_find(call, response->id, request->offset);
    return backup != NULL && (!backup->copy.is_ready || give_piece(call, backup, request->offset));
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

bool handle_list_archivable_jobs(Call *call)
{
    const Fairshare__V1__ListArchivableJobsRequest *request = call->request;
    ArchiveFilter filter = {.before = request->before, .counts_only = request->count_only};
    if (!check_before(call, request->before) ||
        !page_start_of(request->page_token, &filter.after_serial, call->error)) {
        return false;
    }
    readers_answer(call->daemon->readers, call, report_archivable, &filter, sizeof(filter));
    return true;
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
    for (size_t i = 0; i < request->n_jobs; i++) {
        archive_job(store_database(call->daemon->store), call->engine, request->before,
                    request->jobs[i], call->response);
    }
    call->daemon->batch.work += request->n_jobs;
    return true;
}
