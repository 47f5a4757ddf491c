/* An archive of jobs: lines of JSON, compressed with gzip. The first says that it is one, and up to
 * which time. Each of the others is a job's record, as the daemon gave it. */
#pragma once

#include <zlib.h>

#include "lib/common/amount.h"
#include "lib/common/file.h"
#include "lib/common/memory.h"
#include "proto/codec/digest.h"

typedef struct {
    NewFile file;
    gzFile stream;
} ArchiveWriter;

/* Call archive_writer_close even if this fails. The file appears only when it is kept. */
bool archive_writer_open(ArchiveWriter *writer, const char *path, int64_t before, Error *error);
bool archive_writer_add(ArchiveWriter *writer, const void *lines, size_t size, Error *error);
bool archive_writer_keep(ArchiveWriter *writer, Error *error);
void archive_writer_close(ArchiveWriter *writer);

typedef struct {
    const char *path;
    gzFile stream;
    ARRAY(char) line;
} ArchiveReader;

/* Refuses a file that is not a whole archive up to that time, and makes sure that it is on disk.
 * Call archive_reader_close even if this fails. */
bool archive_reader_open(ArchiveReader *reader, const char *path, int64_t before, Error *error);

/* False at the end. */
bool archive_reader_next(ArchiveReader *reader, int64_t *serial, Digest *digest);

/* Whether all that was asked for could be read. */
bool archive_reader_check(const ArchiveReader *reader, Error *error);

void archive_reader_close(ArchiveReader *reader);
