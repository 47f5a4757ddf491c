/* A random site, and random things that happen to it. */
#pragma once

#include "tests/unit/properties/naive_plan.h"
#include "tests/unit/support/jobs.h"
#include "tests/unit/support/random.h"

typedef struct {
    TestSite *site;
    Random random;
    bool is_deep;       /* nearly all jobs share a subqueue, and few are reserved */
    int resource_count; /* how many kinds jobs ask for */
    int64_t time_step;  /* times are multiples of this, so that a large one makes many ties */
    ShareNodeList projects;
    ShareNodeList memberships;
    ARRAY(Stopwatch) stopwatches; /* by the jobs' serial numbers */
} Scenario;

Scenario scenario_create(int seed, bool is_deep);
void scenario_free(Scenario *scenario);

/* From 1 to `most` steps. */
int64_t scenario_duration(Scenario *scenario, int64_t most);
const char *scenario_class_name(Scenario *scenario);
const char *scenario_partition_name(Scenario *scenario);

/* An operator changes a setting, a partition, a class or the tree. */
void scenario_change_site(Scenario *scenario);

/* An operator sets limits, changes bookings or expedites jobs. */
void scenario_enforce(Scenario *scenario);

void scenario_submit(Scenario *scenario);

/* Reports an event for a live job, whatever its state. */
void scenario_report(Scenario *scenario);

/* Starts some of the jobs that a plan offers. */
void scenario_start_offers(Scenario *scenario);

void scenario_advance(Scenario *scenario);

/* From none to `most` times. */
void scenario_repeat(Scenario *scenario, int64_t most, void (*happening)(Scenario *));
