/* Keeps each account's decayed usage, which `relative` and `absolute` rank by.
 *
 * It is kept under every policy. A run that ended by the account's latest reset, or a charge dated
 * before it, does not count, and so neither does its refund. The callers note the accounts. */
#pragma once

#include "lib/engine/fairshare/decay.h"
#include "lib/engine/fairshare/value.h"
#include "lib/engine/ledger/ledger.h"

/* Nothing is extrapolated further ahead than this. */
#define OUTLOOK_MAX SECONDS_PER_YEAR

typedef struct FairshareAccount {
    Value value;
    Fraction rate; /* the recovery rate that the rules give; see rates.h */
    Fraction
        share; /* its fraction among its siblings; this and the next are derived with the rate */
    OptionalAmount effective_shares; /* in its siblings' unit; not given where it has their mean */
    Decayed decayed;                 /* of settled runs and manual charges */
    Wide running_charge;             /* the whole charges of the running jobs */
    int64_t reset_time;
} FairshareAccount;

/* Its value at the rate that holds from now on, which the engine applies only as it advances. */
Value account_value(const Account *account, int64_t now);

/* Lowers every value by `charge` and adds `usage`, now. Either may be negative; both saturate. */
void lineage_charge(Site *site, const Lineage *lineage, int64_t charge, int64_t usage);

/* Whether the node has 0 shares, and no rate or award of its own. Under recovery it then goes after
 * its siblings, whatever its value. */
static inline bool shares_put_last(const Account *account)
{
    const AccountSpec *spec = &account->spec;
    return spec->shares.given && spec->shares.value == 0 && !spec->has_rate &&
           !account->funding->has_award;
}

/* What settled runs and manual charges have decayed to, plus the running jobs' whole charges. */
Usage decayed_usage_of(const Account *account, Instant now);

/* Adds `amount` of what a settled run used up to `until`, from the latest second backward. A
 * negative amount takes that out again. */
void decayed_usage_add_run(const Run *run, int64_t until, int64_t amount);

void decayed_usage_add_charge(const Lineage *lineage, int64_t time, int64_t amount);

/* Enters a started job's charge, or with `is_running` false takes it out. */
void decayed_usage_set_running(const Job *job, bool is_running);

void decayed_usage_reset(Account *account, int64_t now);

/* What has decayed by the old half-life so far goes on by the domain's present one. */
void decayed_usage_change_half_life(Site *site, const Domain *domain, int64_t old);
