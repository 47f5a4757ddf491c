#include "client/fsctl/framework/command.h"

#include "lib/common/text.h"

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
    return text_starts_with(command->name, noun) && command->name[strlen(noun)] == ' ';
}

const char *command_verb(const Command *command)
{
    const char *space = strchr(command->name, ' ');
    return space != NULL ? space + 1 : "";
}

bool arguments_take_csv(Arguments *arguments, Session *session, Error *error)
{
    session->prints_csv = arguments_take_flag(arguments, "csv");
    return !session->prints_csv || !session->prints_json ||
           FAIL_USAGE(session, error, "give --csv or --json, not both");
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

/* ---- Calling the daemon, and printing its response ---- */

void *command_make_request(Session *session, const Arguments *arguments, Error *error)
{
    const Command *command = arguments->command;
    if (command->preset != NULL) {
        json_t *preset = json_loads(command->preset, 0, NULL);
        json_object_update_recursive(arguments->json, preset);
        json_decref(preset);
    }
    return session_make_request(session, command->request, arguments->json, error);
}

void *command_send(Session *session, const Arguments *arguments, Error *error)
{
    const void *request = command_make_request(session, arguments, error);
    return request != NULL ? session_call(session, request, error) : NULL;
}

static const ProtobufCFieldDescriptor *field_named(const ProtobufCMessage *page, const char *name)
{
    return protobuf_c_message_descriptor_get_field_by_name(page->descriptor, name);
}

static size_t count_items(const Listing *list, const ProtobufCMessage *response)
{
    return field_value_count(response, field_named(response, list->field));
}

static void add_items(Table *table, const Listing *list, const ProtobufCMessage *response)
{
    size_t count = count_items(list, response);
    if (list->add_rows != NULL) {
        list->add_rows(table, response);
    } else if (count > 0) {
        table_add_rows(table, field_value(response, field_named(response, list->field), 0), count,
                       list->fill_row);
    }
}

static void print_list(const Listing *list, Table *table, int64_t item_count)
{
    table_print(table);
    if (item_count == 0 && list->if_empty != NULL) {
        puts(list->if_empty);
    }
}

static void print_for_people(const Session *session, const Arguments *arguments,
                             const void *response)
{
    const Command *command = arguments->command;
    if (command->list.field != NULL) {
        Table *table = table_create();
        add_items(table, &command->list, response);
        print_list(&command->list, table, (int64_t)count_items(&command->list, response));
    }
    if (command->print != NULL) {
        command->print(response);
    }
    if (command->print_in_context != NULL) {
        command->print_in_context(session, arguments, response);
    }
    const ProtobufCFieldDescriptor *warning = field_named(response, "warning");
    if (warning != NULL) {
        print_warning(*(char *const *)field_value(response, warning, 0));
    }
    if (command->done != NULL) {
        const char *name = arguments_text(arguments, "name");
        printf("%s%s%s\n", command->done, name != NULL ? " " : "", name != NULL ? name : "");
    }
    print_dry_run_notice(session);
}

void command_print(Session *session, const Arguments *arguments, const void *response)
{
    const Command *command = arguments->command;
    if (session->prints_csv) {
        command->print_csv(response);
    } else if (!session_print_json(session, response)) {
        print_for_people(session, arguments, response);
    }
    if (command->is_failure != NULL && command->is_failure(response)) {
        session->status = EXIT_REFUSED;
    }
}

/* ---- Lists that come in pages ---- */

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

static void print_json_field(const char *key, const json_t *value)
{
    printf("  \"%s\": ", key);
    json_dumpf(value, stdout, JSON_ENCODE_ANY);
    puts(",");
}

/* Prints the page's fields, except for the list and what the last page gives, and opens the list.
 */
static void print_json_opening(json_t *page, const char *field)
{
    puts("{");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(page, key, value) {
        if (strcmp(key, field) != 0 && strcmp(key, "next_page_token") != 0 &&
            strcmp(key, "warnings") != 0) {
            print_json_field(key, value);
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
        puts("\n  ],");
        const json_t *warnings = json_object_get(page, "warnings");
        if (warnings != NULL) {
            print_json_field("warnings", warnings);
        }
        fputs("  \"next_page_token\": ", stdout);
        json_dumpf(json_object_get(page, "next_page_token"), stdout, JSON_ENCODE_ANY);
        puts("\n}");
    }
    json_decref(page);
}

static bool fetch_page(Session *session, const Arguments *arguments, Pager *pager, Error *error)
{
    const Listing *list = pager->listing;
    int64_t item_limit = list->daemon_applies_limit ? INT64_MAX : pager->limit;
    json_object_set_new(arguments->json, "page_size",
                        json_integer(amount_min(item_limit - pager->count, PAGE_SIZE)));
    const ProtobufCMessage *page = command_send(session, arguments, error);
    if (page == NULL) {
        /* Once a page is printed, an error in JSON would appear inside that unfinished JSON. */
        session->prints_json = session->prints_json && pager->is_first;
        return false;
    }
    int64_t total = pager->count + (int64_t)count_items(list, page);
    const char *const *token = field_value(page, field_named(page, "next_page_token"), 0);
    pager->is_last = total >= item_limit || !text_is_given(*token);
    if (session->prints_json) {
        print_json_page(pager, page);
    } else {
        add_items(pager->table, list, page);
    }
    pager->is_first = false;
    pager->count = total;
    json_object_set_new(arguments->json, "page_token", json_string(*token));
    return true;
}

/* JSON is printed as it comes. A table is printed at the end, when the widths of its columns are
 * known. */
static bool list_pages(Session *session, Arguments *arguments, Error *error)
{
    const Listing *list = &arguments->command->list;
    OptionalAmount limit = arguments_take_amount(arguments, "limit");
    bool wants_all = arguments_take_flag(arguments, "all");
    if (limit.given && (wants_all || limit.value == 0)) {
        return FAIL_USAGE(session, error, "give --limit with 1 or more, or --all");
    }
    Pager pager = {
        .listing = list,
        .limit = wants_all ? INT64_MAX : amount_or(limit, LIMIT_DEFAULT),
        .table = table_create(),
        .is_first = true,
    };
    if (list->daemon_applies_limit && !wants_all) {
        json_object_set_new(arguments->json, "limit", json_integer(pager.limit));
    }
    while (!pager.is_last && fetch_page(session, arguments, &pager, error)) {
    }
    if (pager.is_last && !session->prints_json) {
        print_list(list, pager.table, pager.count);
        list->print_ending(session->response, pager.count, pager.count >= pager.limit);
    } else {
        table_free(pager.table);
    }
    return pager.is_last;
}

bool command_call(Session *session, Arguments *arguments, Error *error)
{
    const char *const *either = arguments->command->either;
    if (either[0] != NULL && arguments_have(arguments, either[1])) {
        if (arguments_have(arguments, either[0])) {
            return FAIL_USAGE(session, error, "give --%s or --%s, not both", either[0], either[1]);
        }
        if (protobuf_c_message_descriptor_get_field_by_name(arguments->command->request,
                                                            either[1]) == NULL) {
            arguments_take_flag(arguments, either[1]);
        }
    }
    if (arguments->command->list.print_ending != NULL) {
        return list_pages(session, arguments, error);
    }
    const void *response = arguments_take_csv(arguments, session, error)
                               ? command_send(session, arguments, error)
                               : NULL;
    if (response != NULL) {
        command_print(session, arguments, response);
    }
    return response != NULL;
}
