/* Turns the engine's explanation of a pending job into what its caller may be told.
 *
 * Call explanation_to_message, which leaves out what the caller may not see. Add the job's
 * forecast, and then call sentences_write. The sentences are made from the message alone, so they
 * reveal nothing that the message omits. */
#pragma once

#include "daemon/rpc/call.h"
#include "lib/engine/analysis/explanation.h"

/* Job ids and booking texts are copied, so they stay valid while a forecast changes the engine. */
Fairshare__V1__Explanation *explanation_to_message(const Call *call,
                                                   const Explanation *explanation);

/* A job without an id is described as one that has not been submitted. */
void sentences_write(Arena *arena, Fairshare__V1__Explanation *message);

/* The ranks from the top project down to the membership, as they would be after `charge` more
 * usage. Nodes that the caller may not see are left out. */
Fairshare__V1__Rank **ranks_to_messages(const Call *call, const Account *membership,
                                        const Policy *policy, int64_t charge, size_t *count);
