/* The properties that several targets share. Each aborts if it does not hold. */
#pragma once

#include <fairshare/v1/ledger.pb-c.h>

#include "lib/common/error.h"

#define REQUIRE(condition) REQUIRE_OF("", condition)

/* `subject` is text that helps to understand a failure. */
#define REQUIRE_OF(subject, condition)                                                             \
    ((condition) ? (void)0 : require_fail(__FILE__, __LINE__, #condition, subject))

_Noreturn void require_fail(const char *file, int line, const char *condition, const char *subject);

/* It says something, and is safe to print and to send, whatever it quotes. */
void require_message(const char *message);

/* Passes on whether a call succeeded. If not, it has left a code and such a message in `error`,
 * which is then cleared for the next call. */
bool explained(bool succeeded, Error *error);

/* Each names a line, and has such a message. */
void require_remarks(Fairshare__V1__RowProblem *const *remarks, size_t count);

/* The daemon would not refuse the message for its text. */
void require_sendable(const ProtobufCMessage *message);

/* Shows the first line in which they differ. */
void require_same_text(const char *a, const char *b);
