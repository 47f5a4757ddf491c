/* Works a domain's values out again from its charges, as if each had come at its own time and the
 * rates had always been what they are now. An account counts nothing that ended by its last reset.
 *
 * A value stops at the maximum, so what it lacks now is the most that any stretch of time up to now
 * has been charged beyond what it recovered. That is found by going back in time, in which only the
 * runs of one moment need be held. Within a second, ends come before starts. */
#pragma once

#include "lib/engine/commands/engine.h"

typedef struct ValueRebuild ValueRebuild;

/* Takes the running jobs from the engine, which must not change until the rebuild is applied. */
ValueRebuild *value_rebuild_begin(Engine *engine, const Domain *domain);

/* A manual charge or a refund. Give these first, in any order. Takes over the lineage. */
void value_rebuild_add_charge(ValueRebuild *rebuild, Lineage lineage, int64_t time, int64_t amount);

/* Give the settled runs with the latest end first. Takes over the lineage. */
void value_rebuild_add_run(ValueRebuild *rebuild, Lineage lineage, Span span, int64_t charge,
                           int64_t usage);

/* Sets the values, and then the rates of awards. */
void value_rebuild_apply(ValueRebuild *rebuild);

void value_rebuild_free(ValueRebuild *rebuild);

/* These work out a domain's decayed usage again. The first clears it, and brings the rates of
 * awards up to date. Then give every settled run and every manual charge, in any order. */
void decayed_rebuild_begin(Engine *engine, const Domain *domain);
void decayed_rebuild_add_run(const Run *run, int64_t refund, int64_t refund_until);
void decayed_rebuild_add_charge(const Lineage *lineage, int64_t time, int64_t amount);
