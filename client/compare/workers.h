/* Replays a workload under each variant in a process of its own, as many at a time as there are
 * CPUs. They are processes because the engine changes the environment to read a time zone. */
#pragma once

#include "client/compare/variant.h"
#include "client/replay/replay.h"

/* Called as each replay ends, in no fixed order, with the trace's start times set by that replay.
 */
typedef void ScheduleTaker(void *context, size_t variant_position);

/* `site` has the trace, and its settings are not used. If replays fail, the error is that of the
 * first variant among them. No process outlives the call, or the caller. */
bool workers_replay(ReplaySite site, Trace *trace, const Variants *variants, ScheduleTaker *take,
                    void *context, Error *error);
