#include "client/fsctl/archive_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "lib/common/units.h"

#define HEADER_START "{\"fairshared_archive\":1,\"before\":"
#define RECORD_START "{\"serial\":"

enum {
    READ_SIZE = 1 << 16
};

static bool fail_to_write(const ArchiveWriter *writer, Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "cannot write %s: %s; check its disk", writer->file.path,
                strerror(errno));
}

bool archive_writer_open(ArchiveWriter *writer, const char *path, int64_t before, Error *error)
{
    writer->stream = NULL;
    if (!new_file_open(&writer->file, path, false, error)) {
        return false;
    }
    writer->stream = gzdopen(dup(writer->file.descriptor), "wb3");
    return (writer->stream != NULL &&
            gzprintf(writer->stream, HEADER_START "%" PRId64 "}\n", before) > 0) ||
           fail_to_write(writer, error);
}

bool archive_writer_add(ArchiveWriter *writer, const void *lines, size_t size, Error *error)
{
    return gzfwrite(lines, 1, size, writer->stream) == size || fail_to_write(writer, error);
}

bool archive_writer_keep(ArchiveWriter *writer, Error *error)
{
    int result = gzclose(writer->stream);
    writer->stream = NULL;
    return result == Z_OK ? new_file_commit(&writer->file, error) : fail_to_write(writer, error);
}

void archive_writer_close(ArchiveWriter *writer)
{
    gzclose(writer->stream);
    new_file_close(&writer->file);
}

/* Of a line that is `start` and a number; else 0. The line is left without its line feed. */
static int64_t read_line(ArchiveReader *reader, const char *start)
{
    reader->line.count = 0;
    do {
        ARRAY_RESERVE(reader->line, reader->line.count + READ_SIZE);
        char *end = reader->line.items + reader->line.count;
        if (gzgets(reader->stream, end, READ_SIZE) == NULL || *end == '\0') {
            return 0;
        }
        reader->line.count += strlen(end);
    } while (reader->line.items[reader->line.count - 1] != '\n');
    reader->line.count--;
    size_t length = strlen(start);
    return strncmp(reader->line.items, start, length) == 0
               ? strtoll(reader->line.items + length, NULL, 10)
               : 0;
}

bool archive_reader_check(const ArchiveReader *reader, Error *error)
{
    int result = Z_OK;
    gzerror(reader->stream, &result);
    return (result == Z_OK && gzeof(reader->stream)) ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "%s is damaged or cut short; check its disk, and give another name", reader->path);
}

static bool check_header(ArchiveReader *reader, int64_t before, Error *error)
{
    int64_t found = read_line(reader, HEADER_START);
    if (found <= 0 || found > TIME_MAX) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "%s exists, and is not an archive; give another name", reader->path);
    }
    return found == before ||
           FAIL(error, ERROR_ALREADY_EXISTS,
                "%s is the archive of jobs before %s; give that time to finish it, or another name",
                reader->path, units_format_time(found).text);
}

/* gzip's checksum is at the end, so the file is read through once before it is relied on. */
bool archive_reader_open(ArchiveReader *reader, const char *path, int64_t before, Error *error)
{
    *reader = (ArchiveReader){.path = path};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    reader->stream = gzdopen(descriptor, "rb");
    if (reader->stream == NULL || fsync(descriptor) != 0 || !directory_sync(path)) {
        return FAIL(error, ERROR_UNAVAILABLE, "cannot rely on %s: %s; give another name", path,
                    strerror(errno));
    }
    if (!check_header(reader, before, error)) {
        return false;
    }
    while (read_line(reader, RECORD_START) > 0) {
    }
    return archive_reader_check(reader, error) && gzrewind(reader->stream) == 0 &&
           check_header(reader, before, error);
}

bool archive_reader_next(ArchiveReader *reader, int64_t *serial, Digest *digest)
{
    *serial = read_line(reader, RECORD_START);
    *digest = digest_of(reader->line.items, reader->line.count);
    return *serial > 0;
}

void archive_reader_close(ArchiveReader *reader)
{
    gzclose(reader->stream);
    ARRAY_FREE(reader->line);
}
