#include "client/fsctl/command.h"

#include "lib/base/memory.h"

static const Command *const subjects[] = {
    queue_commands, job_commands,    history_commands, tree_commands,   partition_commands,
    class_commands, domain_commands, sync_commands,    daemon_commands, replay_commands,
};

const Command *command_next(const Command *previous)
{
    bool is_next = previous == NULL;
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        for (const Command *command = subjects[i]; command->name != NULL; command++) {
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
    ProtobufCMessage *response = NULL;
    ExitStatus status = session_call(session, command->request, arguments->json, &response);
    if (status != EXIT_DONE) {
        return status;
    }
    session_print(session, response, command->print);
    if (command->done != NULL && !session->prints_json) {
        const char *subject = json_string_value(json_object_get(arguments->json, "name"));
        printf("%s%s%s\n", command->done, subject != NULL ? " " : "",
               subject != NULL ? subject : "");
    }
    fairshare_free(response);
    return EXIT_DONE;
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
