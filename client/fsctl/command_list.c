#include "client/fsctl/command_list.h"

#include "client/fsctl/output/display.h"

/* Each table ends with an empty command. A table without a heading continues the section above. */
#define COMMAND_TABLES(X)                                                                          \
    X("The queue and its jobs", queue_commands)                                                    \
    X(NULL, overview_commands)                                                                     \
    X(NULL, history_commands)                                                                      \
    X("Events, as a resource manager reports them", event_commands)                                \
    X("Projects, users and usage", project_commands)                                               \
    X("Allocations", allocation_commands)                                                          \
    X("The monthly closing", closing_commands)                                                     \
    X("Statements and reports", statement_commands)                                                \
    X(NULL, usage_report_commands)                                                                 \
    X("What the site enforces", limit_commands)                                                    \
    X("Partitions, classes and domains", partition_commands)                                       \
    X("Nodes and clusters", node_commands)                                                         \
    X("Moving in", import_tree_commands)                                                           \
    X(NULL, import_history_commands)                                                               \
    X("Who may do what", access_commands)                                                          \
    X(NULL, certificate_commands)                                                                  \
    X(NULL, audit_commands)                                                                        \
    X("The database", database_commands)                                                           \
    X(NULL, archive_commands)                                                                      \
    X("A leader with standbys", group_commands)                                                    \
    X("The daemon, and simulation", daemon_commands)                                               \
    X(NULL, simulation_commands)

#define TABLE_DECLARATION(heading, commands) extern const Command commands[];
#define TABLE_ROW(heading, commands) {heading, commands},

COMMAND_TABLES(TABLE_DECLARATION)

static const struct {
    const char *heading;
    const Command *commands;
} tables[] = {COMMAND_TABLES(TABLE_ROW)};

const Command *command_next(const Command *previous)
{
    bool is_next = previous == NULL;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const Command *command = tables[i].commands; command->name != NULL; command++) {
            if (is_next) {
                return command;
            }
            is_next = command == previous;
        }
    }
    return NULL;
}

const char *command_heading(const Command *command)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (tables[i].commands == command) {
            return tables[i].heading;
        }
    }
    return NULL;
}

const Command global_options = {
    .parameters = {PARAMETERS(
        {"--socket ADDRESS", VALUE_PATH, "socket", OPTIONAL,
         "The daemon's socket, or tls://HOST:PORT, or a group's with commas between; else "
         "$FAIRSHARED_SOCKET, the config file's address, or " FAIRSHARED_SOCKET "."},
        {"--ca FILE", VALUE_PATH, "ca", OPTIONAL,
         "The authority that signed the daemon's certificate; else the system's."},
        {"--token-file FILE", VALUE_PATH, "token_file", OPTIONAL,
         "Prove who you are by this token; else by $FAIRSHARED_TOKEN."},
        {"--certificate FILE", VALUE_PATH, "certificate", OPTIONAL,
         "Or, over TLS, by this client certificate."},
        {"--key FILE", VALUE_PATH, "key", OPTIONAL, "Its key, unless that is in the same file."},
        {"--munge-socket PATH", VALUE_PATH, "munge_socket", OPTIONAL,
         "Of munged, which is asked over TLS if there is no other proof."},
        {"--json", VALUE_NONE, "json", OPTIONAL,
         "Print the reply as JSON, with amounts in core-seconds."},
        {"--timeout LENGTH", VALUE_DURATION, "timeout", OPTIONAL,
         "How long to wait for the daemon: 30 s unless given, and 0 for ever."},
        {"--help", VALUE_NONE, "help", OPTIONAL, "Describe a command, with examples."},
        {"--version", VALUE_NONE, "version", OPTIONAL, "Print the version."})},
};

/* ---- The help ---- */

enum {
    TEXT_COLUMN = 26
};

const char *const help_notes[] = {
    "A TIME is 2026-07-01T08:00:00Z, a date, or epoch seconds; all times are UTC.",
    "A DATE is a TIME, but a day alone begins in allocation.time_zone.",
    "Core-hours are written 1500, 0.5, 500k, 12M or 12,000,000.",
    "A LENGTH of time is seconds, 90m, 3d or [D-]HH:MM:SS.",
    "Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 daemon not reachable.",
    NULL,
};

static void print_entry(FILE *stream, const char *name, const char *text)
{
    int column = fprintf(stream, "  %-*s ", TEXT_COLUMN - 3, name);
    print_wrapped(stream, text, column, TEXT_COLUMN);
}

static void print_parameters(FILE *stream, const Command *command)
{
    PARAMETERS_FOREACH(at, command) {
        print_entry(stream, at->usage, at->help);
    }
}

void help_print_overview(FILE *stream, const char *noun)
{
    fputs("Usage: fsctl [--socket ADDRESS] [--json] COMMAND\n", stream);
    fputs(noun != NULL ? "\nCommands:\n" : "", stream);
    for (const Command *at = command_next(NULL); at != NULL; at = command_next(at)) {
        if (noun == NULL && command_heading(at) != NULL) {
            fprintf(stream, "\n%s:\n", command_heading(at));
        }
        if (noun == NULL || command_has_noun(at, noun)) {
            print_entry(stream, at->name, at->summary);
        }
    }
    if (noun == NULL) {
        fputs("\nOptions of every command:\n", stream);
        print_parameters(stream, &global_options);
        fputs("\nThe config file is $FAIRSHARED_CLIENT_CONFIG, or else\n" FAIRSHARED_CLIENT_CONFIG
              ".\n\n",
              stream);
        for (const char *const *note = help_notes; *note != NULL; note++) {
            fprintf(stream, "%s\n", *note);
        }
    }
    fputs("\nfsctl help COMMAND describes one, with examples.\n", stream);
}

TextBuffer help_usage(const Command *command)
{
    TextBuffer usage = {0};
    bool has_options = false;
    text_append(&usage, "fsctl %s", command->name);
    PARAMETERS_FOREACH(at, command) {
        if (at->role == REQUIRED || at->role == REQUIRED_UNLESS_DRY_RUN) {
            text_append(&usage, " %s", at->usage);
        } else if (!parameter_is_option(at)) {
            text_append(&usage, " [%s]", at->usage);
        } else {
            has_options = true;
        }
    }
    if (has_options) {
        text_append(&usage, command->needs_an_option ? " OPTION..." : " [OPTION]...");
    }
    text_append(&usage, "\n");
    return usage;
}

void help_print_command(const Command *command)
{
    TextBuffer usage = help_usage(command);
    printf("Usage: %s", usage.items);
    ARRAY_FREE(usage);
    print_wrapped(stdout, command->summary, 0, 0);
    if (command->details != NULL) {
        putchar('\n');
        print_wrapped(stdout, command->details, 0, 0);
    }
    if (command->parameters[0] != NULL) {
        putchar('\n');
        print_parameters(stdout, command);
    }
    puts("\nExamples:");
    for (const char *line = command->examples; *line != '\0'; line = strchr(line, '\n') + 1) {
        printf("  %.*s\n", (int)strcspn(line, "\n"), line);
    }
}
