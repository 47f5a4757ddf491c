/* Slurm's associations: reads them from the output of `sacctmgr dump`, and converts them into
 * projects and memberships.
 *
 * tree_file.c collects the associations, with sacctmgr_dump_read or from a table, and then calls
 * associations_to_rows. The conversion chooses shares so that the policy `relative` ranks users
 * as Slurm's Fair Tree does. Where it cannot, it adds a note. */
#pragma once

#include "client/import/tree_file.h"

#define SLURM_ROOT_ACCOUNT "root"

/* The text is never NULL, and lasts as long as the file's arena. */
typedef struct {
    int line;
    const char *cluster;
    const char *account;
    const char *user;   /* empty for an account */
    const char *parent; /* of an account */
    const char *partition;
    const char *shares; /* as Slurm writes them; empty for its default of 1 */
} Association;

typedef ARRAY(Association) Associations;

/* Adds the rows, notes and problems to `file`. `cluster` picks one of several clusters, or is
 * NULL. Fails only if that choice is missing or wrong. */
bool associations_to_rows(TreeFile *file, const Associations *associations, const char *cluster,
                          Error *error);

/* Returns false, and does nothing, unless the text is a dump, with lines such as
 * Account - 'name':Key=value:Key='text'. Otherwise appends to `associations`, adds the problems and
 * notes to `file`, and modifies `text`. The lines must end in line feeds. */
bool sacctmgr_dump_read(TreeFile *file, char *text, Associations *associations);
