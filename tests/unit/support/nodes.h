/* Nodes and named resources for a test site. Resources are written as users type them, such as
 * "cores=8,memory=64,gpu:a100=4". */
#pragma once

#include "lib/engine/commands/nodes.h"
#include "tests/unit/support/jobs.h"

/* As site_create, but "main" is a partition of nodes, and has none yet. */
TestSite *site_create_on_nodes(void);

/* Sets the common resources that the text names in `size`, and returns the others for the caller to
 * free. */
ResourceList resources_from(const char *text, OptionalAmount size[RESOURCE_COUNT]);

bool try_nodes(TestSite *site, NodeAction action, NodeEdit edit);

/* Adds them to the site's partition. `features` may be NULL. */
void add_nodes(TestSite *site, const char *names, const char *resources, const char *features);
void set_node_state(TestSite *site, const char *names, NodeState state);
void set_cluster_resources(TestSite *site, const char *resources);

/* Applies a submission or a change, with those resources added to its edit. */
bool try_asking(TestSite *site, JobEvent event, const char *resources);
void submit_asking(TestSite *site, const char *id, const char *owner, const char *resources,
                   int64_t time_limit);

/* `nodes` is a host list. */
void start_on(TestSite *site, const char *id, const char *nodes);

/* As placement_format, and empty for NULL. The text lasts until the next plan or call. */
const char *placement_text(TestSite *site, const Placement *placement);
