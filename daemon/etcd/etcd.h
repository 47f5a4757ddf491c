/* A client of an etcd cluster's JSON gateway: it finds a member that answers, and signs in. Calls
 * wait, and a client is for one thread at a time. */
#pragma once

#include <jansson.h>

#include "lib/config/host_settings.h"

typedef struct Etcd Etcd;

/* Whether the files that the settings name can be used. They must have an endpoint. */
bool etcd_check_files(const GroupSettings *settings, Error *error);

/* `settings` is borrowed. */
Etcd *etcd_open(const GroupSettings *settings);
void etcd_close(Etcd *etcd);

/* Takes over `request`, and gives the caller the response; or NULL.
 *
 * It tries one member after another until one gives a verdict or the patience is over, so the
 * request must be safe to repeat. Failing with ERROR_UNAVAILABLE, it may or may not take effect,
 * even later. */
json_t *etcd_call(Etcd *etcd, const char *path, json_t *request, int64_t patience_ms, Error *error);

/* The same, for a response that is of no interest. */
bool etcd_tell(Etcd *etcd, const char *path, json_t *request, int64_t patience_ms, Error *error);

/* Whether the request was refused for its size, which --max-request-bytes limits. */
bool etcd_found_too_large(const Error *error);

/* The gateway writes 64-bit numbers as text, and leaves out zeros. */
json_t *etcd_number(int64_t number);
int64_t etcd_number_at(const json_t *object, const char *name);
