/* One run of fsctl: its connection to the daemon, its form of output, and how it reports
 * failure.
 *
 * A command makes a request, calls the daemon, prints the response and frees it. Each function
 * here that can fail also reports the failure, so its caller only returns the exit status. */
#pragma once

#include <fairshare.h>
#include <string.h>

#include "lib/common/amount.h"
#include "lib/common/error.h"
#include "proto/codec/json.h"

typedef enum {
    EXIT_DONE = 0,
    EXIT_REFUSED = 1,
    EXIT_USAGE = 2,
    EXIT_UNREACHABLE = 3,
} ExitStatus;

typedef struct {
    Fairshare *client;
    Arena *arena; /* for memory that lasts until the command ends */
    bool prints_json;
    bool is_dry_run;
    bool has_timeout; /* given by --timeout */
} Session;

/* Prints a response for people. */
typedef void Printer(const Session *session, const void *response);

/* Converts `json` to a request in the session's arena. Returns NULL after reporting wrong usage. */
void *session_make_request(const Session *session, const ProtobufCMessageDescriptor *type,
                           json_t *json);

/* Sends the request and waits for the response, which the caller frees with fairshare_free.
 * `response` may be NULL. After a failure, `*response` is NULL. */
ExitStatus session_call(const Session *session, const ProtobufCMessage *request,
                        ProtobufCMessage **response);

/* Does session_make_request and then session_call. */
ExitStatus session_call_json(const Session *session, const ProtobufCMessageDescriptor *type,
                             json_t *request, ProtobufCMessage **response);

/* With --json, prints the response as JSON. Otherwise calls `print`, which may be NULL. */
void session_print(const Session *session, const ProtobufCMessage *response, Printer *print);

/* Prints the error on standard error and, with --json, as an object on standard output. Returns
 * `status`. */
ExitStatus session_fail(const Session *session, ExitStatus status, const Error *error);

/* Does session_fail with the error of the client's latest call, which returned `status`. */
ExitStatus session_fail_call(const Session *session, FairshareStatus status);

/* These do session_fail with EXIT_USAGE and with EXIT_REFUSED. */
ExitStatus session_fail_usage(const Session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
ExitStatus session_refuse(const Session *session, ErrorCode code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Prints `json` on standard output, and frees it. */
void print_json(json_t *json, size_t flags);

/* These print on standard error, and skip text that is empty or NULL. */
void print_warning(const char *text);
void print_warnings(char *const *texts, size_t count);

/* In a dry run, prints a last line that says so. */
void print_dry_run_notice(const Session *session);
