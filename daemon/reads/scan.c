#include "daemon/reads/scan.h"

#include "daemon/daemon.h"

enum {
    QUICK_NODES_MAX = 3000,
    QUICK_JOBS_MAX = 30000,
};

typedef struct {
    Call *call;
    Handler *handler;
} Errand;

static bool is_slow(const Engine *engine)
{
    int64_t jobs = 0;
    for (const Partition *at = partition_next(engine_site(engine), NULL); at;
         at = partition_next(engine_site(engine), at)) {
        jobs += at->jobs.pending + at->jobs.running;
    }
    return engine_site(engine)->share_nodes.all.count > QUICK_NODES_MAX || jobs > QUICK_JOBS_MAX;
}

/* An Error, then the packed response unless that has a code. */
static void produce(const void *input, struct evbuffer *output)
{
    const Errand *errand = input;
    Call *call = errand->call;
    bool is_answered = errand->handler(call);
    evbuffer_add(output, is_answered ? &(Error){0} : call->error, sizeof(Error));
    if (is_answered) {
        ProtobufCBinaryData packed = arena_pack(call->arena, call->response);
        evbuffer_add(output, packed.data, packed.len);
    }
}

static void deliver(void *deferred, struct evbuffer *output, const Error *failure)
{
    Error refusal = {0};
    evbuffer_remove(output, &refusal, sizeof(refusal));
    Reply reply = {.error = failure == NULL && refusal.code != ERROR_NONE ? &refusal : failure};
    reply.body.len = evbuffer_get_length(output);
    reply.body.data = evbuffer_pullup(output, -1);
    deferred_reply_send(deferred, &reply);
    free(deferred);
}

static bool hand_over(Call *call, Handler *handler, void (*run)(Tasks *, const Task *))
{
    Tasks *tasks = &call->daemon->tasks;
    if (!tasks_have_room(tasks, call->is_guest)) {
        call->answer = ANSWER_POSTPONED;
        return true;
    }
    DeferredReply *deferred = memory_new(1, sizeof(*deferred));
    *deferred = call_defer(call);
    run(tasks, &(Task){produce, &(Errand){call, handler}, .is_slow = true,
                       .is_for_guest = call->is_guest, deliver, .context = deferred});
    return true;
}

bool scan_answer(Call *call, Handler *handler)
{
    return is_slow(call->engine) ? hand_over(call, handler, task_run) : handler(call);
}

bool scan_answer_on_copy(Call *call, Handler *handler)
{
    return hand_over(call, handler, task_run_on_copy);
}
