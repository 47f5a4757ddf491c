/* One run of fsctl: its connection to the daemon, its form of output, and its exit status.
 *
 * A command makes a request, sends it with session_call, and prints the response. The session owns
 * every response, so a command frees none.
 *
 * A command that fails returns false with an Error, and main prints that with session_print_error.
 * The exit status is then EXIT_REFUSED, unless the command has set another. */
#pragma once

#include <fairshare.h>

#include "client/import/past_runs.h"
#include "client/import/remarks.h"
#include "lib/common/amount.h"
#include "lib/common/error.h"
#include "lib/common/memory.h"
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
    bool prints_csv;
    bool is_dry_run;
    ExitStatus status;
    const char *warning_after_error; /* or NULL */
    ProtobufCMessage *response;      /* to the latest call; NULL after session_call_and_keep */
    ProtobufCMessage *kept_response;
} Session;

typedef void Printer(const void *response);

/* Converts `json` to a request in the session's arena. Returns NULL for wrong usage. */
void *session_make_request(Session *session, const ProtobufCMessageDescriptor *type, json_t *json,
                           Error *error);

/* Sends the request and waits for the response. Returns NULL on failure. The response lasts until
 * the next call returns, so the next request may borrow from it. */
void *session_call(Session *session, const void *request, Error *error);

/* As session_call, but the response lasts until the command ends. A command may call it once. */
void *session_call_and_keep(Session *session, const void *request, Error *error);

/* With --json, prints the response as JSON. Returns whether it did. */
bool session_print_json(const Session *session, const void *response);

/* Prints the error on standard error and, with --json, as an object on standard output. */
void session_print_error(const Session *session, const Error *error);

/* Sets the error and the exit status from the client's latest call, which returned `status`.
 * Always returns false. */
bool session_fail_call(Session *session, FairshareStatus status, Error *error);

/* Prints the problems of an input file, says that nothing was imported, and sets the exit status.
 * With --json it first prints a response of that type, which has only these problems. */
void session_refuse_file(Session *session, const ProtobufCMessageDescriptor *type, const char *path,
                         const RemarkList *problems);

/* Makes the failure count as wrong usage. Always returns false. */
static inline bool session_fail_usage(Session *session)
{
    session->status = EXIT_USAGE;
    return false;
}

/* As FAIL, for wrong usage. */
#define FAIL_USAGE(session, error, ...)                                                            \
    (error_set(error, ERROR_INVALID_ARGUMENT, __VA_ARGS__), session_fail_usage(session))

void session_close(Session *session);

/* Prints `json` on standard output, and frees it. */
void print_json(json_t *json, size_t flags);

/* These print on standard error, and skip text that is empty or NULL. */
void print_warning(const char *text);
void print_warnings(char *const *texts, size_t count);

/* Prints the remarks on an input file on standard error. `kind` goes before each line. It is
 * "note: ", or "" for problems. */
void print_remarks(const char *path, const char *kind, const RemarkList *remarks);

/* Warns of the skipped rows, if there are any. `why` is such as "that cannot be read". */
void print_skipped_rows(const BadRows *rows, const char *why);

/* In a dry run, prints a last line that says so. */
void print_dry_run_notice(const Session *session);
