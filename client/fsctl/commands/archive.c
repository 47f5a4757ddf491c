/* The archive command, which moves old jobs out of the database.
 *
 * It first writes the jobs to a file. It then reads the file back and sends each line's
 * checksum, which lets the daemon delete that job. After an interruption, the second step can
 * run by itself.
 *
 * The file is lines of JSON, compressed with gzip. The first line marks it as an archive, and
 * gives the time before which its jobs ended. Each other line is a job's record, as the daemon
 * sent it. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/display.h"
#include "lib/common/amount.h"
#include "lib/common/file.h"
#include "lib/common/memory.h"
#include "lib/common/units.h"
#include "proto/codec/digest.h"

/* ---- The file ---- */

typedef struct {
    NewFile file;
    gzFile stream;
} ArchiveWriter;

typedef struct {
    const char *path;
    gzFile stream;
    ARRAY(char) line;
} ArchiveReader;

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

/* The file appears only after archive_writer_keep. Call archive_writer_close even if this fails. */
static bool archive_writer_open(ArchiveWriter *writer, const char *path, int64_t before,
                                Error *error)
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

static bool archive_writer_add(ArchiveWriter *writer, const void *lines, size_t size, Error *error)
{
    return gzfwrite(lines, 1, size, writer->stream) == size || fail_to_write(writer, error);
}

static bool archive_writer_keep(ArchiveWriter *writer, Error *error)
{
    int result = gzclose(writer->stream);
    writer->stream = NULL;
    return result == Z_OK ? new_file_commit(&writer->file, error) : fail_to_write(writer, error);
}

static void archive_writer_close(ArchiveWriter *writer)
{
    gzclose(writer->stream);
    new_file_close(&writer->file);
}

/* Reads the next line, without its line feed. Returns the number that follows `start` in it, or
 * 0 if the line does not begin with `start`. */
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

/* Checks that the whole file was read without an error. */
static bool archive_reader_check(const ArchiveReader *reader, Error *error)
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

/* Refuses a file that is not a whole archive of the jobs before that time, and makes sure that
 * the file is on disk. gzip's checksum is at the end, so the file is read through once here.
 * Call archive_reader_close even if this fails. */
static bool archive_reader_open(ArchiveReader *reader, const char *path, int64_t before,
                                Error *error)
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

/* Returns false at the end of the file. */
static bool archive_reader_next(ArchiveReader *reader, int64_t *serial, Digest *digest)
{
    *serial = read_line(reader, RECORD_START);
    *digest = digest_of(reader->line.items, reader->line.count);
    return *serial > 0;
}

static void archive_reader_close(ArchiveReader *reader)
{
    gzclose(reader->stream);
    ARRAY_FREE(reader->line);
}

/* ---- The command ---- */

enum {
    BATCH_SIZE = 100
};

typedef Fairshare__V1__ListArchivableJobsResponse Page;
typedef Fairshare__V1__ArchiveJobsResponse Totals;

static void print_counts(const Session *session, const void *response)
{
    const Page *counts = response;
    printf("Would archive %s\n", display_quantity(counts->archivable_jobs, "job").text);
    if (counts->refunded_jobs > 0) {
        printf("Would keep %s, which statements list\n",
               display_quantity(counts->refunded_jobs, "refunded job").text);
    }
    print_dry_run_notice(session);
}

static void print_totals(const Session *session, const void *response)
{
    (void)session;
    const Totals *totals = response;
    printf("Archived %s\n", display_quantity(totals->archived_jobs, "job").text);
    if (totals->absent_jobs > 0) {
        printf("%s of the file had left the database already\n",
               display_quantity(totals->absent_jobs, "job").text);
    }
    if (totals->changed_jobs > 0) {
        printf("Kept %s that changed after the file was written; archive again into another\n",
               display_quantity(totals->changed_jobs, "job").text);
    }
}

static ExitStatus fetch_pages(const Session *session, ArchiveWriter *writer, int64_t before)
{
    Fairshare__V1__ListArchivableJobsRequest request =
        FAIRSHARE__V1__LIST_ARCHIVABLE_JOBS_REQUEST__INIT;
    request.before = before;
    ShortText token;
    Error error;
    do {
        ProtobufCMessage *response = NULL;
        ExitStatus status = session_call(session, &request.base, &response);
        if (status != EXIT_DONE) {
            return status;
        }
        const Page *page = (const Page *)response;
        bool is_added = archive_writer_add(writer, page->records.data, page->records.len, &error);
        token = units_format("%s", page->next_page_token);
        request.page_token = token.text;
        fairshare_free(response);
        if (!is_added) {
            return session_fail(session, EXIT_REFUSED, &error);
        }
    } while (text_is_given(token.text));
    return archive_writer_keep(writer, &error) ? EXIT_DONE
                                               : session_fail(session, EXIT_REFUSED, &error);
}

static ExitStatus write_archive(const Session *session, const char *path, int64_t before)
{
    ArchiveWriter writer;
    Error error;
    ExitStatus status = archive_writer_open(&writer, path, before, &error)
                            ? fetch_pages(session, &writer, before)
                            : session_fail(session, EXIT_REFUSED, &error);
    archive_writer_close(&writer);
    return status;
}

/* `*has_more` is false once the file has ended. */
static FairshareStatus delete_batch(const Session *session, ArchiveReader *reader, int64_t before,
                                    Totals *totals, bool *has_more)
{
    Digest digests[BATCH_SIZE];
    Fairshare__V1__StoredRecord records[BATCH_SIZE];
    Fairshare__V1__StoredRecord *pointers[BATCH_SIZE];
    Fairshare__V1__ArchiveJobsRequest request = FAIRSHARE__V1__ARCHIVE_JOBS_REQUEST__INIT;
    request.before = before;
    request.jobs = pointers;
    for (size_t i = 0; i < BATCH_SIZE && *has_more; i++) {
        fairshare__v1__stored_record__init(&records[i]);
        *has_more = archive_reader_next(reader, &records[i].serial, &digests[i]);
        records[i].sha256 = digests[i].text;
        pointers[i] = &records[i];
        request.n_jobs += *has_more;
    }
    ProtobufCMessage *response = NULL;
    FairshareStatus status = fairshare_call(session->client, &request.base, &response);
    if (status == FAIRSHARE_OK) {
        const Totals *part = (const Totals *)response;
        totals->archived_jobs += part->archived_jobs;
        totals->absent_jobs += part->absent_jobs;
        totals->changed_jobs += part->changed_jobs;
    }
    fairshare_free(response);
    return status;
}

static ExitStatus delete_jobs(const Session *session, ArchiveReader *reader, int64_t before)
{
    Totals totals = FAIRSHARE__V1__ARCHIVE_JOBS_RESPONSE__INIT;
    for (bool has_more = true; has_more;) {
        FairshareStatus status = delete_batch(session, reader, before, &totals, &has_more);
        if (status != FAIRSHARE_OK) {
            print_warning("the file is complete; keep it, and run the same command again");
            return session_fail_call(session, status);
        }
    }
    Error error;
    if (!archive_reader_check(reader, &error)) {
        return session_fail(session, EXIT_REFUSED, &error);
    }
    session_print(session, &totals.base, print_totals);
    return EXIT_DONE;
}

static ExitStatus run_archive(Session *session, const Command *command, Arguments *arguments)
{
    const char *path = arguments_take_path(arguments, "file");
    if (arguments_take_flag(arguments, "dry_run")) {
        json_object_set_new(arguments->json, "count_only", json_true());
        return command_call(session, command, arguments);
    }
    int64_t before = arguments_take_amount(arguments, "before").value;
    ExitStatus status = access(path, F_OK) == 0 ? EXIT_DONE : write_archive(session, path, before);
    if (status != EXIT_DONE) {
        return status;
    }
    ArchiveReader reader;
    Error error;
    status = archive_reader_open(&reader, path, before, &error)
                 ? delete_jobs(session, &reader, before)
                 : session_fail(session, EXIT_REFUSED, &error);
    archive_reader_close(&reader);
    return status;
}

const Command archive_commands[] = {
    {
        .name = "archive",
        .summary = "Move old jobs out of the database into a file.",
        .details = "Balances, statements, reports and values stay as they are. The jobs leave "
                   "fsctl history, and can no longer be refunded or corrected. If it is "
                   "interrupted, run the same command again.",
        .examples = "fsctl archive --before 2025-07-01 jobs-2024.jsonl.gz --dry-run\n",
        .parameters = {PARAMETERS(
            {"FILE", VALUE_PATH, "file", REQUIRED, "Where to write them, as JSON lines in gzip."},
            {"--before TIME", VALUE_TIME_ABOVE_ZERO, "before", REQUIRED,
             "Jobs that ended before then; at least 30 days ago."},
            DRY_RUN_OPTION)},
        .request = REQUEST(list_archivable_jobs),
        .run = run_archive,
        .print = print_counts,
    },
    {0},
};
