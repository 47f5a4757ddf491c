/* A bridge's client of fairshared, for one of the daemon's clusters. It wraps libfairshare so that
 * every failure is an Error, and so that a stale answer from a standby counts as a failure.
 *
 * Open the client, choose the cluster, and then make requests. The code ERROR_UNAVAILABLE means
 * that the daemon has neither accepted nor refused the request, so send it again. Any other code is
 * the daemon's reason for refusing it. */
#pragma once

#include <fairshare.h>

#include "client/bridges/core/source.h"

typedef struct DaemonClient DaemonClient;

typedef Fairshare__V1__ListPartitionsResponse PartitionList;

/* `address` is as for fairshare_open. Borrows `wanted_cluster`, which may be NULL. A request waits
 * for `patience` seconds, but for at least 2 and at most 30. */
DaemonClient *daemon_open(const char *address, const char *wanted_cluster, int64_t patience);
void daemon_close(DaemonClient *daemon);

/* Chooses the daemon's cluster to report to: the wanted one, if any; else the one that is named as
 * in the source's layout; else the daemon's only cluster, if unnamed. Fails if the daemon has only
 * other clusters, which may belong to other managers. */
bool daemon_choose_cluster(DaemonClient *daemon, const Source *source, Error *error);

/* The chosen cluster, valid until the next choice. Not const, since protobuf-c's fields are not. */
char *daemon_cluster(const DaemonClient *daemon);

/* Returns the response, or NULL on failure. The client owns it, and frees it when the next response
 * of the same type has come. */
void *daemon_call(DaemonClient *daemon, const ProtobufCMessage *request, Error *error);

/* As daemon_call, for a request that sets no field, such as DAEMON_ASK(daemon, get_status, error).
 */
#define DAEMON_ASK(daemon, method, error)                                                          \
    daemon_ask(daemon, &fairshare__v1__##method##_request__descriptor, error)
void *daemon_ask(DaemonClient *daemon, const ProtobufCMessageDescriptor *type, Error *error);

/* Fails if the daemon has lost writes since the cluster was chosen, as when it is restored from a
 * backup. libfairshare reconnects silently, so only this check shows a rollback. */
bool daemon_check_no_rollback(DaemonClient *daemon, Error *error);

/* Like daemon_call, for job events of the chosen cluster. It checks for a rollback first. */
Fairshare__V1__ReportEventsResponse *daemon_report_events(DaemonClient *daemon,
                                                          Fairshare__V1__JobEvent **events,
                                                          size_t count, Error *error);

/* `response` lasts for the call, and is NULL if the daemon has refused the request for the reason
 * in `refusal`. Return false to abandon all outstanding requests, with `refusal` as the error. */
typedef bool ReplyHandler(void *subject, const void *response, const Error *refusal);

/* Sends a request without waiting for its reply, so that the daemon commits several together. End a
 * series with daemon_await_replies. Both functions call the handlers of the replies that they
 * receive. After a failure of either, no request is outstanding. */
bool daemon_send(DaemonClient *daemon, const ProtobufCMessage *request, ReplyHandler *on_reply,
                 void *subject, Error *error);
bool daemon_await_replies(DaemonClient *daemon, Error *error);
