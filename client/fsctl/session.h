/* One run of fsctl: its connection, its form of output, and how it reports failure. */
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
    bool prints_json;
    bool is_dry_run;
    bool has_timeout; /* given by --timeout */
} Session;

/* Prints a response for people. */
typedef void Printer(const Session *session, const void *response);

/* The request that `json` describes, in the arena; or NULL after reporting why not. */
ProtobufCMessage *session_request(const Session *session, Arena *arena,
                                  const ProtobufCMessageDescriptor *type, json_t *json);

/* Makes the call, and reports a failure. The caller frees the response. */
ExitStatus session_exchange(const Session *session, const ProtobufCMessage *request,
                            ProtobufCMessage **response);

/* The same for the request that the JSON describes. */
ExitStatus session_call(const Session *session, const ProtobufCMessageDescriptor *type,
                        json_t *request, ProtobufCMessage **response);

/* As JSON, or else with `print` unless that is NULL. */
void session_print(const Session *session, const ProtobufCMessage *response, Printer *print);

/* Takes over `json`. */
void print_json(json_t *json, size_t flags);

/* Each prints the message on standard error, and with --json an object with an "error" on standard
 * output. They return the exit status. */
ExitStatus session_fail(const Session *session, ExitStatus status, const Error *error);
ExitStatus session_fail_call(const Session *session, FairshareStatus status);
ExitStatus session_fail_usage(const Session *session, const char *message);

/* On standard error. Does nothing for empty text. */
void print_warning(const char *text);

/* Ends the output of a dry run by saying that it was one. Otherwise does nothing. */
void print_dry_run_notice(const Session *session);
