/* The commands on the share tree. Each changes nothing when it fails.
 *
 * A removed node keeps its usage and goes on recovering, for when it is added again. */
#pragma once

#include "lib/engine/commands/engine.h"

typedef struct {
    const char *domain; /* NULL or empty for the only or default one */
    OptionalAmount shares;
    bool clears_shares;
    const char *rate; /* NULL or empty for no change */
    bool clears_rate;
} AccountEdit;

bool account_spec_edit(AccountSpec *spec, const AccountEdit *edit, Error *error);

/* Adds a project beneath `parent` (NULL for the top), or a user's membership of `parent`. */
ShareNode *tree_add(Engine *engine, EntityKind kind, const char *name, ShareNode *parent,
                    const AccountEdit *edit, Error *error);

bool tree_change(Engine *engine, ShareNode *node, const AccountEdit *edit, Error *error);

/* Moves a project with all that is beneath it. `parent` is NULL for the top. */
bool tree_move_project(Engine *engine, ShareNode *project, ShareNode *parent, Error *error);

/* Replaces the membership with one of `project`, which takes over its shares and pending jobs.
 * Its value and usage stay behind, with the project that they were earned in. */
bool tree_move_membership(Engine *engine, ShareNode *membership, ShareNode *project, Error *error);

/* Refuses a project with anything beneath it, unless `recursive`. */
bool tree_remove(Engine *engine, ShareNode *node, bool recursive, Error *error);

typedef struct {
    const char *name;
    ShareNode *parent; /* NULL for the top */
    AccountEdit edit;  /* whose domain is the award's too */
    int64_t amount;
    const char *author;
} AwardedProject;

bool awarded_project_add(Engine *engine, const AwardedProject *project, Error *error);

typedef ARRAY(ManualCharge) ManualCharges;

/* Whether `project` can be merged into `target`. */
bool project_merge_check(const Engine *engine, const ShareNode *project, const ShareNode *target,
                         Error *error);

/* For a merge that has been checked. Gives the members and their pending jobs to `target`, and
 * removes `project`. `usage` is what is to be moved, and its lineages are taken over. */
void project_merge(Engine *engine, ShareNode *project, ShareNode *target,
                   const ManualCharges *usage);

/* The project that a job or a run with this name belongs to, removed or not; or NULL. It is the one
 * that name_find gives, unless that was merged into another, or has no award to draw on and a twin
 * has. */
ShareNode *project_to_charge(const Engine *engine, const char *name);

typedef ARRAY(Error) NameWarnings;

/* One for each project or class that should give way to its twin. The caller frees the array. */
NameWarnings duplicate_name_warnings(const Engine *engine);
