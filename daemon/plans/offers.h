/* A partition's plan as a packed message, for GetPlan and WatchPlan. */
#pragma once

#include <fairshare/v1/plan.pb-c.h>

#include "daemon/identity/visibility.h"
#include "daemon/net/connection.h"
#include "lib/engine/plan/plan.h"
#include "proto/codec/arena.h"

struct Daemon;

typedef struct {
    ProtobufCBinaryData response; /* both methods' responses have the same form */
    uint64_t signature;           /* of its jobs, actions and reserved times */
} Offers;

/* Exactly one of `offers` and `failure` is NULL. Both last for the call only. */
typedef void OffersReceiver(void *context, const Offers *offers, const Error *failure);

/* Whether planning the partition takes a child process. */
bool offers_are_slow(const Partition *partition);

/* Plans the partition as it stands. Calls `receive` once: at once, or later if that is slow. */
void offers_request(struct Daemon *daemon, const Partition *partition, bool is_for_guest,
                    OffersReceiver *receive, void *context);

/* The result borrows the job's names. */
Fairshare__V1__QueuedJob *decision_to_message(Arena *arena, const Decision *decision,
                                              const Visibility *visibility);

/* Whether the job is blocked by limits that the caller may not see. */
bool decision_has_hidden_cause(const Decision *decision, const Visibility *visibility);
