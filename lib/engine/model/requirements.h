/* A job's requirements: all that it asks of the machine besides its size and its time limit.
 *
 * Many jobs have the same requirements, so the site keeps one copy of each, and jobs point to that.
 * Two jobs have equal requirements if the pointers are equal. A job without any has NULL.
 *
 * A copy lasts while a live job has it, and else until the change set is next cleared. */
#pragma once

#include <uthash.h>

#include "lib/engine/model/resource_list.h"

enum {
    FEATURES_LENGTH_MAX = 4096,
    NODE_LIST_LENGTH_MAX = 65536, /* the text of a host list in a job's requirements */
};

/* In the site's copy no text is NULL. Elsewhere NULL means empty. */
typedef struct Requirements {
    ResourceList resources;     /* totals over the whole job, after resource_list_fold */
    const char *features;       /* a node needs each: "avx512,amd|intel" */
    const char *nodes;          /* a host list: the job uses no others. Empty allows all. */
    const char *excluded_nodes; /* a host list */
    bool exclusive;             /* the job holds its nodes whole */
} Requirements;

/* Empty when zeroed. */
typedef struct RequirementsTable {
    struct SharedRequirements *head;
} RequirementsTable;

/* Returns the table's copy of `wanted`, or NULL if that asks for nothing. */
const Requirements *requirements_share(RequirementsTable *table, const Requirements *wanted);

/* The table's copy of a list of resources alone. It is never NULL. */
const ResourceList *requirements_share_resources(RequirementsTable *table,
                                                 const ResourceList *resources);

/* For reading: the same requirements, or empty ones in place of NULL. */
const Requirements *requirements_or_none(const Requirements *requirements);

size_t requirements_count(const RequirementsTable *table);

/* To free the copies that are no longer used, mark all that are, and then sweep. Sweeping with none
 * marked empties the table. */
void requirements_mark(const Requirements *requirements);
void requirements_sweep(RequirementsTable *table);

/* Checks a list of features with commas between them. Only a job may give alternatives. */
bool features_check(const char *features, bool allows_alternatives, Error *error);

/* Sorts a checked list and drops its repeats. The caller frees the result. */
char *features_normalize(const char *features);

/* Whether a node with the features `present` has all that are `wanted`. */
bool features_match(const char *wanted, const char *present);
