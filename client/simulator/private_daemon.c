#include "client/simulator/private_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/simulator/child.h"
#include "lib/common/memory.h"
#include "lib/common/units.h"

enum {
    START_POLL_MS = 5,
    START_TIMEOUT_MS = 60000,
    ARGUMENTS_MAX = 8 + SETTING_COUNT,
};

#define SOCKET_NAME "socket"
#define LOG_NAME "log"

static char *join(const char *first, const char *separator, const char *second)
{
    size_t size = strlen(first) + strlen(separator) + strlen(second) + 1;
    char *text = memory_new(size, 1);
    snprintf(text, size, "%s%s%s", first, separator, second);
    return text;
}

static _Noreturn void become_daemon(const char *directory, const Overrides *settings, int64_t time)
{
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0 || chdir(directory) != 0 ||
        freopen(LOG_NAME, "w", stderr) == NULL) {
        _exit(EXIT_FAILURE);
    }
    ShortText clock = units_format("--manual-clock=%" PRId64, time);
    const char *arguments[ARGUMENTS_MAX] = {join(dirname(self), "/", "fairshared"),
                                            "--db=replay.db", "--socket=" SOCKET_NAME, clock.text};
    size_t count = 4;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (settings->values[i] != NULL) {
            ShortText flag = units_format("--set=%s", setting_definitions[i].key);
            arguments[count++] = join(flag.text, "=", settings->values[i]);
        }
    }
    execv(arguments[0], (char *const *)arguments);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", arguments[0], strerror(errno));
    _exit(EXIT_FAILURE);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

/* A process of its own session, so that it is there to tidy up after an interrupt or a kill. The
 * daemon inherits `alive`, which tells the program if the daemon has gone. */
static _Noreturn void keep(const char *directory, int lifeline, int alive,
                           const Overrides *settings, int64_t time)
{
    setsid();
    pid_t pid = child_fork();
    if (pid == 0) {
        fcntl(alive, F_SETFD, 0);
        become_daemon(directory, settings, time);
    }
    close(alive);
    char byte = 0;
    while (read(lifeline, &byte, 1) < 0 && errno == EINTR) {
    }
    if (pid > 0) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    nftw(directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    _exit(EXIT_SUCCESS);
}

static bool explain_death(const PrivateDaemon *daemon, Error *error)
{
    char last_words[ERROR_MESSAGE_SIZE] = "";
    char *path = join(daemon->directory, "/", LOG_NAME);
    FILE *log = fopen(path, "re");
    free(path);
    if (log != NULL) {
        while (fgets(last_words, sizeof(last_words), log) != NULL) {
        }
        fclose(log);
    }
    return FAIL(error, ERROR_UNAVAILABLE, "the private daemon did not start: %.*s",
                (int)strcspn(last_words, "\n"), last_words);
}

static bool wait_until_ready(const PrivateDaemon *daemon, int alive, Error *error)
{
    Fairshare__V1__GetStatusRequest request = FAIRSHARE__V1__GET_STATUS_REQUEST__INIT;
    for (int waited = 0; waited < START_TIMEOUT_MS; waited += START_POLL_MS) {
        if (poll(&(struct pollfd){.fd = alive, .events = POLLIN}, 1, START_POLL_MS) > 0) {
            return explain_death(daemon, error);
        }
        if (fairshare_call(daemon->client, &request.base, NULL) == FAIRSHARE_OK) {
            return true;
        }
    }
    return FAIL(error, ERROR_UNAVAILABLE, "%s", fairshare_error_message(daemon->client));
}

static bool create_directory(PrivateDaemon *daemon, Error *error)
{
    const char *parent = getenv("TMPDIR");
    parent = text_is_given(parent) ? parent : P_tmpdir;
    daemon->directory = join(parent, "/", "fsctl-XXXXXX");
    return mkdtemp(daemon->directory) != NULL ||
           FAIL(error, ERROR_UNAVAILABLE, "cannot make a directory in %s: %s; set TMPDIR", parent,
                strerror(errno));
}

/* By way of the open directory, since its own path may be too long for a socket's address. */
static Fairshare *open_client(const PrivateDaemon *daemon)
{
    Fairshare *client = fairshare_open(
        units_format("/proc/self/fd/%d/" SOCKET_NAME, daemon->directory_descriptor).text);
    /* A token in the environment is another daemon's. */
    if (client != NULL && fairshare_set_option(client, FAIRSHARE_TOKEN, "") != FAIRSHARE_OK) {
        fairshare_close(client);
        return NULL;
    }
    return client;
}

bool private_daemon_start(PrivateDaemon *daemon, const Overrides *settings, int64_t time,
                          Error *error)
{
    int lifeline[2];
    int alive[2];
    if (!create_directory(daemon, error)) {
        return false;
    }
    if (pipe2(lifeline, O_CLOEXEC) != 0 || pipe2(alive, O_CLOEXEC) != 0 ||
        (daemon->keeper = child_fork()) < 0) {
        error_set(error, ERROR_UNAVAILABLE, "cannot start a daemon: %s", strerror(errno));
        rmdir(daemon->directory);
        return false;
    }
    if (daemon->keeper == 0) {
        close(lifeline[1]);
        keep(daemon->directory, lifeline[0], alive[1], settings, time);
    }
    close(lifeline[0]);
    close(alive[1]);
    daemon->lifeline = lifeline[1];
    daemon->directory_descriptor = open(daemon->directory, O_PATH | O_CLOEXEC);
    daemon->client = open_client(daemon);
    bool is_ready = wait_until_ready(daemon, alive[0], error);
    close(alive[0]);
    return is_ready;
}

void private_daemon_stop(PrivateDaemon *daemon)
{
    if (daemon->keeper > 0) {
        fairshare_close(daemon->client);
        close(daemon->directory_descriptor);
        close(daemon->lifeline);
        waitpid(daemon->keeper, NULL, 0);
    }
    free(daemon->directory);
    *daemon = (PrivateDaemon){0};
}
