/* fsctl: parses the command line, opens the connection, and runs the command. */
#include <errno.h>
#include <limits.h>

#include "client/fsctl/command_line.h"

/* Returns NULL when out of memory. */
static Fairshare *open_client(Arguments *globals)
{
    static const struct {
        const char *name;
        FairshareOption option;
    } options[] = {
        {"ca", FAIRSHARE_CA},
        {"token_file", FAIRSHARE_TOKEN_FILE},
        {"certificate", FAIRSHARE_CERTIFICATE},
        {"key", FAIRSHARE_KEY},
        {"munge_socket", FAIRSHARE_MUNGE_SOCKET},
    };
    Fairshare *client = fairshare_open(arguments_take_path(globals, "socket"));
    for (size_t i = 0; i < COUNT_OF(options) && client != NULL; i++) {
        const char *value = arguments_take_path(globals, options[i].name);
        if (fairshare_set_option(client, options[i].option, value) != FAIRSHARE_OK) {
            fairshare_close(client);
            return NULL;
        }
    }
    return client;
}

static void print_daemon_warnings(const Fairshare *client, ExitStatus status)
{
    if (fairshare_staleness(client) != NULL) {
        Error warning;
        error_set(&warning, ERROR_NONE, "the answer may be stale: %s", fairshare_staleness(client));
        print_warning(warning.message);
    }
    print_warning(status == EXIT_DONE ? fairshare_warning(client) : NULL);
}

static bool run_command(Session *session, CommandLine *line, Error *error)
{
    session->client = open_client(&line->globals);
    if (session->client == NULL) {
        return FAIL(error, ERROR_INTERNAL, "out of memory");
    }
    OptionalAmount timeout = arguments_take_amount(&line->globals, "timeout");
    session->has_timeout = timeout.given;
    if (timeout.given) {
        int milliseconds = (int)amount_min(timeout.value * 1000, INT_MAX);
        fairshare_set_timeout(session->client, milliseconds > 0 ? milliseconds : FAIRSHARE_FOREVER);
    }
    session->is_dry_run = arguments_have(&line->arguments, "dry_run");
    const Command *command = line->command;
    line->arguments.command = command;
    return (command->run != NULL ? command->run : command_call)(session, &line->arguments, error);
}

static bool run(Session *session, CommandLine *line, Error *error)
{
    if (arguments_take_flag(&line->globals, "version")) {
        puts("fsctl " FAIRSHARED_VERSION);
    } else if (line->command == NULL && !line->wants_help && session->prints_json) {
        return FAIL_USAGE(session, error, "the command is missing or incomplete; see fsctl help");
    } else if (line->command == NULL) {
        help_print_overview(line->wants_help ? stdout : stderr, line->noun);
        session->status = line->wants_help ? EXIT_DONE : EXIT_USAGE;
    } else if (line->wants_help) {
        help_print_command(line->command);
    } else {
        return run_command(session, line, error);
    }
    return true;
}

int main(int argc, char **argv)
{
    /* With its own allocator, jansson would drop values silently when memory runs out. */
    json_set_alloc_funcs(memory_allocate, free);
    CommandLine line;
    Error error;
    bool is_valid = command_line_parse(&line, argc, argv, &error);
    Arena arena = {0};
    Session session = {.arena = &arena, .prints_json = arguments_take_flag(&line.globals, "json")};
    if (!(is_valid ? run(&session, &line, &error) : session_fail_usage(&session))) {
        session_print_error(&session, &error);
        session.status = session.status != EXIT_DONE ? session.status : EXIT_REFUSED;
    }
    if (session.client != NULL && !line.command->is_about_daemon) {
        print_daemon_warnings(session.client, session.status);
    }
    session_close(&session);
    arena_free(&arena);
    command_line_free(&line);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "fsctl: cannot write the output: %s\n", strerror(errno));
        return EXIT_REFUSED;
    }
    return (int)session.status;
}
