/* The name of a database that is not in use, locked so that another file can take it.
 *
 * A database and its log are two files, which no one step can replace. So the old ones are first
 * linked into the directory FILE.replacing, and store_open refuses FILE while that exists. The last
 * step renames it to FILE.replaced-N. Replacing again finishes whatever an interruption left. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "lib/common/error.h"

#define PLACE_ASIDE_SUFFIX ".replaced-"

typedef struct {
    char text[PATH_MAX + 64];
} Path;

typedef struct {
    Path path;
    int file;         /* locked, or -1 */
    bool is_stand_in; /* there was no file, so an empty one bears the lock */
    Path aside;       /* where place_replace has kept the old database; or empty */
} Place;

Path path_of(const char *text, const char *suffix);
Path path_with(const Path *path, const char *suffix);

/* Where the database at `place` went when it was replaced for that time. */
Path path_aside(const Path *place, int64_t number);

/* The highest N of the files that are named `text`, then `suffix`, then N. 0 if there is none. */
int64_t path_last_number(const char *text, const char *suffix);

/* Removes a database with its log. What is missing is no failure; otherwise errno says why. */
bool path_remove_database(const Path *path);

/* Sets the error from errno, and returns false. */
bool path_fail(const Path *path, Error *error);

/* Refuses a database that any program has open. Call place_release even if this fails. */
bool place_lock(Place *place, const char *path, Error *error);

/* Moves in a database from the same directory, which is open as `file` and has no log. It gets the
 * old one's owner and mode, and stays locked until `file` is closed. */
bool place_replace(Place *place, const Path *path, int file, Error *error);

void place_release(Place *place);
