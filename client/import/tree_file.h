/* Reads a share tree for `fsctl import tree`, as the rows of an ImportTreeRequest.
 *
 * tree_file_read recognises the format. The rows of CSV become rows of the request directly. The
 * output of `sacctmgr dump` and of `sacctmgr -P show assoc` is read as Slurm's associations first.
 * associations.c converts those, with tree_file_add_row and tree_file_ignore_setting. */
#pragma once

#include <fairshare/v1/import.pb-c.h>

#include "client/import/remarks.h"
#include "lib/common/amount.h"
#include "lib/common/error.h"

/* The rows live in the arena. */
typedef struct {
    Arena *arena;
    ARRAY(Fairshare__V1__TreeRow *) rows;
    Remarks remarks;
    char ignored_settings[256]; /* such as " MaxJobs, QOS,"; as many as fit */
} TreeFile;

/* The path "-" is standard input. `cluster` picks one of Slurm's clusters, or is NULL. Fails
 * only if the whole file is unusable, with a message that begins with the path. Bad rows become
 * problems. Call tree_file_free even if this fails. */
bool tree_file_read(TreeFile *file, Arena *arena, const char *path, const char *cluster,
                    Error *error);

void tree_file_free(TreeFile *file);

/* `user` is empty for a project. `parent` is empty for a top project, and NULL if it is not
 * given. */
Fairshare__V1__TreeRow *tree_file_add_row(TreeFile *file, int line, const char *project,
                                          const char *user, const char *parent,
                                          OptionalAmount shares);

/* Records that one of Slurm's settings is not imported. A single note lists all such settings. */
void tree_file_ignore_setting(TreeFile *file, const char *name);
