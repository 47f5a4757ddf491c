#include "client/fsctl/command.h"

#include "lib/common/memory.h"

/* The list that each file of commands/ defines, ended by an empty command, in the order of help.
 * A NULL heading goes on under the one before. */
#define SUBJECT_LIST(X)                                                                            \
    X("The queue and its jobs", queue_commands)                                                    \
    X(NULL, explain_commands)                                                                      \
    X(NULL, overview_commands)                                                                     \
    X(NULL, page_commands)                                                                         \
    X(NULL, history_commands)                                                                      \
    X("Events, as a resource manager reports them", job_commands)                                  \
    X(NULL, sync_commands)                                                                         \
    X("Projects, users and usage", share_commands)                                                 \
    X(NULL, tree_commands)                                                                         \
    X(NULL, charge_commands)                                                                       \
    X(NULL, refund_commands)                                                                       \
    X("Allocations", balance_commands)                                                             \
    X(NULL, ledger_commands)                                                                       \
    X(NULL, import_awards_commands)                                                                \
    X("The monthly closing", closing_commands)                                                     \
    X(NULL, forecast_commands)                                                                     \
    X("Statements and reports", statement_commands)                                                \
    X(NULL, report_commands)                                                                       \
    X("What the site enforces", limit_commands)                                                    \
    X(NULL, expedite_commands)                                                                     \
    X(NULL, booking_commands)                                                                      \
    X("Partitions, classes and domains", partition_commands)                                       \
    X(NULL, class_commands)                                                                        \
    X(NULL, domain_commands)                                                                       \
    X("Moving in", import_tree_commands)                                                           \
    X(NULL, export_tree_commands)                                                                  \
    X(NULL, import_history_commands)                                                               \
    X(NULL, import_commands)                                                                       \
    X("Who may do what", role_commands)                                                            \
    X(NULL, token_commands)                                                                        \
    X(NULL, certificate_commands)                                                                  \
    X(NULL, audit_commands)                                                                        \
    X("The database", backup_commands)                                                             \
    X(NULL, verify_commands)                                                                       \
    X(NULL, archive_commands)                                                                      \
    X("A leader with standbys", group_commands)                                                    \
    X("The daemon, and simulation", daemon_commands)                                               \
    X(NULL, replay_commands)                                                                       \
    X(NULL, compare_commands)

#define SUBJECT_DECLARATION(heading, commands) extern const Command commands[];
#define SUBJECT_ROW(heading, commands) {heading, commands},

SUBJECT_LIST(SUBJECT_DECLARATION)

static const struct {
    const char *heading;
    const Command *commands;
} subjects[] = {SUBJECT_LIST(SUBJECT_ROW)};

const char *command_heading(const Command *command)
{
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        if (subjects[i].commands == command) {
            return subjects[i].heading;
        }
    }
    return NULL;
}

const Command *command_next(const Command *previous)
{
    bool is_next = previous == NULL;
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        for (const Command *command = subjects[i].commands; command->name != NULL; command++) {
            if (is_next) {
                return command;
            }
            is_next = command == previous;
        }
    }
    return NULL;
}

const Parameter *parameter_next(const Command *command, const Parameter *previous)
{
    bool is_next = previous == NULL;
    for (size_t i = 0; i < PARAMETER_GROUPS_MAX && command->parameters[i] != NULL; i++) {
        for (const Parameter *at = command->parameters[i]; at->usage != NULL; at++) {
            if (is_next) {
                return at;
            }
            is_next = at == previous;
        }
    }
    return NULL;
}

ExitStatus command_call(Session *session, const Command *command, Arguments *arguments)
{
    bool prints_csv = false;
    if (arguments_take_csv(arguments, session, &prints_csv) != EXIT_DONE) {
        return EXIT_USAGE;
    }
    ProtobufCMessage *response = NULL;
    ExitStatus status = session_call(session, command->request, arguments->json, &response);
    if (status != EXIT_DONE) {
        return status;
    }
    session_print(session, response, prints_csv ? command->print_csv : command->print);
    if (command->done != NULL && !session->prints_json) {
        const char *subject = json_string_value(json_object_get(arguments->json, "name"));
        printf("%s%s%s\n", command->done, subject != NULL ? " " : "",
               subject != NULL ? subject : "");
    }
    fairshare_free(response);
    return EXIT_DONE;
}

ExitStatus arguments_take_csv(Arguments *arguments, const Session *session, bool *prints_csv)
{
    *prints_csv = arguments_take_flag(arguments, "csv");
    if (*prints_csv && session->prints_json) {
        return session_fail_usage(session, "give --csv or --json, not both");
    }
    return EXIT_DONE;
}

bool arguments_have(const Arguments *arguments, const char *name)
{
    return json_object_get(arguments->json, name) != NULL;
}

bool arguments_take_flag(Arguments *arguments, const char *name)
{
    return json_object_del(arguments->json, name) == 0;
}

OptionalAmount arguments_take_amount(Arguments *arguments, const char *name)
{
    int64_t value = json_integer_value(json_object_get(arguments->json, name));
    return (OptionalAmount){.given = arguments_take_flag(arguments, name), .value = value};
}

const char *arguments_take_path(Arguments *arguments, const char *name)
{
    OptionalAmount position = arguments_take_amount(arguments, name);
    return position.given ? arguments->paths[position.value] : NULL;
}
