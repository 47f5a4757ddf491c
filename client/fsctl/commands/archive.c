/* The archive command, which moves old jobs out of the database.
 *
 * The command first writes the jobs to a file. It then reads the file back and sends each line's
 * checksum, which lets the daemon delete that job. After an interruption, the second step can run
 * by itself.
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
#include "lib/common/file.h"
#include "proto/codec/digest.h"

/* ---- Reading the file back ---- */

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
    const char *line = reader->line.items;
    return text_starts_with(line, start) ? strtoll(line + strlen(start), NULL, 10) : 0;
}

static bool check_read_to_end(const ArchiveReader *reader, Error *error)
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

/* Refuses a file that is not a complete archive of the jobs that ended before `before`, and flushes
 * the file to disk. Reads the whole file once, because gzip's checksum is at the end. The caller
 * closes the stream and frees the line, even if this fails. */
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
    return check_read_to_end(reader, error) && gzrewind(reader->stream) == 0 &&
           check_header(reader, before, error);
}

/* ---- The command ---- */

enum {
    BATCH_SIZE = 100
};

typedef Fairshare__V1__ListArchivableJobsResponse Page;
typedef Fairshare__V1__ArchiveJobsResponse Totals;

static void print_dry_run_counts(const void *response)
{
    const Page *counts = response;
    printf("Would archive %s\n", display_quantity(counts->archivable_jobs, "job").text);
    if (counts->refunded_jobs > 0) {
        printf("Would keep %s, which statements list\n",
               display_quantity(counts->refunded_jobs, "refunded job").text);
    }
}

static void print_totals(const Totals *totals)
{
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

static bool write_lines(Session *session, const NewFile *file, gzFile stream, int64_t before,
                        Error *error)
{
    if (stream == NULL || gzprintf(stream, HEADER_START "%" PRId64 "}\n", before) <= 0) {
        return file_fail_to_write(file->path, error);
    }
    Fairshare__V1__ListArchivableJobsRequest request =
        FAIRSHARE__V1__LIST_ARCHIVABLE_JOBS_REQUEST__INIT;
    request.before = before;
    do {
        const Page *page = session_call(session, &request, error);
        if (page == NULL) {
            return false;
        }
        if (gzfwrite(page->records.data, 1, page->records.len, stream) != page->records.len) {
            return file_fail_to_write(file->path, error);
        }
        request.page_token = page->next_page_token;
    } while (text_is_given(request.page_token));
    return true;
}

static bool write_archive(Session *session, const char *path, int64_t before, Error *error)
{
    NewFile file;
    bool is_written = new_file_open(&file, path, false, error);
    if (is_written) {
        gzFile stream = gzdopen(dup(file.descriptor), "wb3");
        is_written = write_lines(session, &file, stream, before, error);
        if (gzclose(stream) != Z_OK && is_written) {
            is_written = file_fail_to_write(file.path, error);
        }
    }
    is_written = is_written && new_file_commit(&file, error);
    new_file_close(&file);
    return is_written;
}

/* Returns the daemon's response, or NULL on failure. Clears `*has_more` once the file has ended. */
static const Totals *delete_batch(Session *session, ArchiveReader *reader, int64_t before,
                                  bool *has_more, Error *error)
{
    Digest digests[BATCH_SIZE];
    Fairshare__V1__StoredRecord records[BATCH_SIZE];
    Fairshare__V1__StoredRecord *pointers[BATCH_SIZE];
    Fairshare__V1__ArchiveJobsRequest request = FAIRSHARE__V1__ARCHIVE_JOBS_REQUEST__INIT;
    request.before = before;
    request.jobs = pointers;
    for (size_t i = 0; i < BATCH_SIZE && *has_more; i++) {
        fairshare__v1__stored_record__init(&records[i]);
        records[i].serial = read_line(reader, RECORD_START);
        digests[i] = digest_of(reader->line.items, reader->line.count);
        records[i].sha256 = digests[i].text;
        pointers[i] = &records[i];
        *has_more = records[i].serial > 0;
        request.n_jobs += *has_more;
    }
    return session_call(session, &request, error);
}

static bool delete_jobs(Session *session, ArchiveReader *reader, int64_t before, Error *error)
{
    Totals totals = FAIRSHARE__V1__ARCHIVE_JOBS_RESPONSE__INIT;
    for (bool has_more = true; has_more;) {
        const Totals *part = delete_batch(session, reader, before, &has_more, error);
        if (part == NULL) {
            print_warning("the file is complete; keep it, and run the same command again");
            return false;
        }
        totals.archived_jobs += part->archived_jobs;
        totals.absent_jobs += part->absent_jobs;
        totals.changed_jobs += part->changed_jobs;
    }
    if (!check_read_to_end(reader, error)) {
        return false;
    }
    if (!session_print_json(session, &totals)) {
        print_totals(&totals);
    }
    return true;
}

static bool run_archive(Session *session, Arguments *arguments, Error *error)
{
    const char *path = arguments_take_path(arguments, "file");
    if (arguments_take_flag(arguments, "dry_run")) {
        json_object_set_new(arguments->json, "count_only", json_true());
        return command_call(session, arguments, error);
    }
    int64_t before = arguments_take_amount(arguments, "before").value;
    if (access(path, F_OK) != 0 && !write_archive(session, path, before, error)) {
        return false;
    }
    ArchiveReader reader;
    bool is_done = archive_reader_open(&reader, path, before, error) &&
                   delete_jobs(session, &reader, before, error);
    gzclose(reader.stream);
    ARRAY_FREE(reader.line);
    return is_done;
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
        .print = print_dry_run_counts,
    },
    {0},
};
