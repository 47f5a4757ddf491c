/* Takes old jobs out of the history. What stays of them is their usage by day and, for each
 * cluster, a time before which a job that is not found may be one of them. */
#pragma once

#include <fairshare/v1/database.pb-c.h>

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "proto/codec/arena.h"

/* Younger jobs stay for late events and refunds. So nothing younger need look for that time. */
#define ARCHIVE_AGE_MIN (30 * SECONDS_PER_DAY)

typedef struct {
    int64_t before;
    int64_t after_serial;
    bool counts_only;
} ArchiveFilter;

/* The next page's token is its `after_serial`. It needs no engine. */
Fairshare__V1__ListArchivableJobsResponse *
archivable_read(Database *database, const ArchiveFilter *filter, Arena *arena);

/* Deletes the job if it is archivable and as its record says, and counts it in the response. */
void archive_job(Database *database, const Engine *engine, int64_t before,
                 const Fairshare__V1__StoredRecord *stored,
                 Fairshare__V1__ArchiveJobsResponse *response);

/* Every archived job of the cluster, or of any for 0, was submitted and ended before this. It is 0
 * if there are none. */
int64_t archived_until(Database *database, int64_t cluster);

/* Whether a job of the cluster that was live at `time` may have been archived. */
bool archive_covers(Database *database, const Engine *engine, int64_t cluster, int64_t time);
