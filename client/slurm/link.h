/* The connection to fairshared, for one of its clusters. */
#pragma once

#include <fairshare.h>

#include "lib/common/error.h"

typedef struct {
    Fairshare *client;
    char *cluster; /* NULL until link_choose_cluster */
} Link;

bool link_open(Link *link, const char *socket_path, Error *error);
void link_close(Link *link);

/* Whether the status is FAIRSHARE_OK. A refusal keeps the daemon's code. */
bool link_check(Link *link, FairshareStatus status, Error *error);

/* The response, which the caller frees with fairshare_free, or NULL. */
void *link_ask(Link *link, const ProtobufCMessage *request, Error *error);

/* For a request whose response says nothing. */
bool link_tell(Link *link, const ProtobufCMessage *request, Error *error);

/* The partitions of all clusters, as from link_ask. */
Fairshare__V1__ListPartitionsResponse *link_list_partitions(Link *link, Error *error);

/* Who the daemon takes the bridge for, as from link_ask. */
Fairshare__V1__GetCallerResponse *link_get_caller(Link *link, Error *error);

/* `cluster` is empty for a role that has none. */
bool link_caller_has(const Fairshare__V1__GetCallerResponse *caller, Fairshare__V1__Role role,
                     const char *cluster);

/* The cluster is `wanted`. If that is NULL it has Slurm's name, and may be known only from the
 * bridge's role; or it is the daemon's only one and has no name of its own. It fails rather than
 * guess among others, which may be another Slurm's. */
bool link_choose_cluster(Link *link, const char *wanted, const char *slurm_name, Error *error);
