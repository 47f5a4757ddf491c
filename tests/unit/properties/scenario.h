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

    /* The rest is for a site with nodes. */
    int64_t node_count; /* about how many; 0 for a site of plain pools */
    int64_t last_node_number;
    int64_t job_width; /* about how many nodes the widest jobs take */
    int kind_count;
    bool has_named; /* GPU types and the like */
    bool has_licenses;
    uint64_t repeat_seed;
    ShortText listed_nodes; /* this field and the next hold the texts of the latest request */
    ShortText excluded_nodes;
} Scenario;

/* A site of plain pools. */
Scenario scenario_create(int seed, bool is_deep);

/* The site's own partition has nodes, named n1, n2 and so on. Up to two more partitions share some
 * of them, or are pools with named resources. */
Scenario scenario_create_on_nodes(int seed, int64_t node_count);
void scenario_free(Scenario *scenario);

/* From 1 to `most` steps. */
int64_t scenario_duration(Scenario *scenario, int64_t most);
const char *scenario_class_name(Scenario *scenario);
Partition *scenario_partition(Scenario *scenario);
const char *scenario_partition_name(Scenario *scenario);

/* A host list of up to `most` nodes, which may have been removed. */
ShortText scenario_node_names(Scenario *scenario, int64_t most);

/* Sets the size and the requirements of a job for the edit's partition. The caller frees
 * `edit->resources`. The texts last until the next call. */
void scenario_pick_request(Scenario *scenario, JobEdit *edit);

/* The part of scenario_create_on_nodes that adds the partitions and the nodes. */
void scenario_add_machine(Scenario *scenario);

/* An operator adds, changes, drains or removes nodes, or changes a partition or the licences. */
void scenario_change_machine(Scenario *scenario);

/* An operator changes a setting, a partition, nodes, a class or the tree. */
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
