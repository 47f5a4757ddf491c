/* Keeps each account's decayed usage, which `relative` and `absolute` rank by.
 *
 * It is kept under every policy. A run that ended by the account's latest reset, or a charge dated
 * before it, does not count, and so neither does its refund. The callers note the accounts. */
#pragma once

#include "lib/engine/model/domain.h"
#include "lib/engine/model/run.h"

/* What settled runs and manual charges have decayed to, plus the running jobs' whole charges. */
Usage decayed_usage_of(const Account *account, Instant now);

/* Adds `amount` of what a settled run used up to `until`, from the latest second backward. A
 * negative amount takes that out again. */
void decayed_usage_add_run(const Run *run, int64_t until, int64_t amount);

void decayed_usage_add_charge(const Lineage *lineage, int64_t time, int64_t amount);

/* Enters a started job's charge, or with `is_running` false takes it out. */
void decayed_usage_set_running(const struct Job *job, bool is_running);

void decayed_usage_reset(Account *account, int64_t now);

/* What has decayed by the old half-life so far goes on by the domain's present one. */
void decayed_usage_change_half_life(struct Engine *engine, const Domain *domain, int64_t old);
