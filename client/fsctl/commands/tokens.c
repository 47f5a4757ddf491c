/* token add, revoke and list. */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/commands/roles.h"
#include "client/output/display.h"
#include "proto/codec/digest.h"

/* The prefix lets a scanner for leaked secrets know one. */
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

/* A secret has standard output to itself, so that it can be sent to a file. */
static void describe_added(const Fairshare__V1__AddTokenResponse *added, bool has_secret)
{
    TextBuffer paragraph = {0};
    text_append(&paragraph, "Added token %" PRId64 " for %s (", added->token->id,
                added->token->name);
    paragraph_add_roles(&paragraph, added->grants, added->n_grants);
    text_append(&paragraph, "), until %s.%s", units_format_time(added->token->expiry_time).text,
                has_secret ? " Its secret is not shown again." : "");
    print_wrapped(has_secret ? stderr : stdout, paragraph.items, 0, 0);
    ARRAY_FREE(paragraph);
}

/* The shell makes a file by the umask, which mostly lets everybody read it. */
static void make_output_private(void)
{
    struct stat output;
    if (fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode) &&
        fchmod(STDOUT_FILENO, output.st_mode & S_IRWXU) != 0) {
        print_warning("others may be able to read the file with the secret; check its mode");
    }
}

static void print_added(const Session *session, const Fairshare__V1__AddTokenResponse *added,
                        const char *secret)
{
    if (text_is_given(secret)) {
        make_output_private();
    }
    if (session->prints_json) {
        json_t *json = message_to_json(&added->base);
        if (text_is_given(secret)) {
            json_object_set_new(json, "secret", json_string(secret));
        }
        print_json(json, JSON_INDENT(2));
        return;
    }
    describe_added(added, text_is_given(secret));
    if (text_is_given(secret)) {
        puts(secret);
    }
}

static ExitStatus run_add(Session *session, const Command *command, Arguments *arguments)
{
    const json_t *lifetime = json_object_get(arguments->json, "lifetime");
    if (lifetime != NULL && json_integer_value(lifetime) == 0) {
        return session_fail_usage(session, "give --lifetime with a second or more");
    }
    Secret secret = {""};
    if (!arguments_have(arguments, "hash")) {
        Error error;
        if (!make_secret(&secret, &error)) {
            return session_fail(session, EXIT_REFUSED, &error);
        }
        json_object_set_new(arguments->json, "hash", json_string(token_hash(secret.text).text));
    }
    ProtobufCMessage *response = NULL;
    ExitStatus status = session_call(session, command->request, arguments->json, &response);
    if (status == EXIT_DONE) {
        print_added(session, (const Fairshare__V1__AddTokenResponse *)response, secret.text);
        fairshare_free(response);
    }
    return status;
}

static void print_tokens(const Session *session, const void *response)
{
    (void)session;
    static const Column columns[] = {
        {"ID", COLUMN_RIGHT},
        {"NAME", 0},
        {"EXPIRES", COLUMN_WHOLE},
        {"REVOKED", COLUMN_WHOLE | COLUMN_IF_USED},
        {"ADDED", COLUMN_WHOLE | COLUMN_OPTIONAL},
        {"BY", COLUMN_OPTIONAL},
        {"REASON", COLUMN_IF_USED | COLUMN_SECONDARY},
    };
    const Fairshare__V1__ListTokensResponse *list = response;
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < list->n_tokens; i++) {
        const Fairshare__V1__Token *token = list->tokens[i];
        table_add_row(&table, 0);
        table_add_cell(&table, units_format("%" PRId64, token->id).text);
        table_add_cell(&table, token->name);
        table_add_cell(&table, display_time(token->expiry_time).text);
        table_add_cell(&table, display_time(token->revocation_time).text);
        table_add_cell(&table, display_time(token->entry_time).text);
        table_add_cell(&table, token->author);
        table_add_cell(&table, token->reason);
    }
    table_print(&table);
    fputs(list->n_tokens == 0 ? "There are no tokens\n" : "", stdout);
}

const Command token_commands[] = {
    {
        .name = "token list",
        .summary = "List your tokens or, as an administrator, all of them.",
        .examples = "fsctl token list\n",
        .parameters = {PARAMETERS({"--ended", VALUE_NONE, "ended", OPTIONAL,
                                   "Also those that have expired or were revoked."})},
        .request = REQUEST(list_tokens),
        .print = print_tokens,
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
        .run = run_add,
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
