/* The bridge's state directory, and the mode that is stored there.
 *
 * The mode says whether the bridge steers the resource manager. It is a file, so it lasts across
 * restarts and can be set whether or not a bridge is running.
 *
 * Open the directory first. A running bridge also claims it, to keep a second bridge out. Whoever
 * changes the mode, or changes anything in the manager, holds the lock meanwhile. */
#pragma once

#include "lib/common/error.h"

typedef enum {
    MODE_SHADOW, /* report jobs, and change nothing in the manager */
    MODE_STEER,
    MODE_STEER_AND_HOLD, /* also hold the jobs whose project has no balance left */
    MODE_LETTING_GO,     /* becomes MODE_SHADOW once the bridge's changes have been undone */
} Mode;

const char *mode_name(Mode mode);

typedef struct {
    const char *path;
    int directory; /* state_directory_lock takes a flock on this */
    int claim;     /* the file that state_directory_claim has locked, or -1 */
} StateDirectory;

/* Creates the directory if it is missing. Borrows the path. Close it even if this fails. */
bool state_directory_open(StateDirectory *state, const char *path, Error *error);

/* Releases the claim and the lock. */
void state_directory_close(StateDirectory *state);

/* Fails if another bridge is running with this directory. */
bool state_directory_claim(StateDirectory *state, Error *error);

/* Waits for the lock, and reads the mode. Unlock or close the directory even if this fails. */
bool state_directory_lock(const StateDirectory *state, Mode *mode, Error *error);
void state_directory_unlock(const StateDirectory *state);

bool state_directory_write_mode(const StateDirectory *state, Mode mode, Error *error);

/* Replaces a file of the directory atomically with one line, and syncs it to disk. */
bool state_directory_write_file(const StateDirectory *state, const char *name, const char *line,
                                Error *error);
