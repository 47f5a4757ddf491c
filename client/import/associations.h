/* Turns Slurm's associations into projects and memberships that `relative` ranks as Fair Tree
 * ranks them, and notes where it cannot. */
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

/* `cluster` picks one of several, or is NULL. Fails only if that choice is missing or wrong. */
bool associations_to_rows(TreeFile *file, const Associations *associations, const char *cluster,
                          Error *error);

/* Whether the text, whose lines end in line feeds, is such a file. */
bool sacctmgr_dump_is_in(const char *text);

/* Appends to `associations`, and gives `file` the problems and notes. Cuts up `text`. */
void sacctmgr_dump_read(TreeFile *file, char *text, Associations *associations);
