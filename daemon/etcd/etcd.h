/* A client of an etcd cluster's JSON gateway. It finds a member that answers, and authenticates if
 * the settings name a user. Calls block, and only one thread at a time may use a client.
 *
 * After etcd_open, use txn.h for keys, and etcd_call for other requests, such as those for leases.
 */
#pragma once

#include <jansson.h>

#include "lib/config/host_settings.h"
#include "proto/codec/arena.h"

typedef struct Etcd Etcd;

/* Checks the certificate and password files. The settings must have at least one endpoint. */
bool etcd_check_files(const GroupSettings *settings, Error *error);

/* `settings` is borrowed. */
Etcd *etcd_open(const GroupSettings *settings);
void etcd_close(Etcd *etcd);

/* Takes over `request`. Returns the response, which lasts until the next call, or NULL.
 *
 * It tries one member after another, until one gives a definite answer or `retry_ms` has passed. So
 * the request must be safe to repeat. After ERROR_UNAVAILABLE, the request may or may not take
 * effect, even later. */
const json_t *etcd_call(Etcd *etcd, const char *path, json_t *request, int64_t retry_ms,
                        Error *error);

/* Memory that lasts as long as the latest response. */
Arena *etcd_arena(Etcd *etcd);

/* Whether the request was refused for its size, which --max-request-bytes limits. */
bool etcd_is_too_large_error(const Error *error);

/* The gateway writes 64-bit numbers as text, and leaves out zeros. */
json_t *etcd_number(int64_t number);
int64_t etcd_number_at(const json_t *object, const char *name);
