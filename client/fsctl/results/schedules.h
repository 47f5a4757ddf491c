/* What the outputs of replay and compare share. A schedule is the start times of all jobs. A replay
 * has one schedule, and a comparison has one for each variant of the settings.
 *
 * An HTML report starts with schedules_begin_report, and then adds the parts in any order. */
#pragma once

#include "client/fsctl/output/chart.h"
#include "client/fsctl/output/html.h"
#include "client/simulator/comparison.h"
#include "client/simulator/replay_files.h"

enum {
    CHARTED_PROJECTS_MAX = 10
};

#define RESULTS_JSON_FLAGS (JSON_INDENT(2) | JSON_REAL_PRECISION(12))

#define WAIT_MEANING                                                                               \
    "A job waits from its submission to its start. Slowdown is the time from submission to end "   \
    "over the run time, which counts as at least 10 s, averaged over the jobs: 1 means no "        \
    "waiting."

/* Schedules of one workload, which have the same projects and sizes. Everything is borrowed. */
typedef struct {
    const Result *items;
    size_t count;
    const Trace *trace;
    bool is_history; /* if so, the first item is the real schedule */
} Schedules;

/* The caller owns what these two return. */
json_t *figures_to_json(const Figures *figures);
json_t *overall_to_json(const Summary *summary, const MachineUse *use); /* `use` may be NULL */

#define STRANDED_MEANING                                                                           \
    "An idle GPU is stranded while waiting jobs could use it, but all lack cores or memory on "    \
    "its node."

/* How much of a resource the machine has, such as "1,024" or "4T". */
ShortText resource_capacity_text(const ResourceUse *resource);

ShortText display_gpu_hours(double gpu_seconds);

/* The number of nodes, or empty for a pool. */
ShortText display_node_count(const Trace *trace);

/* The band's cores, such as "1" or "5-16". */
ShortText size_band_name(const SizeBand *band);

/* The title is `kind` and the name of the trace, such as "Replay of trace.swf". */
Html *schedules_begin_report(const char *kind, const ReplayInput *input);

/* Adds fields that name the files, and count the jobs and the cores. */
void schedules_add_workload(Html *html, Schedules schedules, const ReplayInput *input);

/* Adds a table of the policies, and of the settings that are not at their defaults. */
void schedules_add_settings(Html *html, Schedules schedules);

/* Adds a section with the cores in use and the jobs waiting, over time. */
void schedules_add_load(Html *html, Schedules schedules);

/* Begins a section with a chart of the use of each resource. The schedules must have measured
 * that. */
void schedules_add_resources(Html *html, Schedules schedules);

/* Begins a section with charts of delivered against entitled share. */
void schedules_add_shares(Html *html, Schedules schedules);

/* Each schedule has the same colour in every chart. A history's real schedule is grey. */
int schedules_color(Schedules schedules, size_t position);

/* How many projects the charts show. Those with the most usage come first. */
size_t schedules_charted_projects(Schedules schedules);
