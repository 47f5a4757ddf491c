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
    bool is_unreachable = status == FAIRSHARE_UNREACHABLE || status == FAIRSHARE_TIMEOUT;
    return session_fail(session, is_unreachable ? EXIT_UNREACHABLE : EXIT_REFUSED, &error);
}

ExitStatus session_fail_usage(const Session *session, const char *format, ...)
{
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_from_list(&error, ERROR_INVALID_ARGUMENT, format, arguments);
    va_end(arguments);
    return session_fail(session, EXIT_USAGE, &error);
}

ExitStatus session_refuse(const Session *session, ErrorCode code, const char *format, ...)
{
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_from_list(&error, code, format, arguments);
    va_end(arguments);
    return session_fail(session, EXIT_REFUSED, &error);
}

void *session_make_request(const Session *session, const ProtobufCMessageDescriptor *type,
                           json_t *json)
{
    Error problem;
    void *request = message_from_json(session->arena, type, json, &problem);
    if (request == NULL) {
        session_fail_usage(session, "%s", problem.message);
    }
    return request;
}

ExitStatus session_call(const Session *session, const ProtobufCMessage *request,
                        ProtobufCMessage **response)
{
    FairshareStatus status = fairshare_call(session->client, request, response);
    return status == FAIRSHARE_OK ? EXIT_DONE : session_fail_call(session, status);
}

ExitStatus session_call_json(const Session *session, const ProtobufCMessageDescriptor *type,
                             json_t *request, ProtobufCMessage **response)
{
    const ProtobufCMessage *message = session_make_request(session, type, request);
    return message != NULL ? session_call(session, message, response) : EXIT_USAGE;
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
