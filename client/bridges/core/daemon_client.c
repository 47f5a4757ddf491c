#include "client/bridges/core/daemon_client.h"

#include "client/bridges/core/service.h"
#include "lib/common/memory.h"
#include "lib/common/name.h"

enum {
    REQUESTS_AT_ONCE = 32,
    TIMEOUT_SECONDS_MIN = 2,
    TIMEOUT_SECONDS_MAX = 30,
};

typedef struct {
    uint64_t id;
    ReplyHandler *on_reply;
    void *subject;
} SentRequest;

struct DaemonClient {
    Fairshare *client;
    const char *wanted_cluster;
    Arena arena;                         /* for daemon_ask's request */
    ARRAY(ProtobufCMessage *) responses; /* the latest of each type */
    SentRequest sent[REQUESTS_AT_ONCE];
    size_t sent_count;
    char *cluster;      /* NULL until it is chosen */
    int64_t sequence;   /* the daemon's sequence number after the latest report */
    int64_t heard_time; /* the cluster's heard_time in the daemon's latest status */
};

DaemonClient *daemon_open(const char *address, const char *wanted_cluster, int64_t patience)
{
    DaemonClient *daemon = memory_new(1, sizeof(*daemon));
    daemon->client = memory_require(fairshare_open(address));
    daemon->wanted_cluster = wanted_cluster;
    int64_t timeout = amount_max(amount_min(patience, TIMEOUT_SECONDS_MAX), TIMEOUT_SECONDS_MIN);
    fairshare_set_timeout(daemon->client, (int)timeout * 1000);
    return daemon;
}

void daemon_close(DaemonClient *daemon)
{
    for (size_t i = 0; i < daemon->responses.count; i++) {
        fairshare_free(daemon->responses.items[i]);
    }
    ARRAY_FREE(daemon->responses);
    fairshare_close(daemon->client);
    free(daemon->cluster);
    arena_free(&daemon->arena);
    free(daemon);
}

static bool check_status(DaemonClient *daemon, FairshareStatus status, Error *error)
{
    const char *staleness = fairshare_staleness(daemon->client);
    if (staleness != NULL && (status == FAIRSHARE_OK || status == FAIRSHARE_REFUSED)) {
        return FAIL(error, ERROR_UNAVAILABLE, "fairshared's answers may be stale: %s", staleness);
    }
    if (status == FAIRSHARE_OK) {
        return true;
    }
    /* A failed authentication says nothing about the request, which must be made again. */
    ErrorCode code = (ErrorCode)fairshare_error_code(daemon->client);
    bool is_unavailable = status != FAIRSHARE_REFUSED || code == ERROR_UNAUTHENTICATED;
    return FAIL(error, is_unavailable ? ERROR_UNAVAILABLE : code, "%s",
                fairshare_error_message(daemon->client));
}

void *daemon_call(DaemonClient *daemon, const ProtobufCMessage *request, Error *error)
{
    ProtobufCMessage *response = NULL;
    if (!check_status(daemon, fairshare_call(daemon->client, request, &response), error)) {
        fairshare_free(response);
        return NULL;
    }
    for (size_t i = 0; i < daemon->responses.count; i++) {
        if (daemon->responses.items[i]->descriptor == response->descriptor) {
            fairshare_free(daemon->responses.items[i]);
            daemon->responses.items[i] = response;
            return response;
        }
    }
    ARRAY_PUSH(daemon->responses, response);
    return response;
}

void *daemon_ask(DaemonClient *daemon, const ProtobufCMessageDescriptor *type, Error *error)
{
    arena_reset(&daemon->arena);
    return daemon_call(daemon, arena_message(&daemon->arena, type), error);
}

/* Discards the outstanding replies, so that later requests do not receive them. Returns false. */
static bool discard_replies(DaemonClient *daemon)
{
    FairshareReply reply;
    while (fairshare_receive(daemon->client, FAIRSHARE_FOREVER, &reply) != FAIRSHARE_AGAIN) {
        fairshare_free(reply.response);
    }
    daemon->sent_count = 0;
    return false;
}

bool daemon_send(DaemonClient *daemon, const ProtobufCMessage *request, ReplyHandler *on_reply,
                 void *subject, Error *error)
{
    SentRequest *sent = &daemon->sent[daemon->sent_count++];
    *sent = (SentRequest){.on_reply = on_reply, .subject = subject};
    if (!check_status(daemon, fairshare_send(daemon->client, request, &sent->id), error)) {
        return discard_replies(daemon);
    }
    return daemon->sent_count < REQUESTS_AT_ONCE || daemon_await_replies(daemon, error);
}

bool daemon_await_replies(DaemonClient *daemon, Error *error)
{
    if (daemon->sent_count > 0) {
        service_ping_watchdog();
    }
    for (size_t received = 0; received < daemon->sent_count; received++) {
        FairshareReply reply;
        FairshareStatus status = fairshare_receive(daemon->client, FAIRSHARE_FOREVER, &reply);
        bool should_continue =
            check_status(daemon, status, error) || error->code != ERROR_UNAVAILABLE;
        for (size_t i = 0; should_continue && i < daemon->sent_count; i++) {
            const SentRequest *sent = &daemon->sent[i];
            should_continue =
                sent->id != reply.id || sent->on_reply(sent->subject, reply.response, error);
        }
        fairshare_free(reply.response);
        if (!should_continue) {
            return discard_replies(daemon);
        }
    }
    daemon->sent_count = 0;
    return true;
}

/* Looks for the name among the clusters that the bridge has a role for. The letter case may differ,
 * since Slurm lowers its cluster's name, but an exact match is preferred. NULL if none matches. */
static const char *find_granted_cluster(const Fairshare__V1__GetCallerResponse *caller,
                                        const char *name)
{
    const char *found = NULL;
    for (size_t i = 0; i < caller->n_grants; i++) {
        if (caller->grants[i]->role == FAIRSHARE__V1__ROLE__ROLE_RESOURCE_MANAGER) {
            found = name_choose_spelling(name, found, caller->grants[i]->cluster);
        }
    }
    return found;
}

/* The same search, among the clusters that have partitions. */
static const char *find_listed_cluster(const PartitionList *list, const char *name)
{
    const char *found = NULL;
    for (size_t i = 0; i < list->n_partitions; i++) {
        found = name_choose_spelling(name, found, list->partitions[i]->cluster);
    }
    return found;
}

static const char *choose_default_cluster(const PartitionList *list, const char *managers_cluster)
{
    if (list->n_partitions == 0 || find_listed_cluster(list, managers_cluster) != NULL) {
        return managers_cluster;
    }
    for (size_t i = 0; i < list->n_partitions; i++) {
        if (strcmp(list->partitions[i]->cluster, DEFAULT_NAME) != 0) {
            return NULL;
        }
    }
    return DEFAULT_NAME;
}

bool daemon_choose_cluster(DaemonClient *daemon, const Source *source, Error *error)
{
    const char *managers_cluster = source->layout->cluster;
    Fairshare__V1__GetCallerResponse *caller = DAEMON_ASK(daemon, get_caller, error);
    PartitionList *list = caller != NULL ? DAEMON_ASK(daemon, list_partitions, error) : NULL;
    if (list == NULL) {
        return false;
    }
    const char *name = daemon->wanted_cluster != NULL
                           ? daemon->wanted_cluster
                           : find_granted_cluster(caller, managers_cluster);
    if (name == NULL) {
        name = choose_default_cluster(list, managers_cluster);
    }
    if (name == NULL) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "fairshared has clusters, but none is named '%s'; give --cluster with the one "
                    "that is this %s, or with a new name",
                    managers_cluster, source->manager_name);
    }
    const char *listed = find_listed_cluster(list, name);
    free(daemon->cluster);
    daemon->cluster = memory_copy_text(listed != NULL ? listed : name);
    daemon->sequence = 0;
    daemon->heard_time = 0;
    return true;
}

char *daemon_cluster(const DaemonClient *daemon)
{
    return daemon->cluster;
}

/* The sequence number alone does not show a rollback, since other clients may have raised it again.
 * But only the bridge advances heard_time, the time of the cluster's latest report. */
bool daemon_check_no_rollback(DaemonClient *daemon, Error *error)
{
    Fairshare__V1__GetStatusResponse *status = DAEMON_ASK(daemon, get_status, error);
    if (status == NULL) {
        return false;
    }
    int64_t heard_time = 0;
    for (size_t i = 0; i < status->n_clusters; i++) {
        if (strcmp(status->clusters[i]->name, daemon->cluster) == 0) {
            heard_time = status->clusters[i]->heard_time;
        }
    }
    bool has_all_writes = status->sequence >= daemon->sequence && heard_time >= daemon->heard_time;
    daemon->heard_time = heard_time;
    return has_all_writes ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "fairshared has gone back to an earlier state; catching up from there");
}

Fairshare__V1__ReportEventsResponse *daemon_report_events(DaemonClient *daemon,
                                                          Fairshare__V1__JobEvent **events,
                                                          size_t count, Error *error)
{
    /* Catching up begins at heard_time. A report to a restored daemon would advance that time, and
     * so skip the runs that the daemon has forgotten. */
    if (!daemon_check_no_rollback(daemon, error)) {
        return NULL;
    }
    Fairshare__V1__ReportEventsRequest request = FAIRSHARE__V1__REPORT_EVENTS_REQUEST__INIT;
    request.cluster = daemon->cluster;
    request.events = events;
    request.n_events = count;
    Fairshare__V1__ReportEventsResponse *response = daemon_call(daemon, &request.base, error);
    if (response != NULL) {
        daemon->sequence = response->sequence;
    }
    return response;
}
