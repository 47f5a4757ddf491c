/* Measures how fair a schedule was. It compares what each project got while jobs were waiting with
 * what the project's shares entitled it to.
 *
 * At each instant when a job waits, the width in use (the billed cores) is divided down the share
 * tree by weighted max-min fairness. That is in proportion to shares, except that no project is
 * entitled to more than it has running and waiting. */
#pragma once

#include "client/simulator/trace.h"

/* The figures of a project's own jobs, without those of its sub-projects. Each is a fraction. */
typedef struct {
    double target;    /* of the site's shares, multiplied down the tree */
    double delivered; /* of the usage while jobs were waiting; 0 if no job waited */
    double entitled;  /* of that same usage */
} Entitlement;

typedef struct {
    Entitlement *projects; /* in the order of the trace's projects; the caller frees it */
    int64_t contended_time;
    double misplaced; /* the fraction that projects were delivered beyond their entitlements */
} Entitlements;

/* Measures the trace's schedule within `span`. `site` gives the share tree, and is made by
 * site_engine_create. */
Entitlements entitlements_of(const Trace *trace, const struct Site *site, Span span);
