/* The requests of a handle, from being queued until their last reply has been received. */
#pragma once

#include <fairshare.h>

#include "lib/common/error.h"

/* How a request went, or for a watch how it stands. */
typedef struct {
    FairshareStatus status;
    Fairshare__V1__Code code;
    char *message;              /* owned; NULL if there is none, or no memory for it */
    ProtobufCMessage *response; /* owned */
    char *staleness;            /* owned; why it may be stale, or NULL */
    char *warning;              /* owned; the daemon's, or NULL */
} Result;

typedef struct Exchange {
    uint64_t id;
    const ProtobufCMessageDescriptor *response_type;
    bool is_open;       /* in the open list */
    bool has_had_reply; /* while it is open, so it is a watch */
    bool is_ready;      /* in the ready list, with a result */
    Result result;
    struct Exchange *prev, *next;
    struct Exchange *ready_prev, *ready_next;
    size_t frame_size;
    uint8_t frame[];
} Exchange;

/* Empty when zeroed. */
typedef struct {
    Exchange *open;       /* in the order queued; all are sent again after a reconnect */
    size_t awaited_count; /* of those, the ones with no reply yet */
    Exchange *unsent;     /* the first that has not been written in full */
    size_t unsent_offset;
    Exchange *ready;
} Exchanges;

/* NULL when out of memory. */
Exchange *exchanges_add(Exchanges *exchanges, uint64_t id, const ProtobufCMessage *envelope,
                        const ProtobufCMessageDescriptor *response_type);

Exchange *exchanges_find_open(const Exchanges *exchanges, uint64_t id);

/* Takes over the result, in place of any that the exchange has. Closes it unless `more`. */
void exchanges_settle(Exchanges *exchanges, Exchange *exchange, Result result, bool more);

/* Hands over the result of a ready exchange, and frees the exchange if it is closed. */
Result exchanges_take(Exchanges *exchanges, Exchange *exchange);

void exchanges_free(Exchanges *exchanges);

Result result_failure(FairshareStatus status, Fairshare__V1__Code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* For a failure that the client found by itself. */
Result result_of_error(const Error *error);
Result result_copy_failure(const Result *failure);
void result_free(Result *result);
