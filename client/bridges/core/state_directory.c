#include "client/bridges/core/state_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/common/memory.h"
#include "lib/common/units.h"

static const char *const mode_names[] = {
    [MODE_SHADOW] = "shadow",
    [MODE_STEER] = "steer",
    [MODE_STEER_AND_HOLD] = "steer-and-hold",
    [MODE_LETTING_GO] = "letting-go",
};

const char *mode_name(Mode mode)
{
    return mode_names[mode];
}

static bool fail_with_errno(const StateDirectory *state, const char *what, Error *error)
{
    return FAIL(error, ERROR_FAILED_PRECONDITION, "cannot %s the state directory %s: %s", what,
                state->path, strerror(errno));
}

bool state_directory_open(StateDirectory *state, const char *path, Error *error)
{
    *state = (StateDirectory){path, -1, -1};
    /* The directory is private, because anyone who can open it can hold its lock. */
    if (mkdir(path, 0700) != 0 && errno != EEXIST) {
        return fail_with_errno(state, "create", error);
    }
    state->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return state->directory >= 0 || fail_with_errno(state, "open", error);
}

void state_directory_close(StateDirectory *state)
{
    if (state->claim >= 0) {
        close(state->claim);
    }
    if (state->directory >= 0) {
        close(state->directory);
    }
}

bool state_directory_claim(StateDirectory *state, Error *error)
{
    state->claim = openat(state->directory, "running", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (state->claim < 0) {
        return fail_with_errno(state, "write in", error);
    }
    return flock(state->claim, LOCK_EX | LOCK_NB) == 0 ||
           FAIL(error, ERROR_ALREADY_EXISTS, "another bridge runs with the state directory %s",
                state->path);
}

bool state_directory_lock(const StateDirectory *state, Mode *mode, Error *error)
{
    if (flock(state->directory, LOCK_EX) != 0) {
        return fail_with_errno(state, "lock", error);
    }
    *mode = MODE_SHADOW;
    int file = openat(state->directory, "mode", O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return errno == ENOENT || fail_with_errno(state, "read the mode in", error);
    }
    char text[32] = "";
    bool is_read = read(file, text, sizeof(text) - 1) >= 0;
    close(file);
    text[strcspn(text, "\n")] = '\0';
    for (size_t i = 0; is_read && i < COUNT_OF(mode_names); i++) {
        if (strcmp(text, mode_names[i]) == 0) {
            *mode = (Mode)i;
            return true;
        }
    }
    /* The file is damaged. Letting go is safe whatever the mode was. */
    *mode = MODE_LETTING_GO;
    return true;
}

void state_directory_unlock(const StateDirectory *state)
{
    flock(state->directory, LOCK_UN);
}

bool state_directory_write_file(const StateDirectory *state, const char *name, const char *line,
                                Error *error)
{
    int directory = state->directory;
    ShortText temporary_name = units_format("%s.new", name);
    int file =
        openat(directory, temporary_name.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0) {
        return fail_with_errno(state, "write in", error);
    }
    bool is_written = dprintf(file, "%s\n", line) > 0 && fsync(file) == 0 &&
                      renameat(directory, temporary_name.text, directory, name) == 0 &&
                      fsync(directory) == 0;
    if (!is_written) {
        fail_with_errno(state, "write in", error);
    }
    close(file);
    return is_written;
}

bool state_directory_write_mode(const StateDirectory *state, Mode mode, Error *error)
{
    return state_directory_write_file(state, "mode", mode_names[mode], error);
}
