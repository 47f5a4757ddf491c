/* Why something was refused or failed: a code for programs, and for people a message that names the
 * cause and the remedy.
 *
 * A function that can fail returns false and fills in its caller's Error. Callers further up may
 * add context. libfairshare compiles error.c too, so nothing here allocates or ends the process. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>

/* The numbers are those of fairshare.v1.Code. */
typedef enum {
    ERROR_NONE = 0,
    ERROR_INVALID_ARGUMENT = 3,
    ERROR_NOT_FOUND = 5,
    ERROR_ALREADY_EXISTS = 6,
    ERROR_PERMISSION_DENIED = 7,
    ERROR_RESOURCE_EXHAUSTED = 8,
    ERROR_FAILED_PRECONDITION = 9,
    ERROR_UNIMPLEMENTED = 12,
    ERROR_INTERNAL = 13,
    ERROR_UNAVAILABLE = 14,
    ERROR_UNAUTHENTICATED = 16,
} ErrorCode;

enum {
    ERROR_MESSAGE_SIZE = 1024
};

typedef struct {
    ErrorCode code;
    char message[ERROR_MESSAGE_SIZE];
} Error;

/* Control characters and bytes that are not UTF-8 become '?', and a long message is cut between
 * characters. The message is therefore safe to log, print or send, whatever input it quotes. */
void error_set(Error *error, ErrorCode code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void error_set_from_list(Error *error, ErrorCode code, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

/* Puts "CONTEXT: " before the message. */
void error_add_context(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For a failure that was kept until now: returns true if there is none, and else copies it. */
static inline bool error_check(const Error *kept, Error *error)
{
    if (kept->code != ERROR_NONE) {
        *error = *kept;
    }
    return kept->code == ERROR_NONE;
}

/* error_set and error_add_context with the value false, for `return FAIL(...)`. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
#define FAIL_IN(error, ...) (error_add_context(error, __VA_ARGS__), false)
