#include "client/fsctl/pages.h"

enum {
    LIMIT_DEFAULT = 100,
    PAGE_SIZE = 10000,
};

ExitStatus pages_take_limit(const Session *session, Arguments *arguments, int64_t *limit)
{
    OptionalAmount given = arguments_take_amount(arguments, "limit");
    bool wants_all = arguments_take_flag(arguments, "all");
    if (given.given && (wants_all || given.value == 0)) {
        return session_fail_usage(session, "give --limit with 1 or more, or --all");
    }
    *limit = wants_all ? 0 : amount_or(given, LIMIT_DEFAULT);
    return EXIT_DONE;
}

static const ProtobufCFieldDescriptor *field_named(const ProtobufCMessage *page, const char *name)
{
    return protobuf_c_message_descriptor_get_field_by_name(page->descriptor, name);
}

/* Everything but the jobs and the token, which are left open for what follows. */
static void print_json_opening(json_t *page)
{
    puts("{");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(page, key, value) {
        if (strcmp(key, "jobs") != 0 && strcmp(key, "next_page_token") != 0) {
            printf("  \"%s\": ", key);
            json_dumpf(value, stdout, JSON_ENCODE_ANY);
            puts(",");
        }
    }
    fputs("  \"jobs\": [", stdout);
}

static void print_json_page(const ProtobufCMessage *message, size_t rows_before, bool is_last)
{
    json_t *page = message_to_json(message);
    if (rows_before == 0) {
        print_json_opening(page);
    }
    const json_t *jobs = json_object_get(page, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        char *job = json_dumps(json_array_get(jobs, i), 0);
        printf("%s\n    %s", rows_before + i > 0 ? "," : "", job);
        free(job);
    }
    if (is_last) {
        fputs("\n  ],\n  \"next_page_token\": ", stdout);
        json_dumpf(json_object_get(page, "next_page_token"), stdout, JSON_ENCODE_ANY);
        puts("\n}");
    }
    json_decref(page);
}

ExitStatus pages_print(Session *session, const Command *command, json_t *request, int64_t most)
{
    bool prints_json = session->prints_json;
    int64_t left = most > 0 ? most : INT64_MAX;
    while (!session->is_last_page) {
        json_object_set_new(request, "page_size", json_integer(amount_min(left, PAGE_SIZE)));
        ProtobufCMessage *page = NULL;
        ExitStatus status = session_call(session, command->request, request, &page);
        if (status != EXIT_DONE) {
            return status;
        }
        size_t count = field_value_count(page, field_named(page, "jobs"));
        const char *const *token = field_value(page, field_named(page, "next_page_token"), 0);
        left -= (int64_t)count;
        session->is_last_page = left <= 0 || !text_is_given(*token);
        if (prints_json) {
            print_json_page(page, session->rows_printed, session->is_last_page);
        } else {
            command->print(session, page);
        }
        /* A later failure must not put a second JSON text inside the first. */
        session->prints_json = false;
        session->rows_printed += count;
        json_object_set_new(request, "page_token", json_string(*token));
        fairshare_free(page);
    }
    return EXIT_DONE;
}
