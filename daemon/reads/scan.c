#include "daemon/reads/scan.h"

enum {
    QUICK_NODES_MAX = 3000,
    QUICK_JOBS_MAX = 30000, /* with the clusters' nodes */
};

typedef struct {
    Call *call;
    Handler *handler;
    void *part;
} Scan;

static bool is_slow(const Engine *engine)
{
    int64_t jobs = (int64_t)engine_site(engine)->nodes.all.count;
    REGISTRY_FOREACH(const Partition, at, &engine_site(engine)->partitions) {
        jobs += at->jobs.pending + at->jobs.running;
    }
    return engine_site(engine)->share_nodes.all.count > QUICK_NODES_MAX || jobs > QUICK_JOBS_MAX;
}

/* The output is an Error. If its code is ERROR_NONE, the packed response follows. */
static void produce_answer(const void *input, struct evbuffer *output)
{
    const Scan *scan = input;
    Call *call = scan->call;
    bool is_answered = scan->handler(call, scan->part);
    evbuffer_add(output, is_answered ? &(Error){0} : call->error, sizeof(Error));
    if (is_answered) {
        ProtobufCBinaryData packed = arena_pack(call->arena, call->response);
        evbuffer_add(output, packed.data, packed.len);
    }
}

static void deliver_answer(void *deferred, struct evbuffer *output, const Error *failure)
{
    Error refusal = {0};
    evbuffer_remove(output, &refusal, sizeof(refusal));
    Reply reply = {.error = failure == NULL && refusal.code != ERROR_NONE ? &refusal : failure};
    reply.body.len = evbuffer_get_length(output);
    reply.body.data = evbuffer_pullup(output, -1);
    deferred_reply_send(deferred, &reply);
    free(deferred);
}

bool scan_find_room(const Tasks *tasks, Call *call)
{
    bool has_room = tasks_have_room(tasks, call->is_guest);
    if (!has_room) {
        call->answer = ANSWER_POSTPONED;
    }
    return has_room;
}

static bool start_scan(Tasks *tasks, const Scan *scan, bool changes_engine)
{
    if (scan_find_room(tasks, scan->call)) {
        DeferredReply *deferred = memory_new(1, sizeof(*deferred));
        *deferred = call_defer(scan->call);
        task_run(tasks, &(Task){produce_answer, scan, .is_slow = true,
                                .is_for_guest = scan->call->is_guest, deliver_answer,
                                .context = deferred, .changes_engine = changes_engine});
    }
    return true;
}

bool scan_answer(Tasks *tasks, Call *call, Handler *handler, void *part)
{
    return is_slow(call->engine) ? start_scan(tasks, &(Scan){call, handler, part}, false)
                                 : handler(call, part);
}

bool scan_answer_on_copy(Tasks *tasks, Call *call, Handler *handler, void *part)
{
    return start_scan(tasks, &(Scan){call, handler, part}, true);
}

bool scan_run_method(Tasks *tasks, Call *call, const Method *method)
{
    if (method->kind == METHOD_SIMULATES) {
        return scan_answer_on_copy(tasks, call, method->handler, method->part);
    }
    return method->kind == METHOD_SCANS ? scan_answer(tasks, call, method->handler, method->part)
                                        : method->handler(call, method->part);
}
