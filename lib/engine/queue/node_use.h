/* What running and suspended jobs hold on nodes, and when they give it back.
 *
 * live_jobs.h enters each started job here by its placement. The planner keeps an index of the
 * nodes, which it brings up to date from the list of those that have changed. */
#pragma once

#include "lib/engine/model/job.h"
#include "lib/engine/queue/node_entries.h"

/* Empty when zeroed. */
typedef struct {
    /* By cluster id: what each running job holds on each of its nodes. The keys are the job's end
     * at its limit, and its serial. Suspended jobs are left out, as their ends move with the
     * clock. */
    ARRAY(NodeEntries) releases;
    NodeList changed;
} NodeUse;

/* Enters a started job that has a placement. With `times` -1, it takes the job out. */
void node_use_count(NodeUse *use, const Job *job, int64_t times);

/* Call it when a node's kind or state has changed. */
void node_use_note_change(NodeUse *use, Node *node);

const NodeEntries *node_use_releases(const NodeUse *use, const Cluster *cluster);

void node_use_free(NodeUse *use);
