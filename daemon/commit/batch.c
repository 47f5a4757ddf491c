#include "daemon/commit/batch.h"

#include "daemon/backup/rescue.h"
#include "daemon/daemon.h"
#include "daemon/os/log.h"
#include "daemon/standby/leader.h"
#include "daemon/store/store.h"

enum {
    WORK_MAX = 2048, /* 1,024 requests of one event each */
    AGE_MAX_MS = 20,
    PROBE_INTERVAL_MS = 200,
};

static const char doubt[] = "; the first that were refused may have been stored, and would then "
                            "show after a restart, so check before repeating one under a new key";

static void on_commit_due(evutil_socket_t unused, short what, void *context)
{
    (void)unused;
    (void)what;
    batch_commit(context);
}

void batch_init(Daemon *daemon)
{
    Batch *batch = &daemon->batch;
    batch->frames = evbuffer_new();
    batch->when_old = evtimer_new(daemon->loop, on_commit_due, daemon);
    batch->when_idle = event_new(daemon->loop, -1, 0, on_commit_due, daemon);
    event_priority_set(batch->when_idle, LOOP_PRIORITY_COMMIT);
}

void batch_free(Batch *batch)
{
    ARRAY_FREE(batch->replies);
    evbuffer_free(batch->frames);
    event_free(batch->when_old);
    event_free(batch->when_idle);
}

bool batch_check_writable(const Batch *batch, Error *error)
{
    if (batch->failure.code != ERROR_NONE) {
        *error = batch->failure;
        return false;
    }
    return true;
}

void batch_try_to_recover(Daemon *daemon)
{
    Batch *batch = &daemon->batch;
    if (batch->failure.code == ERROR_NONE ||
        clock_monotonic_ms() - batch->last_probe_ms < PROBE_INTERVAL_MS) {
        return;
    }
    if (rescue_check_files(daemon) && store_probe(daemon->store)) {
        batch->failure.code = ERROR_NONE;
        log_message(LOG_INFO, "the database can be written again");
    }
    batch->last_probe_ms = clock_monotonic_ms();
}

bool batch_open(Daemon *daemon, Error *error)
{
    Batch *batch = &daemon->batch;
    if (batch->is_open) {
        return true;
    }
    rescue_check_files(daemon);
    batch_try_to_recover(daemon);
    leader_check_lease(daemon->group);
    if (!group_check_leads(daemon->group, error) || !batch_check_writable(batch, error)) {
        return false;
    }
    store_begin(daemon->store);
    batch->is_open = true;
    batch->work = 0;
    batch->clock_before = daemon->clock;
    batch->time_before = engine_now(daemon->engine);
    struct timeval age = clock_interval(AGE_MAX_MS);
    event_add(batch->when_old, &age);
    event_active(batch->when_idle, 0, 0);
    return true;
}

void batch_hold_reply(Daemon *daemon, ReplyAddress address, const Reply *reply)
{
    Batch *batch = &daemon->batch;
    if (!batch->is_open) {
        reply_send(daemon->connections, address, reply);
        return;
    }
    HeldReply held = {address, reply_append(NULL, batch->frames, address.request_id, reply),
                      reply_code(reply)};
    ARRAY_PUSH(batch->replies, held);
    if (++batch->work >= WORK_MAX || store_database(daemon->store)->failed) {
        batch_commit(daemon);
    }
}

static void release_replies(Daemon *daemon)
{
    Batch *batch = &daemon->batch;
    for (size_t i = 0; i < batch->replies.count; i++) {
        const HeldReply *held = &batch->replies.items[i];
        held->address.counts->by_code[held->code]++;
        struct evbuffer *output =
            connection_output(daemon->connections, held->address.connection_id);
        if (output != NULL) {
            evbuffer_remove_buffer(batch->frames, output, held->frame_size);
        } else {
            evbuffer_drain(batch->frames, held->frame_size);
        }
    }
}

/* A group's clients are hung up on instead, and ask the next leader, since the journal may have the
 * batch all the same. */
static void refuse_replies(Daemon *daemon)
{
    Batch *batch = &daemon->batch;
    evbuffer_drain(batch->frames, evbuffer_get_length(batch->frames));
    for (size_t i = 0; i < batch->replies.count; i++) {
        ReplyAddress address = batch->replies.items[i].address;
        if (daemon->group != NULL) {
            connection_abandon(daemon->connections, address.connection_id);
        } else {
            reply_send(daemon->connections, address, &(Reply){.error = &batch->failure});
        }
    }
}

bool batch_store(Daemon *daemon)
{
    Batch *batch = &daemon->batch;
    Error cause;
    int64_t began_us = clock_monotonic_us();
    CommitResult commit = store_commit(daemon->store, daemon->engine, daemon->sequence, &cause);
    histogram_add_since(&daemon->counters.commits, began_us);
    if (commit == COMMIT_STORED) {
        readers_review(daemon->readers);
        return true;
    }
    daemon->counters.failed_commits++;
    if (commit == COMMIT_MISPLACED) {
        rescue_check_files(daemon);
        Error refusal = batch->failure.code != ERROR_NONE ? batch->failure : cause;
        error_set(&batch->failure, ERROR_UNAVAILABLE, "%s%s", refusal.message, doubt);
        return false;
    }
    error_set(&batch->failure, ERROR_UNAVAILABLE,
              "changes are refused because the database cannot be written (%s); see to its "
              "disk or to the program that has it locked, then try again%s",
              cause.message, commit == COMMIT_IN_DOUBT ? doubt : "");
    log_message(LOG_ERR, "%s", batch->failure.message);
    batch->last_probe_ms = clock_monotonic_ms();
    daemon_reload_engine(daemon);
    return false;
}

/* On failure the engine is as the database has it. */
static bool make_durable(Daemon *daemon)
{
    Group *group = daemon->group;
    Error error;
    if (group != NULL && !leader_append(group, &error)) {
        store_roll_back(daemon->store);
        leader_step_down(group, error.message);
        daemon_reload_engine(daemon);
        return false;
    }
    bool is_stored = batch_store(daemon);
    if (!is_stored && group != NULL) {
        leader_step_down(group, "its database cannot be written");
    }
    return is_stored;
}

void batch_commit(Daemon *daemon)
{
    Batch *batch = &daemon->batch;
    if (!batch->is_open) {
        return;
    }
    batch->is_open = false;
    event_del(batch->when_old);
    event_del(batch->when_idle);
    /* The stored time must not move on without what the engine changed on its way there. */
    store_save(daemon->store, daemon->engine, daemon->self.name);
    if (make_durable(daemon)) {
        release_replies(daemon);
        watches_review(daemon);
    } else {
        refuse_replies(daemon);
        daemon->clock = batch->clock_before;
        engine_advance(daemon->engine, daemon->group == NULL ? batch->time_before : 0);
    }
    batch->replies.count = 0;
}
