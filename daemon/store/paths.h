/* The files that lie beside a database FILE: their names, and how they are created and removed. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "lib/common/error.h"

#define PARTIAL_SUFFIX ".partial-copy" /* a copy, until it is whole and on disk */
#define REPLACING_SUFFIX ".replacing"  /* exists while a restore replaces FILE and its log */
#define REPLACED_SUFFIX ".replaced-"   /* and a number: what a restore has replaced */
#define RESCUED_SUFFIX ".rescued"      /* saved by a daemon whose files were moved or deleted */

enum {
    STORE_FILE_MODE = 0600,
};

typedef struct {
    char text[PATH_MAX + 64];
} Path;

Path path_of(const char *text, const char *suffix);

/* The part after the last slash. `path` must have one. */
const char *path_name(const Path *path);

/* The highest N of the files that are named `text`, then `suffix`, then N. 0 if there is none. */
int64_t path_last_number(const char *text, const char *suffix);

/* These remove a database's log, or both. A missing file is no failure; any failure sets errno. */
bool path_remove_logs(const Path *database);
bool path_remove_database(const Path *path);

/* Creates an empty file for a copy, in place of any that an interrupted program has left there. So
 * the caller must hold the lock of FILE. Returns the descriptor, or -1 with errno set. */
int path_create_database(const Path *path);

/* Sets the error from errno, and returns false. */
bool path_fail(const Path *path, Error *error);
