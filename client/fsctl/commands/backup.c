#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "client/fsctl/command.h"
#include "client/fsctl/display.h"
#include "lib/base/new_file.h"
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
    return new_file_write(&download->file, data.data, data.len, &download->error);
}

static bool keep(Download *download)
{
    if (download->request.offset != download->piece->size ||
        strcmp(digest_finish(download->hashing).text, download->piece->sha256) != 0) {
        return refuse_download(download);
    }
    return new_file_keep(&download->file, &download->error);
}

static ExitStatus fetch(Download *download)
{
    const Session *session = download->session;
    bool is_well = true;
    do {
        fairshare_free((ProtobufCMessage *)download->piece);
        ProtobufCMessage *response = NULL;
        FairshareStatus status =
            fairshare_call(session->client, &download->request.base, &response);
        download->piece = (Piece *)response;
        if (status != FAIRSHARE_OK) {
            return session_fail_call(session, status);
        }
        download->request.id = download->piece->id;
        if (download->piece->ready) {
            is_well = take_piece(download);
        } else {
            usleep(POLL_INTERVAL_US);
        }
    } while (is_well && (!download->piece->ready || download->piece->data.len > 0));
    return is_well && keep(download) ? EXIT_DONE
                                     : session_fail(session, EXIT_REFUSED, &download->error);
}

static void print_backup(const Session *session, const void *response)
{
    (void)session;
    const Piece *backup = response;
    printf("Backed up %s bytes, as of write %s\nSHA-256 %s\n",
           units_format_count(backup->size).text, units_format_count(backup->sequence).text,
           backup->sha256);
}

/* A daemon whose file was replaced would go on writing to one that is lost when it stops. */
static bool check_not_in_use(const char *path, Error *error)
{
    int old = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (old < 0) {
        return true;
    }
    bool is_locked = flock(old, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(old);
    return !is_locked || FAIL(error, ERROR_FAILED_PRECONDITION,
                              "%s is a database in use; give another name", path);
}

static ExitStatus run_backup(Session *session, const Command *command, Arguments *arguments)
{
    (void)command;
    const char *path = arguments_take_path(arguments, "file");
    bool replaces = arguments_take_flag(arguments, "force");
    Download download = {session, .hashing = digest_begin(),
                         .request = FAIRSHARE__V1__GET_BACKUP_REQUEST__INIT};
    bool may_begin = new_file_open(&download.file, path, replaces, &download.error) &&
                     check_not_in_use(path, &download.error);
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
