#include "lib/engine/analysis/rounding.h"

#include "lib/engine/analysis/work.h"
#include "lib/engine/commands/engine_private.h"

#define FADING (63.0 / 64)
#define QUEUE_STEP_MAX (4 * SECONDS_PER_HOUR)

enum {
    WORK_PER_COARSENESS = 10000,
    COARSENESS_MAX = 6,
};

Rounding rounding_create(const Engine *engine)
{
    int64_t coarseness = 1 + work_of_typical_plans(engine) / WORK_PER_COARSENESS;
    return (Rounding){engine->site.now, amount_min(coarseness, COARSENESS_MAX),
                      memory_new(engine->site.partitions.all.count + 1, sizeof(Turnover))};
}

void rounding_note_end(Rounding *rounding, const Job *job, int64_t now)
{
    if (rounding->turnovers == NULL) {
        return;
    }
    Turnover *turnover = &rounding->turnovers[job->partition->entity.id];
    double cores = (double)job->shape.size.of[RESOURCE_CORES];
    turnover->cores = FADING * turnover->cores + cores;
    turnover->core_seconds =
        FADING * turnover->core_seconds + cores * (double)run_seconds(job->run, now);
}

/* A power of two, so that the coarse steps fall on the fine ones. */
static int64_t step_for(const Rounding *rounding, int64_t time, int64_t most)
{
    most = amount_min(most, (time - rounding->origin) * rounding->coarseness / 25);
    int64_t step = 1;
    while (2 * step <= most) {
        step *= 2;
    }
    return step;
}

static int64_t round_to(int64_t time, int64_t step)
{
    return (time + step / 2) / step * step;
}

/* A short job among long ones moves as far as they do, or each would still need a plan of its own.
 * Among its like it does not, since they would all be held up. */
int64_t rounding_of_end(const Rounding *rounding, const Job *job, int64_t now, int64_t end)
{
    if (rounding->turnovers == NULL) {
        return end;
    }
    const Turnover *turnover = &rounding->turnovers[job->partition->entity.id];
    int64_t usual = turnover->cores > 0 ? (int64_t)(turnover->core_seconds / turnover->cores) : 0;
    int64_t step =
        step_for(rounding, end, amount_max((end - now) / 2, usual * rounding->coarseness / 8));
    int64_t rounded = round_to(end, step);
    return rounded > now ? rounded : rounded + step;
}

int64_t rounding_of_reordering(const Rounding *rounding, int64_t time)
{
    int64_t step = rounding->turnovers != NULL ? step_for(rounding, time, QUEUE_STEP_MAX) : 1;
    return (time + step - 1) / step * step;
}

int64_t rounding_of_arrival(const Rounding *rounding, int64_t time)
{
    return rounding->turnovers != NULL ? round_to(time, step_for(rounding, time, QUEUE_STEP_MAX))
                                       : time;
}
