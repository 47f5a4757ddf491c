/* What the reports of a replay and of a comparison have in common. */
#pragma once

#include "client/html/chart.h"
#include "client/html/html.h"
#include "client/simulator/comparison.h"
#include "client/simulator/replay_files.h"

enum {
    CHARTED_PROJECTS_MAX = 10
};

#define WAIT_MEANING                                                                               \
    "A job waits from its submission to its start. Slowdown is the time from submission to end "   \
    "over the run time, which counts as at least 10 s, averaged over the jobs: 1 means no "        \
    "waiting."

/* Schedules of one workload, which have the same projects and sizes. All of it is borrowed. */
typedef struct {
    const Result *items;
    size_t count;
    const Trace *trace;
    bool is_history;
} Schedules;

/* The title is such as "Replay of trace.swf". */
Html schedules_begin_report(const char *kind, const ReplayInput *input);

/* Facts: the files, the jobs and the cores. */
void schedules_add_workload(Html *html, Schedules schedules, const ReplayInput *input);

/* A table of the policies, and of the settings that are not at their defaults. */
void schedules_add_settings(Html *html, Schedules schedules);

/* A section with the cores in use and the jobs waiting, over time. */
void schedules_add_load(Html *html, Schedules schedules);

/* Begins a section with charts of delivered against entitled share. */
void schedules_add_shares(Html *html, Schedules schedules);

/* Each schedule has one colour throughout. What really happened is grey. */
int schedules_color(Schedules schedules, size_t position);

/* How many of the projects the charts have. */
size_t schedules_charted_projects(Schedules schedules);
