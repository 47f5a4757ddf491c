#include "client/fsctl/session.h"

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

/* A message may quote an argument or a file that is not fit for a terminal or for JSON. */
static void make_printable(char *text)
{
    if (text_fault(text, strlen(text)) != NULL) {
        for (char *at = text; *at != '\0'; at++) {
            *at = isascii((unsigned char)*at) ? *at : '?';
        }
    }
}

ExitStatus session_fail(const Session *session, ExitStatus status, const Error *error)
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
    return status;
}

ExitStatus session_fail_call(const Session *session, FairshareStatus status)
{
    Error error;
    error_set(&error, (ErrorCode)fairshare_error_code(session->client), "%s",
              fairshare_error_message(session->client));
    bool is_away = status == FAIRSHARE_UNREACHABLE || status == FAIRSHARE_TIMEOUT;
    return session_fail(session, is_away ? EXIT_UNREACHABLE : EXIT_REFUSED, &error);
}

ExitStatus session_fail_usage(const Session *session, const char *message)
{
    Error error;
    error_set(&error, ERROR_INVALID_ARGUMENT, "%s", message);
    return session_fail(session, EXIT_USAGE, &error);
}

ProtobufCMessage *session_request(const Session *session, Arena *arena,
                                  const ProtobufCMessageDescriptor *type, json_t *json)
{
    Error problem;
    ProtobufCMessage *request = message_from_json(arena, type, json, &problem);
    if (request == NULL) {
        session_fail_usage(session, problem.message);
    }
    return request;
}

ExitStatus session_exchange(const Session *session, const ProtobufCMessage *request,
                            ProtobufCMessage **response)
{
    FairshareStatus status = fairshare_call(session->client, request, response);
    return status == FAIRSHARE_OK ? EXIT_DONE : session_fail_call(session, status);
}

ExitStatus session_call(const Session *session, const ProtobufCMessageDescriptor *type,
                        json_t *request, ProtobufCMessage **response)
{
    Arena arena = {0};
    const ProtobufCMessage *message = session_request(session, &arena, type, request);
    ExitStatus status = message != NULL ? session_exchange(session, message, response) : EXIT_USAGE;
    arena_free(&arena);
    return status;
}

void session_print(const Session *session, const ProtobufCMessage *response, Printer *print)
{
    if (session->prints_json) {
        print_json(message_to_json(response), JSON_INDENT(2));
    } else if (print != NULL) {
        print(session, response);
    }
}

void print_dry_run_notice(const Session *session)
{
    if (session->is_dry_run) {
        puts("\nThis was a dry run: nothing was changed.");
    }
}
