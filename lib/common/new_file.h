/* A file that appears under its name whole and on disk, or not at all. Only its owner may read it.
 *
 * Until then it has no name, so a crash leaves nothing behind. Where the file system cannot do
 * that, it is PATH.partial-XXXXXX. */
#pragma once

#include <stddef.h>

#include "lib/common/error.h"

typedef struct {
    const char *path; /* borrowed */
    bool replaces;
    int descriptor;
    char *partial_path; /* or NULL */
} NewFile;

/* Unless `replaces`, a path that exists fails with ERROR_ALREADY_EXISTS, here or on keeping. Call
 * new_file_close even if this fails. */
bool new_file_open(NewFile *file, const char *path, bool replaces, Error *error);

bool new_file_write(const NewFile *file, const void *bytes, size_t size, Error *error);

/* Hands what is written to the disk, once that has taken the part before. Else keeping a large file
 * would hold up every other program's syncs. */
bool new_file_write_out(const NewFile *file, Error *error);

bool new_file_keep(NewFile *file, Error *error);

/* Discards the file unless it was kept. */
void new_file_close(NewFile *file);

/* Puts the names in the directory of `path` on disk. On failure errno says why. */
bool directory_sync(const char *path);

/* Whether the path still leads to the open file. A lock on one that was replaced guards nothing. */
bool file_has_name(int descriptor, const char *path);
