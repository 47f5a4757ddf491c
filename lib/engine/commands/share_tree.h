/* The commands on the share tree. A command that fails fills in `error` and changes nothing.
 *
 * A removed node keeps its usage and goes on recovering, in case it is added again. */
#pragma once

#include "lib/engine/commands/engine.h"

typedef struct {
    const char *domain; /* NULL or empty for the only or default domain */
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

/* Replaces the membership with one of `project`, which takes over its shares and pending jobs. The
 * value and the usage stay with the old project. */
bool tree_move_membership(Engine *engine, ShareNode *membership, ShareNode *project, Error *error);

/* Refuses a project with anything beneath it, unless `recursive`. */
bool tree_remove(Engine *engine, ShareNode *node, bool recursive, Error *error);

typedef struct {
    const char *name;
    ShareNode *parent; /* NULL for the top */
    AccountEdit edit;  /* its domain is also that of the award */
    int64_t amount;
    const char *author;
} AwardedProject;

/* Adds a project together with its award for the present year: both, or neither. */
bool awarded_project_add(Engine *engine, const AwardedProject *project, Error *error);

typedef ARRAY(ManualCharge) ManualCharges;

/* A merge makes two projects one. History is not rewritten: each job keeps its project and its
 * bill, and manual charges move the usage of the present allocation year. Call this check first. */
bool project_merge_check(const Engine *engine, const ShareNode *project, const ShareNode *target,
                         Error *error);

/* Gives the members and their pending jobs to `target`, and removes `project`. `usage` is what is
 * to be moved; this takes over its lineages. */
void project_merge(Engine *engine, ShareNode *project, ShareNode *target,
                   const ManualCharges *usage);

/* The project that a job or a run with this name belongs to, removed or not; or NULL. Usually it is
 * the one that name_find gives. A merged project gives way to the project that it was merged into.
 * A project without an award gives way to a duplicate that has one. */
ShareNode *project_to_charge(const Engine *engine, const char *name);

typedef ARRAY(Error) NameWarnings;

/* A database may hold projects or classes whose names differ only in letter case; none can be
 * added. This gives a warning for each that should be merged or removed. The caller frees the
 * array. */
NameWarnings duplicate_name_warnings(const Engine *engine);
