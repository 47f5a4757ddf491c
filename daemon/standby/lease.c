#include "daemon/standby/lease.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "daemon/os/clock.h"
#include "daemon/os/worker.h"
#include "daemon/standby/journal.h"
#include "lib/common/memory.h"

enum {
    RENEWALS_PER_LEASE = 5,
    RETRY_INTERVAL_MS = 200,
    PATIENCE_MS = 500,
    SILENCE_MAX_MS = 60000,
};

struct Lease {
    WorkItem work;
    const GroupSettings *settings;
    Worker *worker;
    sem_t wakeup;
    atomic_bool is_stopping;

    /* Only the thread uses these. */
    Etcd *etcd;
    int64_t granted; /* or 0 */
    bool has_name;

    pthread_mutex_t mutex; /* guards what follows */
    int64_t id; /* set once the name is claimed; 0 again when the lease has expired or is dropped */
    int64_t end_ms;
    int64_t asked_ms;
    Error trouble;
};

static const json_t *call_with_lease(const Lease *lease, const char *path, Error *error)
{
    json_t *request = json_pack("{so}", "ID", etcd_number(lease->granted));
    return etcd_call(lease->etcd, path, request, PATIENCE_MS, error);
}

static bool revoke_lease(Lease *lease, Error *error)
{
    if (call_with_lease(lease, "/v3/lease/revoke", error) == NULL &&
        error->code != ERROR_NOT_FOUND) {
        return false;
    }
    lease->granted = 0;
    lease->has_name = false;
    return true;
}

static bool obtain_lease(Lease *lease, Error *error)
{
    json_t *request = json_pack("{so}", "TTL", etcd_number(lease->settings->lease_time));
    const json_t *response = etcd_call(lease->etcd, "/v3/lease/grant", request, PATIENCE_MS, error);
    lease->granted = etcd_number_at(response, "ID");
    return response != NULL;
}

static bool renew_lease(Lease *lease, Error *error)
{
    const json_t *response = call_with_lease(lease, "/v3/lease/keepalive", error);
    bool is_renewed = etcd_number_at(json_object_get(response, "result"), "TTL") > 0;
    if (response != NULL && !is_renewed) {
        lease_drop(lease, lease->granted);
        lease->granted = 0;
        lease->has_name = false;
        error_set(error, ERROR_NONE, "its lease has lapsed");
    }
    return is_renewed;
}

static bool claim_name(Lease *lease, Error *error)
{
    Sentence key = key_of_member(lease->settings);
    Txn txn = txn_begin(lease->settings->prefix);
    txn_if_created(&txn, key.text, 0);
    txn_put(&txn, key.text, (ProtobufCBinaryData){0}, lease->granted);
    txn_else_get(&txn, key.text);
    const TxnResult *result = txn_run(&txn, lease->etcd, PATIENCE_MS, error);
    lease->has_name =
        result != NULL && (result->succeeded || txn_found(result, 0).lease == lease->granted ||
                           FAIL(error, ERROR_ALREADY_EXISTS,
                                "its name is taken, by its own last run until that lease lapses, "
                                "or by another daemon with the same group.member"));
    return lease->has_name;
}

static void forget_if_expired(Lease *lease)
{
    if (clock_uptime_ms() >= lease->end_ms) {
        lease->id = 0;
    }
}

/* Returns whether the lease is held. A lease that may have expired is never used again. */
static bool maintain_lease(Lease *lease)
{
    int64_t began_ms = clock_uptime_ms();
    pthread_mutex_lock(&lease->mutex);
    forget_if_expired(lease);
    bool had_name = lease->has_name;
    bool is_spent = had_name && lease->id == 0;
    bool is_silent = began_ms - lease->asked_ms > SILENCE_MAX_MS;
    pthread_mutex_unlock(&lease->mutex);

    Error error = {0};
    bool is_held =
        !is_silent && (!is_spent || revoke_lease(lease, &error)) &&
        (lease->granted == 0 ? obtain_lease(lease, &error) : renew_lease(lease, &error)) &&
        (lease->has_name || claim_name(lease, &error));

    pthread_mutex_lock(&lease->mutex);
    if (is_held) {
        lease->end_ms = began_ms + lease->settings->lease_time * 1000;
        lease->id = is_spent || !had_name ? lease->granted : lease->id;
        error.code = ERROR_NONE;
    }
    lease->trouble = error;
    pthread_mutex_unlock(&lease->mutex);
    return is_held;
}

/* Waits, and returns false if the thread is to stop. */
static bool wait_unless_stopping(Lease *lease, int64_t ms)
{
    int64_t until_ms = clock_monotonic_ms() + ms;
    sem_clockwait(&lease->wakeup, CLOCK_MONOTONIC,
                  &(struct timespec){until_ms / 1000, until_ms % 1000 * 1000000});
    return !lease->is_stopping;
}

static void keep_lease(WorkItem *work)
{
    Lease *lease = (Lease *)work;
    int64_t interval_ms = lease->settings->lease_time * 1000 / RENEWALS_PER_LEASE;
    while (wait_unless_stopping(lease, maintain_lease(lease) ? interval_ms : RETRY_INTERVAL_MS)) {
    }
    Error unused;
    if (lease->granted != 0) {
        revoke_lease(lease, &unused);
    }
}

Lease *lease_start(const GroupSettings *settings, struct event_base *loop, Error *error)
{
    Worker *worker = worker_start(loop, error);
    if (worker == NULL) {
        return NULL;
    }
    Lease *lease = memory_new(1, sizeof(*lease));
    *lease = (Lease){{.perform = keep_lease}, settings, worker, .etcd = etcd_open(settings)};
    lease->asked_ms = clock_uptime_ms();
    sem_init(&lease->wakeup, 0, 0);
    pthread_mutex_init(&lease->mutex, NULL);
    worker_add(worker, &lease->work);
    return lease;
}

void lease_stop(Lease *lease)
{
    if (lease == NULL) {
        return;
    }
    lease->is_stopping = true;
    sem_post(&lease->wakeup);
    worker_stop(lease->worker);
    etcd_close(lease->etcd);
    free(lease);
}

int64_t lease_id(Lease *lease)
{
    pthread_mutex_lock(&lease->mutex);
    lease->asked_ms = clock_uptime_ms();
    forget_if_expired(lease);
    int64_t id = lease->id;
    pthread_mutex_unlock(&lease->mutex);
    return id;
}

Error lease_trouble(Lease *lease)
{
    pthread_mutex_lock(&lease->mutex);
    Error trouble = lease->trouble;
    pthread_mutex_unlock(&lease->mutex);
    return trouble;
}

void lease_drop(Lease *lease, int64_t id)
{
    pthread_mutex_lock(&lease->mutex);
    lease->id = lease->id == id ? 0 : lease->id;
    pthread_mutex_unlock(&lease->mutex);
    sem_post(&lease->wakeup);
}
