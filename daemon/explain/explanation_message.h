/* An explanation as its caller may see it. The sentences are left to sentences.h. */
#pragma once

#include "daemon/identity/visibility.h"
#include "daemon/rpc/call.h"
#include "lib/engine/analysis/explanation.h"

/* It copies the ids of jobs and the texts of bookings, so it outlasts a forecast on the same
 * engine. */
Fairshare__V1__Explanation *explanation_to_message(const Call *call,
                                                   const Explanation *explanation);

/* The ranks from the top project down to the membership, if each were charged so much more. Those
 * out of the caller's sight are left out. */
Fairshare__V1__Rank **ranks_to_messages(const Call *call, const Account *membership,
                                        const Policy *policy, int64_t charge, size_t *count);
