/* Whom a user's question is about, and which award pays for their jobs. */
#pragma once

#include "daemon/rpc/call.h"

/* The user that a request names, or else the caller. */
static inline const char *member_name(const Call *call, const char *user)
{
    return text_is_given(user) ? user : call->author;
}

/* A job that is tried in another's name would show that user's limits, and through them what the
 * user runs out of the caller's sight. Fails for that. */
bool member_check_trial(const Call *call, const char *user);

/* The user's memberships that the caller may see, by the name of the project; with `project`, only
 * that one. The caller frees the array. */
ShareNodeList member_memberships(const Call *call, const char *user, const char *project);

/* For a user who has none of those. It is worded alike whether they are hidden or do not exist.
 * Returns false. */
bool member_refuse(const Call *call, const char *user, const char *project);

/* What ListBalances gives the caller. */
Fairshare__V1__ListBalancesResponse member_list_balances(const Call *call, const Domain *domain);

/* Of those, the nearest award above the membership, or failing that an expired one; or NULL. */
Fairshare__V1__Balance *member_find_balance(const Fairshare__V1__ListBalancesResponse *balances,
                                            const Account *membership);
