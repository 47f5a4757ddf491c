#include "daemon/store/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/common/amount.h"
#include "lib/common/memory.h"

enum {
    NUMBER_MAX = 100000,
};

Path path_of(const char *text, const char *suffix)
{
    Path longer;
    snprintf(longer.text, sizeof(longer.text), "%.*s%.31s", PATH_MAX + 32, text, suffix);
    return longer;
}

bool path_fail(const Path *path, Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "%s: %s; check its directory and its disk", path->text,
                strerror(errno));
}

const char *path_name(const Path *path)
{
    return strrchr(path->text, '/') + 1;
}

int64_t path_last_number(const char *text, const char *suffix)
{
    Path stem = path_of(text, suffix);
    Path directory = stem;
    DIR *listing = opendir(dirname(directory.text));
    if (listing == NULL) {
        return 0;
    }
    size_t length = strlen(path_name(&stem));
    int64_t last = 0;
    for (const struct dirent *entry = readdir(listing); entry != NULL; entry = readdir(listing)) {
        if (strncmp(entry->d_name, path_name(&stem), length) == 0) {
            last =
                amount_max(last, amount_min(strtoll(entry->d_name + length, NULL, 10), NUMBER_MAX));
        }
    }
    closedir(listing);
    return last;
}

static bool remove_file(Path path)
{
    return unlink(path.text) == 0 || errno == ENOENT;
}

/* SQLite would apply an old log to any new file that takes the name of its database. */
bool path_remove_logs(const Path *database)
{
    return remove_file(path_of(database->text, "-wal")) &&
           remove_file(path_of(database->text, "-shm")) &&
           remove_file(path_of(database->text, "-journal"));
}

bool path_remove_database(const Path *path)
{
    return path_remove_logs(path) && remove_file(*path);
}

int path_create_database(const Path *path)
{
    int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    return path_remove_database(path) ? open(path->text, flags, STORE_FILE_MODE) : -1;
}
