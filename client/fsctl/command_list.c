#include "client/fsctl/command_list.h"

#include "lib/common/memory.h"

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
