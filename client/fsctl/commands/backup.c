#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

#include "client/fsctl/command.h"
#include "client/output/display.h"
#include "lib/common/file.h"
#include "proto/codec/digest.h"

#define SQLITE_HEADER "SQLite format 3"

enum {
    POLL_INTERVAL_US = 20000
};

typedef Fairshare__V1__GetBackupResponse Piece;

typedef struct {
    const Session *session;
    NewFile file;
    EVP_MD_CTX *hashing;
    Fairshare__V1__GetBackupRequest request;
    Piece *piece; /* the latest */
    Error error;
} Download;

/* By a daemon, or by SQLite in any program. */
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

/* SQLite takes the file PATH + suffix for a part of the database PATH, whatever either holds. */
static bool check_companion(const char *path, const char *suffix, Error *error)
{
    const char *ending = strrchr(path, '-');
    if (ending != NULL && strcmp(ending, suffix) == 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "%s is named like a part of a database; give another name", path);
    }
    char companion[PATH_MAX + sizeof("-journal")];
    snprintf(companion, sizeof(companion), "%s%s", path, suffix);
    return access(companion, F_OK) != 0 ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "%s belongs to another database, and would spoil the backup; give another name",
                companion);
}

/* A daemon whose file was replaced would go on writing to one that is lost when it stops. */
static bool check_target(const char *path, Error *error)
{
    if (is_locked(path)) {
        return FAIL(error, ERROR_FAILED_PRECONDITION, "%s is a database in use; give another name",
                    path);
    }
    return check_companion(path, "-wal", error) && check_companion(path, "-shm", error) &&
           check_companion(path, "-journal", error);
}

static bool refuse_download(Download *download)
{
    return FAIL(&download->error, ERROR_INTERNAL,
                "what arrived is not the backup that the daemon made, and was not kept; try again, "
                "and check the daemon's disk");
}

static bool take_piece(Download *download)
{
    const Piece *piece = download->piece;
    ProtobufCBinaryData data = piece->data;
    bool lacks_header = download->request.offset == 0 &&
                        (data.len < sizeof(SQLITE_HEADER) ||
                         memcmp(data.data, SQLITE_HEADER, sizeof(SQLITE_HEADER)) != 0);
    download->request.offset += (int64_t)data.len;
    if (lacks_header || download->request.offset > piece->size) {
        return refuse_download(download);
    }
    EVP_DigestUpdate(download->hashing, data.data, data.len);
    return new_file_write(&download->file, data.data, data.len, &download->error) &&
           new_file_start_writeback(&download->file, &download->error);
}

static bool keep(Download *download)
{
    if (download->request.offset != download->piece->size ||
        strcmp(digest_finish(download->hashing).text, download->piece->sha256) != 0) {
        return refuse_download(download);
    }
    return check_target(download->file.path, &download->error) &&
           new_file_commit(&download->file, &download->error);
}

static bool has_more(const Download *download)
{
    const Piece *piece = download->piece;
    return !piece->ready || (piece->data.len > 0 && download->request.offset < piece->size);
}

/* The daemon drops its copy in time anyway, so a failure here does not matter. */
static void tell_of_end(const Download *download)
{
    ProtobufCMessage *response = NULL;
    (void)fairshare_call(download->session->client, &download->request.base, &response);
    fairshare_free(response);
}

static ExitStatus fetch(Download *download)
{
    const Session *session = download->session;
    bool is_well = true;
    do {
        fairshare_free((ProtobufCMessage *)download->piece);
        ProtobufCMessage *response = NULL;
        ExitStatus status = session_exchange(session, &download->request.base, &response);
        download->piece = (Piece *)response;
        if (status != EXIT_DONE) {
            return status;
        }
        download->request.id = download->piece->id;
        if (download->piece->ready) {
            is_well = take_piece(download);
        } else {
            usleep(POLL_INTERVAL_US);
        }
    } while (is_well && has_more(download));
    if (!is_well || !keep(download)) {
        return session_fail(session, EXIT_REFUSED, &download->error);
    }
    tell_of_end(download);
    download->piece->data.len = 0; /* --json prints the rest */
    return EXIT_DONE;
}

static void print_backup(const Session *session, const void *response)
{
    (void)session;
    const Piece *backup = response;
    printf("Backed up %s bytes, as of write %s\nSHA-256 %s\n",
           units_format_count(backup->size).text, units_format_count(backup->sequence).text,
           backup->sha256);
}

static ExitStatus run_backup(Session *session, const Command *command, Arguments *arguments)
{
    (void)command;
    const char *path = arguments_take_path(arguments, "file");
    bool replaces = arguments_take_flag(arguments, "force");
    Download download = {session, .hashing = digest_begin(),
                         .request = FAIRSHARE__V1__GET_BACKUP_REQUEST__INIT};
    bool may_begin = new_file_open(&download.file, path, replaces, &download.error) &&
                     check_target(path, &download.error);
    ExitStatus status =
        may_begin ? fetch(&download) : session_fail(session, EXIT_REFUSED, &download.error);
    if (status == EXIT_DONE) {
        session_print(session, &download.piece->base, print_backup);
    }
    fairshare_free((ProtobufCMessage *)download.piece);
    EVP_MD_CTX_free(download.hashing);
    new_file_close(&download.file);
    return status;
}

const Command backup_commands[] = {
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
    },
    {0},
};
