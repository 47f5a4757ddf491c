#include "tests/e2e/faults/disk/faulty_vfs.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Follows the default VFS's own file in memory, so the methods that stay need no wrappers. */
typedef struct {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    const char *name;
    bool syncs_directory;
} Extension;

static struct {
    sqlite3_vfs vfs;
    sqlite3_vfs *real;
    Fault fault;
    int64_t operations;
    int trace;
} disk;

static volatile sig_atomic_t is_mended;

static Extension *extension_of(sqlite3_file *file)
{
    return (Extension *)((char *)file + disk.real->szOsFile);
}

static void trace(int letter, const char *name, sqlite3_int64 offset, const void *bytes, int size)
{
    if (disk.fault.trace_path != NULL &&
        (dprintf(disk.trace, "%c %s %lld %d\n", letter, name, offset, size) < 0 ||
         write(disk.trace, bytes, (size_t)size) != size)) {
        abort();
    }
}

/* Counts the operation. */
static bool is_to_fail(char letter, const char *name)
{
    const Fault *fault = &disk.fault;
    bool has_struck = fault->number >= 0 && disk.operations >= fault->number;
    bool counts = fault->file == NULL || strcmp(fault->file, name) == 0;
    disk.operations += counts;
    bool fails = has_struck ? !is_mended && strchr(fault->lasting, letter) != NULL
                            : counts && disk.operations == fault->number;
    if (fails) {
        trace(toupper(letter), name, 0, "", 0);
    }
    return fails;
}

static int fail(int result)
{
    if (disk.fault.error == 0) {
        raise(SIGKILL);
    }
    errno = disk.fault.error;
    return result;
}

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    const Extension *extension = extension_of(file);
    bool fails = is_to_fail('w', extension->name);
    int landing = fails ? (int)(size * disk.fault.landing / 100) : size;
    int result = SQLITE_OK;
    if (landing > 0) {
        trace('w', extension->name, offset, bytes, landing);
        result = extension->real->xWrite(file, bytes, landing, offset);
    }
    return fails ? fail(disk.fault.error == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE) : result;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    const Extension *extension = extension_of(file);
    if (is_to_fail('t', extension->name)) {
        return fail(SQLITE_IOERR_TRUNCATE);
    }
    trace('t', extension->name, size, "", 0);
    return extension->real->xTruncate(file, size);
}

static int sync_file(sqlite3_file *file, int flags)
{
    (void)flags;
    Extension *extension = extension_of(file);
    if (is_to_fail('s', extension->name)) {
        return fail(SQLITE_IOERR_FSYNC);
    }
    trace('s', extension->name, 0, "", 0);
    if (extension->syncs_directory) {
        trace('n', extension->name, 0, "", 0);
        extension->syncs_directory = false;
    }
    return SQLITE_OK;
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags, int *out)
{
    (void)vfs;
    int result = disk.real->xOpen(disk.real, path, file, flags, out);
    if (result != SQLITE_OK || path == NULL) {
        return result;
    }
    Extension *extension = extension_of(file);
    *extension = (Extension){
        .methods = *file->pMethods,
        .real = file->pMethods,
        .name = basename(path),
        /* As the default VFS does, with the first sync of a journal or a log. */
        .syncs_directory =
            (flags & SQLITE_OPEN_CREATE) && (flags & (SQLITE_OPEN_MAIN_JOURNAL | SQLITE_OPEN_WAL)),
    };
    extension->methods.xWrite = write_file;
    extension->methods.xTruncate = truncate_file;
    extension->methods.xSync = sync_file;
    file->pMethods = &extension->methods;
    trace('o', extension->name, 0, "", 0);
    return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *vfs, const char *path, int syncs_directory)
{
    (void)vfs;
    if (is_to_fail('d', basename(path))) {
        return fail(SQLITE_IOERR_DELETE);
    }
    trace('d', basename(path), 0, "", 0);
    if (syncs_directory) {
        trace('n', basename(path), 0, "", 0);
    }
    return disk.real->xDelete(disk.real, path, false);
}

static void mend(int number)
{
    (void)number;
    is_mended = true;
}

void faulty_vfs_install(const Fault *fault)
{
    disk.fault = *fault;
    if (fault->trace_path != NULL) {
        disk.trace = open(fault->trace_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    }
    disk.real = sqlite3_vfs_find(NULL);
    disk.vfs = *disk.real;
    disk.vfs.zName = "faulty";
    disk.vfs.szOsFile += (int)sizeof(Extension);
    disk.vfs.xOpen = open_file;
    disk.vfs.xDelete = delete_file;
    sqlite3_vfs_register(&disk.vfs, true);
    signal(SIGUSR1, mend);
}
