#include "client/import/past_runs.h"

#include "lib/common/calendar.h"

typedef struct {
    Entity entity;
    ARRAY(Span) rows;
} ResizedJob;

/* A limit for one job, because each of its rows is compared with all the others. */
enum {
    ROWS_MAX = 1000
};

void past_run_move_start(Fairshare__V1__PastRun *run, int64_t time)
{
    run->run_time = amount_max(run->run_time - (time - run->start_time), 0);
    run->start_time = time;
    run->not_before = time;
}

void resizes_note(Resizes *resizes, const RunLine *line)
{
    const Fairshare__V1__PastRun *run = line->run;
    if (!line->is_resized) {
        return;
    }
    ResizedJob *job =
        registry_ensure(resizes, &resizes->names, ENTITY_CLASS, past_run_any_id(run), sizeof(*job));
    if (job->rows.count < ROWS_MAX) {
        ARRAY_PUSH(job->rows, ((Span){run->start_time, run->end_time}));
    }
}

void resizes_apply(const Resizes *resizes, Fairshare__V1__PastRun *run)
{
    const ResizedJob *job = name_find(&resizes->names, past_run_any_id(run));
    int64_t last = run->start_time;
    for (size_t i = 0; job != NULL && i < job->rows.count; i++) {
        Span row = job->rows.items[i];
        if (row.from == run->start_time && row.until < run->start_time + run->run_time) {
            last = amount_max(last, row.until);
        }
    }
    if (last > run->start_time) {
        past_run_move_start(run, last);
    }
}

static void release_job(void *entity)
{
    ARRAY_FREE(((ResizedJob *)entity)->rows);
}

void resizes_free(Resizes *resizes)
{
    registry_free(resizes, release_job);
}
