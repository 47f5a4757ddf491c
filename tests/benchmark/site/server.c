#include "tests/benchmark/site/server.h"

#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/benchmark/results/samples.h"
#include "tests/benchmark/site/scratch.h"

#define POLL_SECONDS 0.001

ShortText server_database(const Server *server)
{
    return units_format("%s.db", server->name);
}

Caller server_connect(const Server *server, Error *error)
{
    Fairshare *client = fairshare_open(units_format("./%s.socket", server->name).text);
    fairshare_set_timeout(client, CALL_PATIENCE_MS);
    return (Caller){.client = client, .error = error};
}

static bool wait_until_serving(Server *server, const char *log)
{
    Error *error = server->caller.error;
    double deadline = seconds_now() + CALL_PATIENCE_MS / 1e3;
    while (waitpid(server->process, NULL, WNOHANG) == 0) {
        server->caller = server_connect(server, error);
        if (TELL(&server->caller, get_health, "{}")) {
            return true;
        }
        caller_close(&server->caller);
        if (seconds_now() > deadline) {
            return false;
        }
        sleep_until(seconds_now() + POLL_SECONDS);
    }
    server->process = 0;
    return fail_with_log("fairshared", log, error);
}

static bool find_program(const char *name, char path[PATH_MAX], Error *error)
{
    char self[PATH_MAX] = "";
    if (realpath("/proc/self/exe", self) == NULL) {
        return FAIL(error, ERROR_UNAVAILABLE, "/proc is not mounted");
    }
    snprintf(path, PATH_MAX, "%s/%s", dirname(self), name);
    return true;
}

bool server_print_queue(Server *server)
{
    char program[PATH_MAX];
    ShortText socket = units_format("--socket=./%s.socket", server->name);
    const char *arguments[] = {program, socket.text, "queue", "--all", "--no-forecast", NULL};
    return find_program("fsctl", program, server->caller.error) &&
           program_run(arguments, "queue.txt", server->caller.error) && unlink("queue.txt") == 0;
}

bool server_start(Server *server, int64_t time)
{
    char program[PATH_MAX];
    if (!find_program("fairshared", program, server->caller.error)) {
        return false;
    }
    ShortText database = units_format("--db=%s", server_database(server).text);
    ShortText socket = units_format("--socket=%s.socket", server->name);
    ShortText clock = units_format("--manual-clock=%" PRId64, time);
    ShortText log = units_format("%s.log", server->name);
    const char *arguments[] = {program,
                               database.text,
                               socket.text,
                               "--set=tree.auto_create=true",
                               time != 0 ? clock.text : NULL,
                               NULL};
    server->process = program_start(arguments, log.text);
    return (server->process > 0 ||
            FAIL(server->caller.error, ERROR_UNAVAILABLE, "cannot start a process")) &&
           wait_until_serving(server, log.text);
}

void server_kill(Server *server)
{
    caller_close(&server->caller);
    if (server->process > 0) {
        kill(-server->process, SIGKILL);
        waitpid(server->process, NULL, 0);
    }
    server->process = 0;
}

void server_remove(Server *server)
{
    server_kill(server);
    unlink(server_database(server).text);
    unlink(units_format("%s-wal", server_database(server).text).text);
    unlink(units_format("%s-shm", server_database(server).text).text);
}
