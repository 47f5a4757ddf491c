/* Lists jobs for the API, both live and ended, with their runs. This needs no engine, so any
 * thread may do it on a connection of its own. */
#pragma once

#include <fairshare/v1/history.pb-c.h>

#include "daemon/identity/visibility.h"
#include "daemon/store/database.h"
#include "proto/codec/arena.h"

/* A field that is 0 or empty matches every job. Entities are given by id. */
typedef struct {
    int64_t cluster;
    char id[NAME_LENGTH_MAX + 1];
    int64_t project;
    char user[NAME_LENGTH_MAX + 1];
    int64_t partition;
    int64_t job_class;
    const char *state; /* from job_state_name, or NULL */
    int64_t since;
    int64_t until;
    int64_t serial;
    int64_t before_serial;
    Visibility visibility;

    size_t page_size;
    int64_t now; /* the usage of running jobs is counted up to this time */
} HistoryFilter;

/* Fills `page` from the arena, the latest job first. Its token is the next `before_serial`. */
void history_read(Database *database, const HistoryFilter *filter, Arena *arena,
                  Fairshare__V1__ListHistoryResponse *page);
