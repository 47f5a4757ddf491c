#include "client/fsctl/framework/command.h"

#include "lib/common/memory.h"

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

bool command_has_noun(const Command *command, const char *noun)
{
    size_t length = strlen(noun);
    return strncmp(command->name, noun, length) == 0 && command->name[length] == ' ';
}

const char *command_verb(const Command *command)
{
    const char *space = strchr(command->name, ' ');
    return space != NULL ? space + 1 : "";
}

ExitStatus command_call(Session *session, const Command *command, Arguments *arguments)
{
    bool prints_csv = false;
    if (arguments_take_csv(arguments, session, &prints_csv) != EXIT_DONE) {
        return EXIT_USAGE;
    }
    ProtobufCMessage *response = NULL;
    ExitStatus status = session_call_json(session, command->request, arguments->json, &response);
    if (status != EXIT_DONE) {
        return status;
    }
    session_print(session, response, prints_csv ? command->print_csv : command->print);
    if (command->done != NULL && !session->prints_json) {
        const char *name = arguments_text(arguments, "name");
        printf("%s%s%s\n", command->done, name != NULL ? " " : "", name != NULL ? name : "");
    }
    bool is_failure = command->is_failure != NULL && command->is_failure(response);
    fairshare_free(response);
    return is_failure ? EXIT_REFUSED : EXIT_DONE;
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

bool arguments_have_zero(const Arguments *arguments, const char *name)
{
    const json_t *value = json_object_get(arguments->json, name);
    return value != NULL && json_integer_value(value) == 0;
}

const char *arguments_text(const Arguments *arguments, const char *name)
{
    return json_string_value(json_object_get(arguments->json, name));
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

/* ---- Listings that come in pages ---- */

enum {
    LIMIT_DEFAULT = 100,
    PAGE_SIZE = 10000,
};

typedef struct {
    const Listing *listing;
    int64_t limit;
    Table *table;
    int64_t count; /* of the items in the earlier pages */
    bool is_first;
    bool is_last;
} Pager;

static const ProtobufCFieldDescriptor *field_named(const ProtobufCMessage *page, const char *name)
{
    return protobuf_c_message_descriptor_get_field_by_name(page->descriptor, name);
}

/* Prints the page's other fields and opens the list. The items and the token come later. */
static void print_json_opening(json_t *page, const char *field)
{
    puts("{");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(page, key, value) {
        if (strcmp(key, field) != 0 && strcmp(key, "next_page_token") != 0) {
            printf("  \"%s\": ", key);
            json_dumpf(value, stdout, JSON_ENCODE_ANY);
            puts(",");
        }
    }
    printf("  \"%s\": [", field);
}

static void print_json_page(const Pager *pager, const ProtobufCMessage *message)
{
    json_t *page = message_to_json(message);
    if (pager->is_first) {
        print_json_opening(page, pager->listing->field);
    }
    const json_t *items = json_object_get(page, pager->listing->field);
    for (size_t i = 0; i < json_array_size(items); i++) {
        char *item = json_dumps(json_array_get(items, i), 0);
        printf("%s\n    %s", pager->count > 0 || i > 0 ? "," : "", item);
        free(item);
    }
    if (pager->is_last) {
        fputs("\n  ],\n  \"next_page_token\": ", stdout);
        json_dumpf(json_object_get(page, "next_page_token"), stdout, JSON_ENCODE_ANY);
        puts("\n}");
    }
    json_decref(page);
}

static void add_table_page(Pager *pager, const ProtobufCMessage *page, int64_t total)
{
    pager->listing->add_rows(pager->table, page);
    if (pager->is_last) {
        table_print(pager->table);
        pager->table = NULL;
        pager->listing->print_ending(page, total, total >= pager->limit);
    }
}

static ExitStatus fetch_page(const Session *session, const Command *command, json_t *request,
                             Pager *pager)
{
    int64_t most = pager->listing->daemon_applies_limit ? INT64_MAX : pager->limit;
    json_object_set_new(request, "page_size",
                        json_integer(amount_min(most - pager->count, PAGE_SIZE)));
    /* A later failure must not put a second JSON text inside the first. */
    Session caller = *session;
    caller.prints_json = session->prints_json && pager->is_first;
    ProtobufCMessage *page = NULL;
    ExitStatus status = session_call_json(&caller, command->request, request, &page);
    if (status != EXIT_DONE) {
        return status;
    }
    int64_t total =
        pager->count + (int64_t)field_value_count(page, field_named(page, pager->listing->field));
    const char *const *token = field_value(page, field_named(page, "next_page_token"), 0);
    pager->is_last = total >= most || !text_is_given(*token);
    if (session->prints_json) {
        print_json_page(pager, page);
    } else {
        add_table_page(pager, page, total);
    }
    pager->is_first = false;
    pager->count = total;
    json_object_set_new(request, "page_token", json_string(*token));
    fairshare_free(page);
    return EXIT_DONE;
}

ExitStatus command_list_pages(const Session *session, const Command *command, Arguments *arguments,
                              const Listing *listing)
{
    OptionalAmount limit = arguments_take_amount(arguments, "limit");
    bool wants_all = arguments_take_flag(arguments, "all");
    if (limit.given && (wants_all || limit.value == 0)) {
        return session_fail_usage(session, "give --limit with 1 or more, or --all");
    }
    Pager pager = {
        .listing = listing,
        .limit = wants_all ? INT64_MAX : amount_or(limit, LIMIT_DEFAULT),
        .table = table_create(listing->columns, listing->column_count),
        .is_first = true,
    };
    if (listing->daemon_applies_limit && !wants_all) {
        json_object_set_new(arguments->json, "limit", json_integer(pager.limit));
    }
    ExitStatus status = EXIT_DONE;
    while (status == EXIT_DONE && !pager.is_last) {
        status = fetch_page(session, command, arguments->json, &pager);
    }
    table_free(pager.table);
    return status;
}
