#include "client/fsctl/framework/session.h"

#include <ctype.h>

#include "proto/codec/message.h"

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

/* A message may quote an argument or a file whose bytes are not valid in a terminal or in JSON. */
static void make_printable(char *text)
{
    if (text_fault(text, strlen(text)) != NULL) {
        for (char *at = text; *at != '\0'; at++) {
            *at = isascii((unsigned char)*at) ? *at : '?';
        }
    }
}

void session_print_error(const Session *session, const Error *error)
{
    Error shown = *error;
    make_printable(shown.message);
    if (session->prints_json) {
        Fairshare__V1__Error message = FAIRSHARE__V1__ERROR__INIT;
        message.code = (Fairshare__V1__Code)shown.code;
        message.message = shown.message;
        print_json(json_pack("{so}", "error", message_to_json(&message.base)), JSON_INDENT(2));
    }
    fflush(stdout);
    fprintf(stderr, "fsctl: %s\n", shown.message);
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
    ProtobufCMessage *response = session_call(session, request, error);
    ARRAY_PUSH(session->kept_responses, response);
    session->response = NULL;
    return response;
}

void session_close(Session *session)
{
    for (size_t i = 0; i < session->kept_responses.count; i++) {
        fairshare_free(session->kept_responses.items[i]);
    }
    ARRAY_FREE(session->kept_responses);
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
