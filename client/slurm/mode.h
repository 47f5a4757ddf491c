/* Whether the bridge steers. The mode is a file in the state directory, so it lasts across restarts
 * and can be set whether or not a bridge runs. Whoever changes the mode or Slurm holds the lock. */
#pragma once

#include "lib/common/error.h"

typedef enum {
    MODE_SHADOW,
    MODE_STEER,
    MODE_STEER_AND_HOLD,
    MODE_LETTING_GO, /* shadow, once Slurm has been cleared */
} Mode;

typedef struct {
    const char *path;
    int directory;
    int claim;
} ModeStore;

/* Creates the directory if need be. Close it even if this fails. */
bool mode_open(ModeStore *store, const char *path, Error *error);
void mode_close(ModeStore *store);

/* Fails if another bridge runs with this directory. The claim lasts until mode_close. */
bool mode_claim(ModeStore *store, Error *error);

/* Waits for the lock and reads the mode. Unlock even if this fails. */
bool mode_lock(const ModeStore *store, Mode *mode, Error *error);
void mode_unlock(const ModeStore *store);

bool mode_write(const ModeStore *store, Mode mode, Error *error);

/* Replaces a file of the state directory, wholly or not at all, and syncs it. */
bool mode_write_file(const ModeStore *store, const char *name, const char *line, Error *error);

const char *mode_name(Mode mode);
