/* The commands that back up the live database and verify it. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

#include "client/fsctl/framework/command.h"
#include "client/fsctl/output/display.h"
#include "lib/common/file.h"
#include "proto/codec/digest.h"

/* ---- backup ---- */

#define SQLITE_HEADER "SQLite format 3"

enum {
    POLL_INTERVAL_US = 20000
};

typedef Fairshare__V1__GetBackupResponse Chunk;

typedef struct {
    NewFile file;
    EVP_MD_CTX *hashing;
    Fairshare__V1__GetBackupRequest request;
    Chunk *chunk; /* the latest response */
} Download;

/* Whether a daemon, or SQLite in any program, holds a lock on the file. */
static bool is_locked(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return false;
    }
    struct flock lock = {.l_type = F_WRLCK};
    bool has_lock = (flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
                    (fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK);
    close(file);
    return has_lock;
}

/* SQLite treats the file PATH + suffix as a part of the database PATH, whatever the two files hold.
 * So refuses a path that ends in the suffix, or for which such a file exists. */
static bool check_side_file(const char *path, const char *suffix, Error *error)
{
    const char *ending = strrchr(path, '-');
    if (ending != NULL && strcmp(ending, suffix) == 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "%s is named like a part of a database; give another name", path);
    }
    char side_file[PATH_MAX + sizeof("-journal")];
    snprintf(side_file, sizeof(side_file), "%s%s", path, suffix);
    return access(side_file, F_OK) != 0 ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "%s belongs to another database, and would spoil the backup; give another name",
                side_file);
}

/* Refuses to replace a live database. Its daemon would go on writing to the old file, which is
 * lost when the daemon stops. */
static bool check_not_live_database(const char *path, Error *error)
{
    if (is_locked(path)) {
        return FAIL(error, ERROR_FAILED_PRECONDITION, "%s is a database in use; give another name",
                    path);
    }
    return check_side_file(path, "-wal", error) && check_side_file(path, "-shm", error) &&
           check_side_file(path, "-journal", error);
}

static bool fail_corrupt_download(Error *error)
{
    return FAIL(error, ERROR_INTERNAL,
                "what arrived is not the backup that the daemon made, and was not kept; try again, "
                "and check the daemon's disk");
}

static bool write_chunk(Download *download, Error *error)
{
    const Chunk *chunk = download->chunk;
    ProtobufCBinaryData data = chunk->data;
    bool lacks_header = download->request.offset == 0 &&
                        (data.len < sizeof(SQLITE_HEADER) ||
                         memcmp(data.data, SQLITE_HEADER, sizeof(SQLITE_HEADER)) != 0);
    download->request.offset += (int64_t)data.len;
    if (lacks_header || download->request.offset > chunk->size) {
        return fail_corrupt_download(error);
    }
    EVP_DigestUpdate(download->hashing, data.data, data.len);
    return new_file_write(&download->file, data.data, data.len, error) &&
           new_file_start_writeback(&download->file, error);
}

static bool finish_download(Download *download, Error *error)
{
    if (download->request.offset != download->chunk->size ||
        strcmp(digest_finish(download->hashing).text, download->chunk->sha256) != 0) {
        return fail_corrupt_download(error);
    }
    return check_not_live_database(download->file.path, error) &&
           new_file_commit(&download->file, error);
}

static bool has_more_chunks(const Download *download)
{
    const Chunk *chunk = download->chunk;
    return !chunk->ready || (chunk->data.len > 0 && download->request.offset < chunk->size);
}

static bool download_backup(Session *session, Download *download, Error *error)
{
    do {
        download->chunk = session_call(session, &download->request, error);
        if (download->chunk == NULL) {
            return false;
        }
        download->request.id = download->chunk->id;
        if (!download->chunk->ready) {
            usleep(POLL_INTERVAL_US);
        } else if (!write_chunk(download, error)) {
            return false;
        }
    } while (has_more_chunks(download));
    return finish_download(download, error);
}

static void print_backup(const void *response)
{
    const Chunk *backup = response;
    printf("Backed up %s bytes, as of write %s\nSHA-256 %s\n",
           units_format_count(backup->size).text, units_format_count(backup->sequence).text,
           backup->sha256);
}

static bool run_backup(Session *session, Arguments *arguments, Error *error)
{
    const char *path = arguments_take_path(arguments, "file");
    bool replaces = arguments_take_flag(arguments, "force");
    Download download = {.hashing = digest_begin(),
                         .request = FAIRSHARE__V1__GET_BACKUP_REQUEST__INIT};
    bool is_done = new_file_open(&download.file, path, replaces, error) &&
                   check_not_live_database(path, error) &&
                   download_backup(session, &download, error);
    if (is_done) {
        /* Asking for the end of the backup tells the daemon to delete its copy. A failure does not
         * matter, because the copy also expires. */
        (void)fairshare_call(session->client, &download.request.base, NULL);
        download.chunk->data.len = 0; /* so that --json prints only the other fields */
        command_print(session, arguments, download.chunk);
    }
    EVP_MD_CTX_free(download.hashing);
    new_file_close(&download.file);
    return is_done;
}

/* ---- verify ---- */

static void print_verification(const void *response)
{
    const Fairshare__V1__VerifyDatabaseResponse *result = response;
    print_warnings(result->warnings, result->n_warnings);
    for (size_t i = 0; i < result->n_differences; i++) {
        printf("%s: %s\n", result->differences[i]->place, result->differences[i]->description);
    }
    int64_t unlisted = result->difference_count - (int64_t)result->n_differences;
    if (unlisted > 0) {
        printf("and %s more\n", units_format_count(unlisted).text);
    }
    printf("%sChecked %s, up to write %s: ", result->difference_count > 0 ? "\n" : "",
           display_quantity(result->runs, "run").text, units_format_count(result->sequence).text);
    if (result->difference_count == 0) {
        puts("no differences");
        return;
    }
    puts(display_quantity(result->difference_count, "difference").text);
    size_t overlaps = 0;
    for (size_t i = 0; i < result->n_differences; i++) {
        overlaps += strcmp(result->differences[i]->place, "runs") == 0;
    }
    if (overlaps > 0) {
        puts("Runs that overlap were billed twice. Import their records with --replace.");
    }
    if (overlaps < result->n_differences) {
        puts("Amounts are core-seconds. Keep a backup of this state, then restore an earlier one.");
    }
}

static bool has_differences(const void *response)
{
    return ((const Fairshare__V1__VerifyDatabaseResponse *)response)->difference_count != 0;
}

const Command database_commands[] = {
    {
        .name = "backup",
        .summary = "Copy the live database into a file.",
        .details = "The file appears once it is whole and on disk. To restore it, stop the daemon "
                   "and run fairshared --restore FILE.",
        .examples = "fsctl backup /srv/backups/fairshared-monday.db --force\n",
        .parameters = {PARAMETERS(
            {"FILE", VALUE_PATH, "file", REQUIRED, "Where to write it, on this host."},
            {"--force", VALUE_NONE, "force", OPTIONAL, "Replace the file if it exists."})},
        .request = REQUEST(get_backup),
        .run = run_backup,
        .print = print_backup,
    },
    {
        .name = "verify",
        .summary = "Check the totals and balances against the history.",
        .details = "It also runs SQLite's own checks, and compares the daemon's memory with the "
                   "database. The exit status is 1 if anything differs.",
        .examples = "fsctl verify\n",
        .request = REQUEST(verify_database),
        .timeout = SECONDS_PER_HOUR,
        .print = print_verification,
        .is_failure = has_differences,
    },
    {0},
};
