/* The commands that manage roles and tokens, and the one that lists the audit log. */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/display.h"
#include "proto/codec/digest.h"
#include "proto/codec/roles.h"

/* ---- Roles ---- */

static const char *display_role(Fairshare__V1__Role role)
{
    return (int)role > ROLE_NONE && (int)role < ROLE_COUNT ? role_name((Role)role) : "unknown";
}

static const char *display_authentication(Fairshare__V1__Proof proof)
{
    return (int)proof >= AUTH_NONE && (int)proof < AUTH_COUNT ? auth_method_name((AuthMethod)proof)
                                                              : "unknown";
}

static const char *cluster_or_project_of(const Fairshare__V1__Grant *grant)
{
    return text_is_given(grant->cluster) ? grant->cluster : grant->project;
}

/* Adds text such as "coordinator of physics, reader", or "ordinary user" if there are no roles. */
static void paragraph_add_roles(TextBuffer *paragraph, Fairshare__V1__Grant *const *grants,
                                size_t count)
{
    text_append(paragraph, "%s", count == 0 ? "ordinary user" : "");
    for (size_t i = 0; i < count; i++) {
        const char *scope = cluster_or_project_of(grants[i]);
        text_append(paragraph, "%s%s%s%s", i > 0 ? ", " : "", display_role(grants[i]->role),
                    text_is_given(scope) ? " of " : "", scope);
    }
}

static void print_caller(const void *response)
{
    const Fairshare__V1__GetCallerResponse *caller = response;
    TextBuffer paragraph = {0};
    text_append(&paragraph, "%s, known by %s: ", caller->name,
                display_authentication(caller->proof));
    paragraph_add_roles(&paragraph, caller->grants, caller->n_grants);
    paragraph_print(&paragraph, 2);
}

static void fill_role(Table *table, const void *item)
{
    const Fairshare__V1__Grant *grant = item;
    table_add_cell(table, "NAME", 0, grant->name);
    table_add_cell(table, "ROLE", COLUMN_WHOLE, display_role(grant->role));
    table_add_cell(table, "OF", COLUMN_IF_USED, cluster_or_project_of(grant));
}

static bool run_role_command(Session *session, Arguments *arguments, Error *error)
{
    json_t *grant = json_object_get(arguments->json, "grant");
    const char *word = json_string_value(json_object_get(grant, "role"));
    Role role = role_named(word);
    if (role == ROLE_NONE) {
        return FAIL_USAGE(
            session, error,
            "'%s' is not a role; choose from administrator, resource-manager, closer, "
            "coordinator, reader",
            word);
    }
    json_object_set_new(grant, "role", json_integer(role));
    return command_call(session, arguments, error);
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

/* ---- Tokens ---- */

/* The prefix lets a scanner for leaked secrets recognise a token. */
typedef struct {
    char text[sizeof("fairshared_") + 64];
} Secret;

static bool make_secret(Secret *secret, Error *error)
{
    uint64_t words[4];
    if (getentropy(words, sizeof(words)) != 0) {
        return FAIL(error, ERROR_INTERNAL, "cannot get random bytes: %s", strerror(errno));
    }
    snprintf(secret->text, sizeof(secret->text),
             "fairshared_%016" PRIx64 "%016" PRIx64 "%016" PRIx64 "%016" PRIx64, words[0], words[1],
             words[2], words[3]);
    return true;
}

/* Only the secret goes to standard output, so that it can be redirected to a file. `secret` is NULL
 * if the user gave --hash. */
static void print_added_token(const Fairshare__V1__AddTokenResponse *added, const char *secret)
{
    TextBuffer paragraph = {0};
    text_append(&paragraph, "Added token %" PRId64 " for %s (", added->token->id,
                added->token->name);
    paragraph_add_roles(&paragraph, added->grants, added->n_grants);
    text_append(&paragraph, "), until %s.%s", units_format_time(added->token->expiry_time).text,
                secret != NULL ? " Its secret is not shown again." : "");
    print_wrapped(secret != NULL ? stderr : stdout, paragraph.items, 0, 0);
    ARRAY_FREE(paragraph);
    if (secret != NULL) {
        puts(secret);
    }
}

/* If standard output is a file, the shell has usually created it readable by everybody. */
static void make_output_private(void)
{
    struct stat output;
    if (fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode) &&
        fchmod(STDOUT_FILENO, output.st_mode & S_IRWXU) != 0) {
        print_warning("others may be able to read the file with the secret; check its mode");
    }
}

static bool run_token_add(Session *session, Arguments *arguments, Error *error)
{
    if (arguments_have_zero(arguments, "lifetime")) {
        return FAIL_USAGE(session, error, "give --lifetime with a second or more");
    }
    Secret secret = {""};
    if (!arguments_have(arguments, "hash")) {
        if (!make_secret(&secret, error)) {
            return false;
        }
        json_object_set_new(arguments->json, "hash", json_string(token_hash(secret.text).text));
    }
    const Fairshare__V1__AddTokenResponse *added = command_send(session, arguments, error);
    if (added == NULL) {
        return false;
    }
    const char *shown = text_is_given(secret.text) ? secret.text : NULL;
    if (shown != NULL) {
        make_output_private();
    }
    if (session->prints_json) {
        json_t *json = message_to_json(&added->base);
        json_object_update_new(json, json_pack("{ss*}", "secret", shown));
        print_json(json, JSON_INDENT(2));
    } else {
        print_added_token(added, shown);
    }
    return true;
}

static void fill_token(Table *table, const void *item)
{
    const Fairshare__V1__Token *token = item;
    table_add_number(table, "ID", 0, units_format("%" PRId64, token->id));
    table_add_cell(table, "NAME", 0, token->name);
    table_add_cell(table, "EXPIRES", COLUMN_WHOLE, display_time(token->expiry_time).text);
    table_add_cell(table, "REVOKED", COLUMN_WHOLE | COLUMN_IF_USED,
                   display_time(token->revocation_time).text);
    table_add_cell(table, "ADDED", COLUMN_WHOLE | COLUMN_OPTIONAL,
                   display_time(token->entry_time).text);
    table_add_cell(table, "BY", COLUMN_OPTIONAL, token->author);
    table_add_cell(table, "REASON", COLUMN_IF_USED | COLUMN_SECONDARY, token->reason);
}

/* ---- The audit log ---- */

static void fill_audit_record(Table *table, const void *item)
{
    const Fairshare__V1__AuditRecord *record = item;
    table_add_cell(table, "TIME", COLUMN_WHOLE, display_time(record->time).text);
    table_add_cell(table, "BY", 0, record->author);
    table_add_cell(table, "PROOF", COLUMN_IF_USED | COLUMN_OPTIONAL,
                   display_authentication(record->proof));
    table_add_cell(table, "FROM", COLUMN_IF_USED | COLUMN_OPTIONAL, record->address);
    table_add_cell(table, "METHOD", COLUMN_WHOLE, record->method);
    table_add_cell(table, "REQUEST", 0, record->request);
}

static void print_audit_ending(const void *response, int64_t shown, bool is_at_limit)
{
    const Fairshare__V1__ListAuditResponse *page = response;
    if (shown > 0 && is_at_limit && text_is_given(page->next_page_token)) {
        puts("\nThere are earlier changes; give --limit N or --all");
    }
}

const Command access_commands[] = {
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
        .list = {"grants", .fill_row = fill_role, .if_empty = "No roles have been granted"},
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
        .run = run_role_command,
        .done = "Granted the role",
    },
    {
        .name = "role revoke",
        .summary = "Take a role away.",
        .examples = "fsctl role revoke coordinator ada --project physics\n",
        .parameters = {grant_parameters},
        .request = REQUEST(revoke_role),
        .run = run_role_command,
        .done = "Revoked the role",
    },
    {
        .name = "token list",
        .summary = "List your tokens or, as an administrator, all of them.",
        .examples = "fsctl token list\n",
        .parameters = {PARAMETERS({"--ended", VALUE_NONE, "ended", OPTIONAL,
                                   "Also those that have expired or were revoked."})},
        .request = REQUEST(list_tokens),
        .list = {"tokens", .fill_row = fill_token, .if_empty = "There are no tokens"},
    },
    {
        .name = "token add",
        .summary = "Make a token, and print its secret.",
        .details = "Whoever presents the secret is taken for NAME, and has the roles of that name. "
                   "The daemon gets only its hash.",
        .examples = "fsctl token add cron --lifetime 365d --reason 'Monthly closing'\n"
                    "fsctl token add --lifetime 8h\n",
        .parameters = {PARAMETERS({"NAME", VALUE_TEXT, "name", OPTIONAL,
                                   "Whom it stands for, if not you. That takes an administrator."},
                                  {"--lifetime LENGTH", VALUE_DURATION, "lifetime", OPTIONAL,
                                   "For how long it works; 90d unless given."},
                                  {"--hash HEX", VALUE_TEXT, "hash", OPTIONAL,
                                   "The SHA-256 of a secret that was made elsewhere."},
                                  REASON_OPTION)},
        .request = REQUEST(add_token),
        .run = run_token_add,
    },
    {
        .name = "token revoke",
        .summary = "End a token at once.",
        .examples = "fsctl token revoke 1\n",
        .parameters = {PARAMETERS(
            {"TOKEN", VALUE_COUNT, "id", REQUIRED, "Its number, as fsctl token list shows it."})},
        .request = REQUEST(revoke_token),
        .done = "Revoked the token",
    },
    {0},
};

const Command audit_commands[] = {
    {
        .name = "audit",
        .summary = "List administrative changes, the latest first.",
        .examples = "fsctl audit\n"
                    "fsctl audit --about physics --since 2026-07-01 --all\n"
                    "fsctl --json audit --method GrantRole\n",
        .parameters = {PARAMETERS(
                           {"--about NAME", VALUE_TEXT, "about", OPTIONAL,
                            "Only requests that name this project, user, job or other thing."},
                           {"--author NAME", VALUE_TEXT, "author", OPTIONAL, "Only this caller's."},
                           {"--method METHOD", VALUE_TEXT, "method", OPTIONAL,
                            "Only those by this method, such as AddEntry."},
                           {"--since TIME", VALUE_TIME, "since", OPTIONAL, "Only from then on."},
                           {"--until TIME", VALUE_TIME_ABOVE_ZERO, "until", OPTIONAL,
                            "Only before then."}),
                       LIMIT_PARAMETERS},
        .request = REQUEST(list_audit),
        .list = {"records", fill_audit_record, "No changes match",
                 .print_ending = print_audit_ending},
    },
    {0},
};
