/* certificate init and issue, which need no daemon. */
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/fsctl/certificates/credential.h"
#include "client/fsctl/command.h"
#include "client/libfairshare/address.h"
#include "client/output/paragraph.h"
#include "lib/common/units.h"

#define AUTHORITY_STEM "ca"
#define DAEMON_STEM "daemon"
#define USUAL_PORT "7440"
#define AUTHORITY_LIFETIME (3650 * SECONDS_PER_DAY)
#define USUAL_LIFETIME (365 * SECONDS_PER_DAY)

enum {
    COMMON_NAME_LENGTH_MAX = 64 /* by RFC 5280 */
};

/* One certificate that is to be made, and then what became of it. */
typedef struct {
    Subject subject;
    const char *stem;
    char folder[PATH_MAX]; /* in full, since it goes into config files */
    int64_t expiry_time;
} Order;

static bool make_authority(Credential *authority, const char *folder, Error *error)
{
    /* Dated, to tell it from the one that it replaces. */
    ShortText name = units_format("fairshared authority %s", units_format_time(time(NULL)).text);
    Subject subject = {PURPOSE_AUTHORITY, name.text, .lifetime = AUTHORITY_LIFETIME};
    return credential_make(authority, &subject, NULL, error) &&
           credential_save(authority, folder, AUTHORITY_STEM, error);
}

static bool fill_order(Order *order, const char *folder, Error *error)
{
    bool is_for_daemon = order->subject.purpose == PURPOSE_DAEMON;
    if ((is_for_daemon && mkdir(folder, 0755) != 0 && errno != EEXIST) ||
        realpath(folder, order->folder) == NULL) {
        return FAIL(error, ERROR_NOT_FOUND, "cannot use the folder %s: %s; %s", folder,
                    strerror(errno),
                    is_for_daemon ? "give one in a folder that you may write to"
                                  : "give that of fsctl certificate init");
    }
    bool is_new = is_for_daemon && !credential_exists(folder, AUTHORITY_STEM);
    if (is_new && credential_exists(folder, DAEMON_STEM)) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "%s has a daemon's certificate from another authority; use a new folder",
                    folder);
    }
    Credential authority = {0};
    Credential made = {0};
    bool is_done = (is_new ? make_authority(&authority, folder, error)
                           : credential_load(&authority, folder, AUTHORITY_STEM, error)) &&
                   credential_make(&made, &order->subject, &authority, error) &&
                   credential_save(&made, folder, order->stem, error);
    order->expiry_time = is_done ? credential_expiry_time(&made) : 0;
    credential_free(&made);
    credential_free(&authority);
    return is_done;
}

static ExitStatus place_order(const Session *session, Order *order, Arguments *arguments)
{
    OptionalAmount lifetime = arguments_take_amount(arguments, "lifetime");
    order->subject.lifetime = lifetime.given ? lifetime.value : USUAL_LIFETIME;
    if (order->subject.lifetime == 0) {
        return session_fail_usage(session, "give --lifetime with a second or more");
    }
    Error error;
    if (!fill_order(order, arguments_take_path(arguments, "folder"), &error)) {
        return session_fail(session, EXIT_REFUSED, &error);
    }
    if (session->prints_json) {
        print_json(json_pack("{so* so* so* ss}", "ca",
                             json_sprintf("%s/" AUTHORITY_STEM ".crt", order->folder),
                             "certificate", json_sprintf("%s/%s.crt", order->folder, order->stem),
                             "key", json_sprintf("%s/%s.key", order->folder, order->stem),
                             "expiry_time",
                             units_format("%lld", (long long)order->expiry_time).text),
                   JSON_INDENT(2));
    }
    return EXIT_DONE;
}

/* The daemon's names, in three forms. */
typedef struct {
    TextBuffer for_openssl;
    TextBuffer for_people;
    TextBuffer first_address;
    bool is_first_ipv6;
} Names;

/* A name is good if a client could connect by it. */
static bool add_name(Names *names, const char *name, Error *error)
{
    bool is_six = strchr(name, ':') != NULL && name[0] != '[';
    TextBuffer url = {0};
    text_append(&url, "tls://%s%s%s:" USUAL_PORT, is_six ? "[" : "", name, is_six ? "]" : "");
    Address address;
    bool is_good = address_parse(url.items, &address, error);
    bool is_first = names->first_address.count == 0;
    if (is_good) {
        text_append(&names->for_openssl, "%s%s:%s", is_first ? "" : ",",
                    address.is_numeric ? "IP" : "DNS", address.host);
        text_append(&names->for_people, "%s%s", is_first ? "" : ", ", address.host);
    }
    if (is_good && is_first) {
        text_append(&names->first_address, "%s", url.items);
        names->is_first_ipv6 = strchr(address.host, ':') != NULL;
    }
    ARRAY_FREE(url);
    return is_good || FAIL(error, ERROR_INVALID_ARGUMENT,
                           "'%s' is neither a host's name nor an IP address; give --names without "
                           "ports or wildcards",
                           name);
}

static bool gather_names(Names *names, Arguments *arguments, Error *error)
{
    if (!arguments_have(arguments, "names")) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof(host) - 1);
        bool has_own = host[0] != '\0' && strcmp(host, "localhost") != 0;
        json_object_set_new(
            arguments->json, "names",
            json_pack("[s* s s s]", has_own ? host : NULL, "localhost", "127.0.0.1", "::1"));
    }
    const json_t *given = json_object_get(arguments->json, "names");
    for (size_t i = 0; i < json_array_size(given); i++) {
        if (!add_name(names, json_string_value(json_array_get(given, i)), error)) {
            return false;
        }
    }
    return true;
}

static void print_made(const Order *order, const char *whom, const char *advice)
{
    TextBuffer paragraph = {0};
    text_append(&paragraph, "Made a certificate for %s, until %s. %s", whom,
                units_format_time(order->expiry_time).text, advice);
    paragraph_print(&paragraph, 0);
}

static void print_daemon_settings(const Order *order, const Names *names)
{
    const char *folder = order->folder;
    print_made(order, names->for_people.items,
               "The daemon's user must be able to read daemon.key. Whoever can read ca.key can "
               "pose as anybody.");
    printf("\n# For the daemon's fairshared.conf:\n"
           "[network]\nlisten = tls://0.0.0.0:" USUAL_PORT "%s\n"
           "[tls]\ncertificate = %s/daemon.crt\nkey = %s/daemon.key\nclient_ca = %s/ca.crt\n",
           names->is_first_ipv6 ? ", tls://[::]:" USUAL_PORT : "", folder, folder, folder);
    printf("\n# For client.conf on other hosts, with a copy of ca.crt:\n"
           "address = %s\nca = %s/ca.crt\n",
           names->first_address.items, folder);
}

static ExitStatus run_init(Session *session, const Command *command, Arguments *arguments)
{
    (void)command;
    Names names = {0};
    Error error;
    ExitStatus status = EXIT_USAGE;
    if (gather_names(&names, arguments, &error)) {
        Order order = {{PURPOSE_DAEMON, "fairshared", names.for_openssl.items, 0},
                       .stem = DAEMON_STEM};
        status = place_order(session, &order, arguments);
        if (status == EXIT_DONE && !session->prints_json) {
            print_daemon_settings(&order, &names);
        }
    } else {
        session_fail(session, status, &error);
    }
    ARRAY_FREE(names.for_openssl);
    ARRAY_FREE(names.for_people);
    ARRAY_FREE(names.first_address);
    return status;
}

static ExitStatus run_issue(Session *session, const Command *command, Arguments *arguments)
{
    (void)command;
    const char *name = json_string_value(json_object_get(arguments->json, "name"));
    if (strlen(name) > COMMON_NAME_LENGTH_MAX || strpbrk(name, "/#;") != NULL) {
        return session_fail_usage(session, "give a NAME of up to 64 bytes, without /, # or ;");
    }
    char stem[sizeof("client-") + COMMON_NAME_LENGTH_MAX];
    snprintf(stem, sizeof(stem), "client-%s", name);
    Order order = {{PURPOSE_CLIENT, name, NULL, 0}, .stem = stem};
    ExitStatus status = place_order(session, &order, arguments);
    if (status == EXIT_DONE && !session->prints_json) {
        print_made(&order, name, "Whoever has its key has the roles of that name.");
        printf("\n# For client.conf on its host, with copies of the two files:\n"
               "certificate = %s/%s.crt\nkey = %s/%s.key\n",
               order.folder, stem, order.folder, stem);
    }
    return status;
}

static const Parameter lifetime_option[] = {
    {"--lifetime LENGTH", VALUE_DURATION, "lifetime", OPTIONAL,
     "For how long it works; 365d unless given."},
    {0},
};

const Command certificate_commands[] = {
    {
        .name = "certificate init",
        .summary = "Make a private authority, and the daemon's certificate.",
        .details =
            "It prints the settings for the daemon and its clients, and replaces no file. To "
            "renew, move daemon.crt and daemon.key away and run it again: the folder's "
            "authority, which lasts ten years, is kept.",
        .examples = "fsctl certificate init tls\n"
                    "fsctl certificate init site-tls --names fairshare.example.org,192.0.2.7\n",
        .parameters = {PARAMETERS({"FOLDER", VALUE_PATH, "folder", REQUIRED,
                                   "Where the files go. It is made if need be."},
                                  {"--names NAMES", VALUE_NAMES, "names", OPTIONAL,
                                   "The names and IP addresses by which clients reach the daemon; "
                                   "else this host's name, localhost, 127.0.0.1 and ::1."}),
                       lifetime_option},
        .run = run_init,
    },
    {
        .name = "certificate issue",
        .summary = "Make a client certificate, signed by that authority.",
        .details = "A certificate cannot be revoked. Take the roles from its name instead.",
        .examples = "fsctl certificate issue tls east-bridge --lifetime 730d\n",
        .parameters = {PARAMETERS({"FOLDER", VALUE_PATH, "folder", REQUIRED,
                                   "That of fsctl certificate init. The files go there too."},
                                  {"NAME", VALUE_TEXT, "name", REQUIRED,
                                   "Whom the daemon takes its holder for."}),
                       lifetime_option},
        .run = run_issue,
    },
    {0},
};
