/* What each project got while jobs were waiting, against what its shares entitled it to.
 *
 * At each such instant the width in use is divided down the share tree by weighted max-min
 * fairness: in proportion to shares, but to nobody more than they have running and waiting. */
#pragma once

#include "client/simulator/trace.h"

/* Of a project's own jobs, without those of its sub-projects. Each is a fraction of the whole. */
typedef struct {
    double target;    /* of the shares, multiplied down the tree */
    double delivered; /* of the usage while jobs were waiting; 0 if none ever was */
    double entitled;  /* likewise */
} Entitlement;

typedef struct {
    Entitlement *projects; /* by position in the trace; the caller frees it */
    int64_t contended_time;
    double misplaced; /* the fraction that projects were delivered beyond their entitlements */
} Entitlements;

/* Measures the trace's schedule within `span`. `site` is from site_engine_create. */
Entitlements entitlements_of(const Trace *trace, const struct Engine *site, Span span);
