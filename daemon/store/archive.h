/* Archiving: taking old jobs out of the database.
 *
 * The client first lists the jobs with archivable_read, as lines of JSON, and writes them to a
 * file. It then sends each line's digest. A job that passes archive_check_job, and so has not
 * changed, is deleted by archive_delete_job.
 *
 * Two things remain of archived jobs: their usage by day, and for each cluster the time up to which
 * jobs may have been archived. */
#pragma once

#include <fairshare/v1/database.pb-c.h>

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "proto/codec/arena.h"

/* Younger jobs are never archived, because late events and refunds may need them. */
#define ARCHIVE_AGE_MIN (30 * SECONDS_PER_DAY)

typedef struct {
    int64_t before;
    int64_t after_serial;
    bool counts_only;
} ArchiveFilter;

/* Makes a ListArchivableJobsResponse from an ArchiveFilter. Its token is the next page's
 * `after_serial`. Any thread may call this. */
const ProtobufCMessage *archivable_read(Database *database, const void *input, Arena *arena);

/* Whether the job is archivable and its line still has the digest in `stored`. In the response it
 * counts the job as archived, changed or absent. */
bool archive_check_job(Database *database, int64_t before,
                       const Fairshare__V1__StoredRecord *stored,
                       Fairshare__V1__ArchiveJobsResponse *response);

void archive_delete_job(Database *database, const Engine *engine, int64_t serial);

/* The time before which all archived jobs of the cluster were submitted and ended, or 0 if there
 * are none. A `cluster` of 0 means all clusters. */
int64_t archived_until(Database *database, int64_t cluster);
