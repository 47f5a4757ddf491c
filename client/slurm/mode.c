#include "client/slurm/mode.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/common/memory.h"
#include "lib/common/units.h"

static const char *const names[] = {
    [MODE_SHADOW] = "shadow",
    [MODE_STEER] = "steer",
    [MODE_STEER_AND_HOLD] = "steer-and-hold",
    [MODE_LETTING_GO] = "letting-go",
};

const char *mode_name(Mode mode)
{
    return names[mode];
}

static bool fail_to(const ModeStore *store, const char *what, Error *error)
{
    return FAIL(error, ERROR_FAILED_PRECONDITION, "cannot %s the state directory %s: %s", what,
                store->path, strerror(errno));
}

bool mode_open(ModeStore *store, const char *path, Error *error)
{
    *store = (ModeStore){path, -1, -1};
    /* Whoever can open the directory can hold its lock. */
    if (mkdir(path, 0700) != 0 && errno != EEXIST) {
        return fail_to(store, "create", error);
    }
    store->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return store->directory >= 0 || fail_to(store, "open", error);
}

void mode_close(ModeStore *store)
{
    if (store->claim >= 0) {
        close(store->claim);
    }
    if (store->directory >= 0) {
        close(store->directory);
    }
}

bool mode_claim(ModeStore *store, Error *error)
{
    store->claim = openat(store->directory, "running", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (store->claim < 0) {
        return fail_to(store, "write in", error);
    }
    return flock(store->claim, LOCK_EX | LOCK_NB) == 0 ||
           FAIL(error, ERROR_ALREADY_EXISTS, "another bridge runs with the state directory %s",
                store->path);
}

bool mode_lock(const ModeStore *store, Mode *mode, Error *error)
{
    if (flock(store->directory, LOCK_EX) != 0) {
        return fail_to(store, "lock", error);
    }
    *mode = MODE_SHADOW;
    int file = openat(store->directory, "mode", O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return errno == ENOENT || fail_to(store, "read the mode in", error);
    }
    char text[32] = "";
    bool is_read = read(file, text, sizeof(text) - 1) >= 0;
    close(file);
    text[strcspn(text, "\n")] = '\0';
    for (size_t i = 0; is_read && i < COUNT_OF(names); i++) {
        if (strcmp(text, names[i]) == 0) {
            *mode = (Mode)i;
            return true;
        }
    }
    /* Whatever it said, letting go is safe. */
    *mode = MODE_LETTING_GO;
    return true;
}

void mode_unlock(const ModeStore *store)
{
    flock(store->directory, LOCK_UN);
}

bool mode_write_file(const ModeStore *store, const char *name, const char *line, Error *error)
{
    int directory = store->directory;
    ShortText draft = units_format("%s.new", name);
    int file = openat(directory, draft.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0) {
        return fail_to(store, "write in", error);
    }
    bool is_written = dprintf(file, "%s\n", line) > 0 && fsync(file) == 0 &&
                      renameat(directory, draft.text, directory, name) == 0 &&
                      fsync(directory) == 0;
    if (!is_written) {
        fail_to(store, "write in", error);
    }
    close(file);
    return is_written;
}

bool mode_write(const ModeStore *store, Mode mode, Error *error)
{
    return mode_write_file(store, "mode", names[mode], error);
}
