/* A workload, read from a file in the Standard Workload Format, plain or gzipped. */
#pragma once

#include "lib/config/units.h"
#include "lib/site/entity.h"

/* Times are the trace's own seconds. */
typedef struct {
    int64_t id;
    int64_t submit_time;
    int64_t run_time; /* cut to the limit */
    int64_t time_limit;
    int64_t cores;
    struct TraceUser *user;
    int64_t start_time; /* set by the replay */
} TraceJob;

/* A group, or a user who has none. */
typedef struct TraceProject {
    Entity entity;
    NameTable users;
    int64_t usage;
} TraceProject;

typedef struct TraceUser {
    Entity entity;
    TraceProject *project;
} TraceUser;

/* Empty when zeroed. */
typedef struct {
    int64_t cores;
    ARRAY(TraceJob) jobs; /* in file order */
    size_t skipped_count; /* for having no run time or no cores, or too many */
    Registry projects;
    Registry users;
    int64_t usage;
    int64_t first_submit_time;
    int64_t last_submit_time;
} Trace;

/* `cores` replaces the file's MaxProcs, unless it is 0. Call trace_free even if this fails. */
bool trace_read(Trace *trace, const char *path, int64_t cores, Error *error);

/* The project's usage over the seconds from the first submission to the last. */
ShortText trace_recovery_rate(const Trace *trace, const TraceProject *project);

/* The project's usage, scaled down if the trace's would be past the limit on shares. */
int64_t trace_shares(const Trace *trace, const TraceProject *project);

void trace_free(Trace *trace);
