#include "client/slurm/link.h"

#include "lib/common/memory.h"
#include "lib/common/name.h"

bool link_open(Link *link, const char *socket_path, Error *error)
{
    *link = (Link){.client = fairshare_open(socket_path)};
    return link->client != NULL ||
           FAIL(error, ERROR_INTERNAL, "the system has no memory or random bytes to give");
}

void link_close(Link *link)
{
    fairshare_close(link->client);
    free(link->cluster);
}

bool link_check(Link *link, FairshareStatus status, Error *error)
{
    const char *staleness = fairshare_staleness(link->client);
    if (staleness != NULL && (status == FAIRSHARE_OK || status == FAIRSHARE_REFUSED)) {
        return FAIL(error, ERROR_UNAVAILABLE, "fairshared's answers may be stale: %s", staleness);
    }
    if (status == FAIRSHARE_OK) {
        return true;
    }
    /* A refused proof says nothing about the request, which must be made again. */
    ErrorCode code = (ErrorCode)fairshare_error_code(link->client);
    bool is_away = status != FAIRSHARE_REFUSED || code == ERROR_UNAUTHENTICATED;
    return FAIL(error, is_away ? ERROR_UNAVAILABLE : code, "%s",
                fairshare_error_message(link->client));
}

void *link_ask(Link *link, const ProtobufCMessage *request, Error *error)
{
    ProtobufCMessage *response = NULL;
    if (!link_check(link, fairshare_call(link->client, request, &response), error)) {
        fairshare_free(response);
        return NULL;
    }
    return response;
}

bool link_tell(Link *link, const ProtobufCMessage *request, Error *error)
{
    return link_check(link, fairshare_call(link->client, request, NULL), error);
}

Fairshare__V1__ListPartitionsResponse *link_list_partitions(Link *link, Error *error)
{
    Fairshare__V1__ListPartitionsRequest request = FAIRSHARE__V1__LIST_PARTITIONS_REQUEST__INIT;
    return link_ask(link, &request.base, error);
}

Fairshare__V1__GetCallerResponse *link_get_caller(Link *link, Error *error)
{
    Fairshare__V1__GetCallerRequest request = FAIRSHARE__V1__GET_CALLER_REQUEST__INIT;
    return link_ask(link, &request.base, error);
}

bool link_caller_has(const Fairshare__V1__GetCallerResponse *caller, Fairshare__V1__Role role,
                     const char *cluster)
{
    for (size_t i = 0; i < caller->n_grants; i++) {
        if (caller->grants[i]->role == role && strcmp(caller->grants[i]->cluster, cluster) == 0) {
            return true;
        }
    }
    return false;
}

/* Slurm puts its cluster's name in lower case. These two find the name in any case, and prefer the
 * exact one. They give NULL if there is none. */
static const char *managed_spelling(const Fairshare__V1__GetCallerResponse *caller,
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

static const char *known_spelling(const Fairshare__V1__ListPartitionsResponse *list,
                                  const char *name)
{
    const char *found = NULL;
    for (size_t i = 0; i < list->n_partitions; i++) {
        found = name_choose_spelling(name, found, list->partitions[i]->cluster);
    }
    return found;
}

/* NULL if it is not clear. */
static const char *obvious_cluster(const Fairshare__V1__ListPartitionsResponse *list,
                                   const char *slurm_name)
{
    if (list->n_partitions == 0 || known_spelling(list, slurm_name) != NULL) {
        return slurm_name;
    }
    for (size_t i = 0; i < list->n_partitions; i++) {
        if (strcmp(list->partitions[i]->cluster, DEFAULT_NAME) != 0) {
            return NULL;
        }
    }
    return DEFAULT_NAME;
}

/* `wanted` may be NULL. */
static bool choose_among_known(Link *link, const char *wanted, const char *slurm_name, Error *error)
{
    Fairshare__V1__ListPartitionsResponse *list = link_list_partitions(link, error);
    if (list == NULL) {
        return false;
    }
    const char *name = wanted != NULL ? wanted : obvious_cluster(list, slurm_name);
    if (name != NULL) {
        const char *known = known_spelling(list, name);
        free(link->cluster);
        link->cluster = memory_copy_text(known != NULL ? known : name);
    }
    fairshare_free(&list->base);
    return name != NULL ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "fairshared has clusters, but none is named '%s'; give --cluster with the one "
                "that is this Slurm, or with a new name",
                slurm_name);
}

bool link_choose_cluster(Link *link, const char *wanted, const char *slurm_name, Error *error)
{
    Fairshare__V1__GetCallerResponse *caller = link_get_caller(link, error);
    if (caller == NULL) {
        return false;
    }
    const char *name = wanted != NULL ? wanted : managed_spelling(caller, slurm_name);
    bool is_chosen = choose_among_known(link, name, slurm_name, error);
    fairshare_free(&caller->base);
    return is_chosen;
}
