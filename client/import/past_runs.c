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

void past_run_shift(Fairshare__V1__PastRun *run, int64_t seconds)
{
    run->submit_time += seconds;
    run->not_before += run->not_before != 0 ? seconds : 0;
    run->start_time += seconds;
    run->end_time += seconds;
}

bool time_text_is_local(const char *text)
{
    return strchr(text, '-') != NULL && strpbrk(text + strcspn(text, "Tt "), "Zz+-") == NULL;
}

Fairshare__V1__NamedAmount **named_amounts_new(Arena *arena, const ResourceList *named,
                                               size_t *count)
{
    Fairshare__V1__NamedAmount **messages = arena_new(arena, named->count, sizeof(*messages));
    for (size_t i = 0; i < named->count; i++) {
        messages[i] = ARENA_MESSAGE(arena, named_amount);
        messages[i]->name = arena_copy_text(arena, named->items[i].name);
        messages[i]->amount = named->items[i].amount;
    }
    *count = named->count;
    return messages;
}

Fairshare__V1__Resources *resources_message_new(Arena *arena, const Resources *size,
                                                const ResourceList *named)
{
    Fairshare__V1__Resources *message = ARENA_MESSAGE(arena, resources);
    message->cores = size->of[RESOURCE_CORES];
    message->gpus = size->of[RESOURCE_GPUS];
    message->memory_mib = size->of[RESOURCE_MEMORY];
    message->nodes = size->of[RESOURCE_NODES];
    message->named = named_amounts_new(arena, named, &message->n_named);
    return message;
}

ResourceList named_amounts_read(Fairshare__V1__NamedAmount *const *messages, size_t count)
{
    ResourceList list = {0};
    for (size_t i = 0; i < count; i++) {
        resource_list_add(&list, messages[i]->name, messages[i]->amount);
    }
    return list;
}

ResourceSet resources_message_read(const Fairshare__V1__Resources *message)
{
    return (ResourceSet){
        {{message->cores, message->gpus, message->memory_mib, message->nodes}},
        named_amounts_read(message->named, message->n_named),
    };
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
