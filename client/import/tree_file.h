/* Reads a share tree from `sacctmgr dump`, `sacctmgr -P show assoc` or CSV. */
#pragma once

#include <fairshare/v1/import.pb-c.h>

#include "client/import/remarks.h"
#include "lib/common/amount.h"
#include "lib/common/error.h"

/* Everything but the lists themselves lives in the arena. */
typedef struct {
    Arena *arena;
    ARRAY(Fairshare__V1__TreeRow *) rows;
    Remarks problems;        /* a file that has any must not be applied */
    Notes notes;             /* what was skipped, or could not be taken as it is */
    char left_settings[256]; /* as " MaxJobs, QOS,", with as many as fit */
} TreeFile;

/* The path "-" is standard input. `cluster` picks one of Slurm's clusters, or is NULL. Fails, with
 * a message that begins with the path, if the file as a whole is of no use; bad rows are no
 * failure. Call tree_file_free either way. */
bool tree_file_read(TreeFile *file, Arena *arena, const char *path, const char *cluster,
                    Error *error);

void tree_file_free(TreeFile *file);

/* For the readers of each format. `parent` is as in the message, or NULL for not given. */
Fairshare__V1__TreeRow *tree_file_add_row(TreeFile *file, int line, const char *project,
                                          const char *user, const char *parent,
                                          OptionalAmount shares);
void tree_file_add_problem(TreeFile *file, int line, const Error *error);

/* Beyond the first few of one format, notes are only counted. */
void tree_file_add_note(TreeFile *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Names one of Slurm's settings that is not imported, for the one note on them all. */
void tree_file_leave_setting(TreeFile *file, const char *name);
