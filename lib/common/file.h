/* Reads a whole file, opens a temporary file, and writes a new file atomically.
 *
 * A NewFile appears under its name complete and on disk, or not at all. Use new_file_open,
 * new_file_write, new_file_commit and new_file_close, in that order. Until the commit the file has
 * no name, so a crash leaves nothing behind. On a file system without unnamed files it is called
 * PATH.partial-XXXXXX meanwhile. Only its owner may read it. */
#pragma once

#include <stdio.h>

#include "lib/common/error.h"

/* A text file that cmake/embed.cmake compiles in. A list of them ends with a NULL name. */
typedef struct {
    const char *name; /* without its folder */
    const char *text;
} EmbeddedFile;

/* Returns the stream's bytes with a NUL after them, which the caller frees. Reading stops early
 * once `*size` is over `size_max`, or at a failure, which ferror then shows. */
char *stream_read_all(FILE *file, size_t size_max, size_t *size) __attribute__((returns_nonnull));

/* Sets the error from errno, after a failure to create or write the file. Always returns false. */
bool file_fail_to_write(const char *path, Error *error);

/* $TMPDIR, or else /tmp. */
const char *temp_directory(void);

/* Opens a new file in temp_directory, for reading and writing. It has no name, so it vanishes when
 * it is closed. Returns NULL on failure. */
FILE *temp_file_open(Error *error);

/* As file_fail_to_write, after any failure on a temporary file. */
bool temp_file_fail(Error *error);

typedef struct {
    const char *path; /* borrowed */
    bool replaces;
    int descriptor;
    char *partial_path; /* or NULL */
} NewFile;

/* Unless `replaces`, a path that exists fails with ERROR_ALREADY_EXISTS, here or at the commit.
 * Call new_file_close even if this fails. */
bool new_file_open(NewFile *file, const char *path, bool replaces, Error *error);

bool new_file_write(const NewFile *file, const void *bytes, size_t size, Error *error);

/* Waits for the previous writeback, and starts that of the bytes written since. Call it regularly
 * for a large file, whose commit would otherwise hold up every other program's fsync. */
bool new_file_start_writeback(const NewFile *file, Error *error);

/* Syncs the file, and gives it its name. */
bool new_file_commit(NewFile *file, Error *error);

/* Discards the file unless it was committed. */
void new_file_close(NewFile *file);

/* Syncs the directory that contains `path`. On failure errno says why. */
bool directory_sync(const char *path);

/* Whether `path` still leads to the open file. A lock on a replaced file protects nothing. */
bool file_has_name(int descriptor, const char *path);
