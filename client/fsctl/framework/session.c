#include "client/fsctl/framework/session.h"

#include "client/fsctl/output/display.h"

void print_json(json_t *json, size_t flags)
{
    json_dumpf(json, stdout, flags);
    putchar('\n');
    json_decref(json);
}

void print_warning(const char *text)
{
    if (text_is_given(text)) {
        fflush(stdout);
        fprintf(stderr, "fsctl: warning: %s\n", text);
    }
}

void print_warnings(char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        print_warning(texts[i]);
    }
}

void session_print_error(const Session *session, const Error *error)
{
    if (session->prints_json) {
        Fairshare__V1__Error message = FAIRSHARE__V1__ERROR__INIT;
        message.code = (Fairshare__V1__Code)error->code;
        message.message = (char *)error->message;
        print_json(json_pack("{so}", "error", message_to_json(&message.base)), JSON_INDENT(2));
    }
    fflush(stdout);
    fprintf(stderr, "fsctl: %s\n", error->message);
    print_warning(session->warning_after_error);
}

bool session_fail_call(Session *session, FairshareStatus status, Error *error)
{
    bool is_unreachable = status == FAIRSHARE_UNREACHABLE || status == FAIRSHARE_TIMEOUT;
    session->status = is_unreachable ? EXIT_UNREACHABLE : EXIT_REFUSED;
    return FAIL(error, (ErrorCode)fairshare_error_code(session->client), "%s",
                fairshare_error_message(session->client));
}

void *session_make_request(Session *session, const ProtobufCMessageDescriptor *type, json_t *json,
                           Error *error)
{
    void *request = message_from_json(session->arena, type, json, error);
    if (request == NULL) {
        session_fail_usage(session);
    }
    return request;
}

void *session_call(Session *session, const void *request, Error *error)
{
    ProtobufCMessage *response = NULL;
    FairshareStatus status = fairshare_call(session->client, request, &response);
    if (status != FAIRSHARE_OK) {
        session_fail_call(session, status, error);
    }
    fairshare_free(session->response);
    session->response = response;
    return response;
}

void *session_call_and_keep(Session *session, const void *request, Error *error)
{
    session->kept_response = session_call(session, request, error);
    session->response = NULL;
    return session->kept_response;
}

void session_close(Session *session)
{
    fairshare_free(session->kept_response);
    fairshare_free(session->response);
    fairshare_close(session->client);
}

bool session_print_json(const Session *session, const void *response)
{
    if (session->prints_json) {
        print_json(message_to_json(response), JSON_INDENT(2));
    }
    return session->prints_json;
}

void print_dry_run_notice(const Session *session)
{
    if (session->is_dry_run) {
        puts("\nThis was a dry run: nothing was changed.");
    }
}

void print_remarks(const char *path, const char *kind, const RemarkList *remarks)
{
    for (size_t i = 0; i < remarks->count; i++) {
        Error line; /* error_set makes printable text of any path */
        error_set(&line, ERROR_NONE, "%s%s: line %d: %s", kind, path, remarks->items[i]->line,
                  remarks->items[i]->message);
        fprintf(stderr, "fsctl: %s\n", line.message);
    }
}

void print_skipped_rows(const BadRows *rows, const char *why)
{
    if (rows->count > 0) {
        Error warning;
        error_set(&warning, ERROR_NONE, "skipped %s %s, from %s",
                  display_quantity(rows->count, "row").text, why, rows->first.message);
        print_warning(warning.message);
    }
}

void session_refuse_file(Session *session, const ProtobufCMessageDescriptor *type, const char *path,
                         const RemarkList *problems)
{
    if (session->prints_json) {
        json_t *json = message_to_json(arena_message(session->arena, type));
        for (size_t i = 0; i < problems->count; i++) {
            json_array_append_new(json_object_get(json, "problems"),
                                  message_to_json(&problems->items[i]->base));
        }
        print_json(json, JSON_INDENT(2));
    }
    fflush(stdout);
    print_remarks(path, "", problems);
    fprintf(stderr, "fsctl: nothing was imported, because of %s\n",
            display_quantity((int64_t)problems->count, "problem").text);
    session->status = EXIT_REFUSED;
}
