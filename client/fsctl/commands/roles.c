/* whoami, and role grant, revoke and list. */
#include "client/fsctl/commands/roles.h"

#include "client/fsctl/command.h"
#include "client/output/display.h"
#include "proto/codec/roles.h"

static const char *display_role(Fairshare__V1__Role role)
{
    return (int)role > ROLE_NONE && (int)role < ROLE_COUNT ? role_name((Role)role) : "unknown";
}

const char *display_proof(Fairshare__V1__Proof proof)
{
    return (int)proof >= AUTH_NONE && (int)proof < AUTH_COUNT ? auth_method_name((AuthMethod)proof)
                                                              : "unknown";
}

static const char *scope_of(const Fairshare__V1__Grant *grant)
{
    return text_is_given(grant->cluster) ? grant->cluster : grant->project;
}

void paragraph_add_roles(TextBuffer *paragraph, Fairshare__V1__Grant *const *grants, size_t count)
{
    text_append(paragraph, "%s", count == 0 ? "ordinary user" : "");
    for (size_t i = 0; i < count; i++) {
        const char *scope = scope_of(grants[i]);
        text_append(paragraph, "%s%s%s%s", i > 0 ? ", " : "", display_role(grants[i]->role),
                    text_is_given(scope) ? " of " : "", scope);
    }
}

static void print_caller(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__GetCallerResponse *caller = response;
    TextBuffer paragraph = {0};
    text_append(&paragraph, "%s, known by %s: ", caller->name, display_proof(caller->proof));
    paragraph_add_roles(&paragraph, caller->grants, caller->n_grants);
    paragraph_print(&paragraph, 2);
}

static void print_roles(const Session *session, const void *response)
{
    (void)session;
    static const Column columns[] = {{"NAME", 0}, {"ROLE", COLUMN_WHOLE}, {"OF", COLUMN_IF_USED}};
    const Fairshare__V1__ListRolesResponse *list = response;
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < list->n_grants; i++) {
        table_add_row(&table, 0);
        table_add_cell(&table, list->grants[i]->name);
        table_add_cell(&table, display_role(list->grants[i]->role));
        table_add_cell(&table, scope_of(list->grants[i]));
    }
    table_print(&table);
    fputs(list->n_grants == 0 ? "No roles have been granted\n" : "", stdout);
}

static ExitStatus run_with_role(Session *session, const Command *command, Arguments *arguments)
{
    json_t *grant = json_object_get(arguments->json, "grant");
    const char *word = json_string_value(json_object_get(grant, "role"));
    Role role = role_named(word);
    if (role == ROLE_NONE) {
        Error error;
        error_set(&error, ERROR_INVALID_ARGUMENT,
                  "'%s' is not a role; choose from administrator, resource-manager, closer, "
                  "coordinator, reader",
                  word);
        return session_fail(session, EXIT_USAGE, &error);
    }
    json_object_set_new(grant, "role", json_integer(role));
    return command_call(session, command, arguments);
}

static const Parameter grant_parameters[] = {
    {"ROLE", VALUE_TEXT, "grant.role", REQUIRED,
     "administrator, resource-manager, closer, coordinator or reader."},
    {"NAME", VALUE_TEXT, "grant.name", REQUIRED,
     "A user's name, a certificate's common name, or the name of a token."},
    {"--cluster NAME", VALUE_TEXT, "grant.cluster", OPTIONAL, "A resource manager's cluster."},
    {"--project P", VALUE_TEXT, "grant.project", OPTIONAL, "A coordinator's project."},
    {0},
};

const Command role_commands[] = {
    {
        .name = "whoami",
        .summary = "Say who the daemon takes you for, and with which roles.",
        .examples = "fsctl whoami\n",
        .request = REQUEST(get_caller),
        .print = print_caller,
    },
    {
        .name = "role list",
        .summary = "List who has which role.",
        .details = "Root and the daemon's own user are not listed: on the Unix socket they are "
                   "always administrators.",
        .examples = "fsctl role list\n",
        .request = REQUEST(list_roles),
        .print = print_roles,
    },
    {
        .name = "role grant",
        .summary = "Give a role to a name.",
        .details = "The name has it however it is proved: on the Unix socket, by MUNGE, by a "
                   "certificate or by a token.",
        .examples = "fsctl role grant coordinator ada --project physics\n"
                    "fsctl role grant resource-manager slurm-east --cluster east\n"
                    "fsctl role grant closer cron\n",
        .parameters = {grant_parameters},
        .request = REQUEST(grant_role),
        .run = run_with_role,
        .done = "Granted the role",
    },
    {
        .name = "role revoke",
        .summary = "Take a role away.",
        .examples = "fsctl role revoke coordinator ada --project physics\n",
        .parameters = {grant_parameters},
        .request = REQUEST(revoke_role),
        .run = run_with_role,
        .done = "Revoked the role",
    },
    {0},
};
