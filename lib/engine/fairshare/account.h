/* The fairshare state of an account: its fairshare value (recovery.c), its decayed usage (decay.c)
 * and its fraction of the shares (shares.c). All three are kept under every policy.
 *
 * The value and the usage are formulas of time, so neither needs a write as time passes. Commands
 * change them with lineage_charge and the decayed_usage functions. Plans read them through a
 * ShareReader: share_reader_begin once, then share_reader_state for each node. */
#pragma once

#include "lib/engine/fairshare/policy.h"
#include "lib/engine/ledger/ledger.h"

/* Nothing is extrapolated further ahead than this. */
#define OUTLOOK_MAX SECONDS_PER_YEAR

/* A fairshare value. At time t it is exactly
 *
 *     min(maximum, maximum - deficit + (carried + rate.numerator * (t - since)) / rate.denominator)
 *
 * Storing the deficit and not the value lets the maximum change without changing the order. No
 * function may be called with a time before `since`. */
typedef struct {
    int64_t deficit; /* 0 or more */
    int64_t carried; /* the remainder of the division above: less than rate.denominator */
    int64_t since;
    Fraction rate;
} Value;

/* How far the whole part of the value is below the maximum. */
int64_t value_deficit(const Value *value, int64_t now);

/* Lowers the value by `amount`. A negative amount raises it, up to the maximum. */
void value_charge(Value *value, int64_t now, int64_t amount);

/* The new rate counts from `now`, and the carried fraction is dropped. */
void value_set_rate(Value *value, int64_t now, Fraction rate);

/* Seconds until the value is back at the maximum, or TIME_NEVER. */
int64_t value_seconds_to_full(const Value *value, int64_t now);

/* A sum of usage that halves with each usage.half_life. Empty when zeroed. */
typedef struct {
    double sum;
    double residue; /* what `sum` has lost to rounding */
    int64_t era;
} Decayed;

/* A point in time: its era of 64 half-lives (see decay.c), and the weight of usage at that time. */
typedef struct {
    int64_t era;
    long double weight;
} Instant;

/* A half-life of 0 is no decay. */
Instant decay_instant(int64_t half_life, int64_t time);

/* `amount` may be negative, and can make the sum negative. */
void decayed_add(Decayed *decayed, Instant when, Usage amount);

/* The result may be infinite if `now` is far earlier than what was added. */
Usage decayed_read(const Decayed *decayed, Instant now);

/* rates_derive (rates.h) sets `rate`, `share` and `effective_shares`. */
typedef struct FairshareAccount {
    Value value;
    Fraction rate;                   /* of recovery */
    Fraction share;                  /* among its siblings */
    OptionalAmount effective_shares; /* in the siblings' unit; not given if it is their mean */
    Decayed decayed;                 /* of settled runs and manual charges */
    Wide running_charge;             /* the whole charges of the running jobs */
    int64_t reset_time;
} FairshareAccount;

/* The value with the rate that holds from now on. The stored value gets that rate only when the
 * engine next advances. */
Value account_value(const Account *account, int64_t now);

/* Lowers every value by `charge` and adds `usage`, now. Either may be negative; both saturate. */
void lineage_charge(Site *site, const Lineage *lineage, int64_t charge, int64_t usage);

/* Whether the node has 0 shares, and no rate or award of its own. Under the recovery policy it then
 * goes after its siblings, whatever its value. */
static inline bool shares_put_last(const Account *account)
{
    const AccountSpec *spec = &account->spec;
    return spec->shares.given && spec->shares.value == 0 && !spec->has_rate &&
           !account->funding->has_award;
}

/* What settled runs and manual charges have decayed to, plus the running jobs' whole charges. */
Usage decayed_usage_of(const Account *account, Instant now);

/* Adds `amount` of what a settled run used up to `until`, counted from the latest second backward.
 * A negative amount subtracts. A run that ended by an account's latest reset does not count, and
 * neither does its refund. The caller enters the accounts in the change set. */
void decayed_usage_add_run(const Run *run, int64_t until, int64_t amount);

/* The same for a manual charge that is dated `time`. */
void decayed_usage_add_charge(const Lineage *lineage, int64_t time, int64_t amount);

/* Adds a started job's charge to its accounts' running_charge, or subtracts it. */
void decayed_usage_set_running(const Job *job, bool is_running);

/* Usage decays with the `old` half-life up to now, and with the domain's setting afterwards. */
void decayed_usage_change_half_life(Site *site, const Domain *domain, int64_t old);

/* Reads the accounts of one domain at one instant. */
typedef struct {
    const Domain *domain;
    int64_t time;
    Instant instant;
    bool has_usage; /* whether a ShareState gets its target and usage, or else its deficit */
} ShareReader;

/* The shares must be up to date: call engine_refresh or rates_derive first. */
ShareReader share_reader_begin(const Domain *domain, int64_t now, bool has_usage);
ShareState share_reader_state(const ShareReader *reader, const ShareNode *node);
Usage share_reader_total_usage(const ShareReader *reader, const ShareNodeList *siblings);
