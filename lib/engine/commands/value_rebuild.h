/* Works out a domain's values again from its charges, as if each charge had come at its own time
 * and the rates had always been what they are now. An account ignores what ended by its last reset.
 *
 * Call value_rebuild_begin, add the charges and the runs, then apply the rebuild and free it.
 *
 * A value stops at the maximum. So its deficit now is the most by which the charges of any stretch
 * of time up to now exceed what it recovered in that stretch. This is found by walking back in
 * time, so only the runs of one moment are held in memory. Within a second, ends come before
 * starts. */
#pragma once

#include "lib/engine/commands/engine.h"

typedef struct ValueRebuild ValueRebuild;

/* Reads the running jobs from the engine, which must not change until the rebuild is applied. */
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
