/* The planner that is the daemon, over its socket. */
#include <inttypes.h>

#include "tests/benchmark/nodes/journal.h"
#include "tests/benchmark/site/site.h"

typedef struct {
    NodePlanner planner;
    BenchmarkSite site; /* only its server and its events */
    int time_limit;
} ThroughDaemon;

static bool add_nodes(Caller *caller, const NodeRange *range)
{
    const int64_t *capacity = range->capacity.of;
    Sentence named = {""};
    if (range->gpu_type != NULL) {
        named = sentence_format("{'name': '%s', 'amount': %" PRId64 "}", range->gpu_type,
                                capacity[RESOURCE_GPUS]);
    }
    int first_length = (int)strcspn(range->features, ",");
    const char *second = strchr(range->features, ',');
    Sentence features =
        second == NULL ? sentence_format("'%s'", range->features)
                       : sentence_format("'%.*s', '%s'", first_length, range->features, second + 1);
    return TELL(caller, add_nodes,
                "{'edit': {'names': '%s', 'features': [%s], 'weight': %" PRId64 ", 'capacity': "
                "{'cores': %" PRId64 ", 'memory_mib': %" PRId64 ", 'named': [%s]}}}",
                node_range_names(range).text, features.text, range->weight,
                capacity[RESOURCE_CORES], capacity[RESOURCE_MEMORY], named.text);
}

static bool add_machine(Caller *caller, const Machine *machine)
{
    bool is_going = TELL(
        caller, add_partition,
        "{'name': '" PARTITION "', 'edit': {'weights': {'core': '1', 'gpu': '%d'}}}", GPU_WEIGHT);
    ARRAY_FOREACH(const NodeRange, range, machine->ranges) {
        is_going = is_going && add_nodes(caller, range);
    }
    return is_going;
}

static bool add_tree(Caller *caller, const Journal *journal)
{
    ShortText rate = units_format_fraction(journal_recovery_rate(journal));
    bool is_going = true;
    for (size_t i = 0; is_going && i < journal->project_count; i++) {
        is_going =
            TELL_AHEAD(caller, add_project, "{'name': '%s', 'account': {'recovery_rate': '%s'}}",
                       journal_project_name(i).text, rate.text);
    }
    for (size_t i = 0; is_going && i < journal->user_count; i++) {
        is_going = TELL_AHEAD(caller, add_user, "{'name': '%s', 'project': '%s'}",
                              journal_user_name(i).text,
                              journal_project_name(journal_project_of(journal, i)).text);
    }
    return is_going && await_replies(caller);
}

static Fairshare__V1__Resources *size_to_message(Arena *arena, const Resources *size)
{
    Fairshare__V1__Resources *message = ARENA_MESSAGE(arena, resources);
    message->cores = size->of[RESOURCE_CORES];
    message->gpus = size->of[RESOURCE_GPUS];
    message->memory_mib = size->of[RESOURCE_MEMORY];
    message->nodes = size->of[RESOURCE_NODES];
    return message;
}

static void describe_job(Arena *arena, const Journal *journal, size_t job,
                         Fairshare__V1__SubmitEvent *submit)
{
    const JobShape *shape = journal_shape(journal, job);
    size_t user = journal->jobs.items[job].user;
    submit->user = arena_copy_text(arena, journal_user_name(user).text);
    submit->project =
        arena_copy_text(arena, journal_project_name(journal_project_of(journal, user)).text);
    submit->time_limit = shape->time_limit;
    submit->size = size_to_message(arena, &shape->size);
    if (shape->gpu_type != NULL) {
        Fairshare__V1__NamedAmount *gpus = ARENA_MESSAGE(arena, named_amount);
        gpus->name = arena_copy_text(arena, shape->gpu_type);
        gpus->amount = submit->size->gpus;
        submit->size->named = arena_new(arena, 1, sizeof(*submit->size->named));
        submit->size->named[submit->size->n_named++] = gpus;
    }
    if (shape->feature != NULL) {
        submit->constraints = ARENA_MESSAGE(arena, constraints);
        submit->constraints->features = arena_new(arena, 1, sizeof(char *));
        submit->constraints->features[0] = arena_copy_text(arena, shape->feature);
        submit->constraints->n_features = 1;
    } else if (shape->is_exclusive) {
        submit->constraints = ARENA_MESSAGE(arena, constraints);
        submit->constraints->optional_exclusive_case =
            FAIRSHARE__V1__CONSTRAINTS__OPTIONAL_EXCLUSIVE_EXCLUSIVE;
        submit->constraints->exclusive = true;
    }
}

static void describe_start(Arena *arena, const Journal *journal, const JournalJob *job,
                           Fairshare__V1__StartEvent *start)
{
    start->placement = arena_new(arena, job->piece_count, sizeof(*start->placement));
    for (size_t i = 0; i < job->piece_count; i++) {
        const Piece *piece = &journal->pieces.items[job->first_piece + i];
        Fairshare__V1__PlacedNode *placed = ARENA_MESSAGE(arena, placed_node);
        placed->node = arena_copy_text(arena, machine_node_name(piece->node).text);
        placed->size = size_to_message(arena, &piece->size);
        start->placement[start->n_placement++] = placed;
    }
}

static bool report(ThroughDaemon *self, size_t job, Fairshare__V1__JobEvent__KindCase kind)
{
    const Journal *journal = self->planner.journal;
    BenchmarkSite *site = &self->site;
    Fairshare__V1__JobEvent *event = site_add_event(site, journal_job_id(job).text, kind);
    if (kind == FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT) {
        describe_job(&site->arena, journal, job, event->submit);
    } else if (kind == FAIRSHARE__V1__JOB_EVENT__KIND_START) {
        describe_start(&site->arena, journal, &journal->jobs.items[job], event->start);
    }
    return site->events.count < BATCH_EVENTS || site_send_events(site);
}

static bool flush(ThroughDaemon *self)
{
    return site_send_events(&self->site) && await_replies(self->site.caller);
}

static bool set_state(Caller *caller, size_t node, const char *state)
{
    return TELL(caller, change_nodes, "{'edit': {'names': '%s', 'state': '%s'}}",
                machine_node_name(node).text, state);
}

static bool drain(ThroughDaemon *self, size_t node)
{
    Stopwatch watch = stopwatch_start(self->site.server.process);
    bool is_done = set_state(self->site.caller, node, "NODE_STATE_DRAINING");
    stopwatch_stop(&watch, &self->planner.drains);
    return is_done;
}

static bool command(ThroughDaemon *self, NodeStep step)
{
    Caller *caller = self->site.caller;
    size_t number = (size_t)step.value;
    switch (step.kind) {
    case NODE_STEP_ADVANCE:
        return site_set_clock(&self->site, step.value);
    case NODE_STEP_EXPEDITE:
        return TELL(caller, expedite_job, "{'id': '%s', 'reason': 'It heads the queue.'}",
                    journal_job_id(number).text);
    case NODE_STEP_DRAIN:
        return drain(self, number);
    case NODE_STEP_RESUME:
        return set_state(caller, number, "NODE_STATE_UP");
    case NODE_STEP_RESERVATIONS:
        return site_set(&self->site, "backfill.reservations",
                        units_format_name("", step.value).text);
    default:
        node_planner_note_bytes(&self->planner, process_resident_bytes(self->site.server.process));
        return true;
    }
}

static bool apply(NodePlanner *planner, NodeStep step)
{
    ThroughDaemon *self = (ThroughDaemon *)planner;
    switch (step.kind) {
    case NODE_STEP_SUBMIT:
        return report(self, (size_t)step.value, FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT);
    case NODE_STEP_CANCEL:
        return report(self, (size_t)step.value, FAIRSHARE__V1__JOB_EVENT__KIND_CANCEL);
    case NODE_STEP_START:
        return report(self, (size_t)step.value, FAIRSHARE__V1__JOB_EVENT__KIND_START);
    case NODE_STEP_FINISH:
        return report(self, (size_t)step.value, FAIRSHARE__V1__JOB_EVENT__KIND_FINISH);
    default:
        return flush(self) && command(self, step);
    }
}

static void add_offer(Offers *offers, const Fairshare__V1__QueuedJob *job)
{
    offers_add(offers, strtoull(job->id, NULL, 10), job->start_time);
    for (size_t i = 0; i < job->n_placement; i++) {
        const Fairshare__V1__PlacedNode *placed = job->placement[i];
        Resources size = {.of = {[RESOURCE_CORES] = placed->size->cores,
                                 [RESOURCE_GPUS] = placed->size->gpus,
                                 [RESOURCE_MEMORY] = placed->size->memory_mib}};
        offers_add_piece(offers, machine_node_number(placed->node), size);
    }
}

static bool plan(NodePlanner *planner, Offers *offers)
{
    ThroughDaemon *self = (ThroughDaemon *)planner;
    Caller *caller = self->site.caller;
    if (!flush(self)) {
        return false;
    }
    fairshare_set_timeout(caller->client, 1000 * self->time_limit);
    Stopwatch watch = stopwatch_start(self->site.server.process);
    Fairshare__V1__GetPlanResponse *response = site_get_plan(&self->site);
    if (response == NULL) {
        planner->is_over = caller->has_timed_out;
        return planner->is_over;
    }
    stopwatch_stop(&watch, &planner->plans);
    fairshare_set_timeout(caller->client, CALL_PATIENCE_MS);
    for (size_t i = 0; i < response->plan->n_jobs; i++) {
        add_offer(offers, response->plan->jobs[i]);
    }
    response_free(response);
    return true;
}

static void free_planner(NodePlanner *planner)
{
    ThroughDaemon *self = (ThroughDaemon *)planner;
    server_remove(&self->site.server);
    site_close(&self->site);
    free(self);
}

NodePlanner *node_planner_through_daemon(const Journal *journal, int time_limit, Error *error)
{
    ThroughDaemon *self = memory_new(1, sizeof(*self));
    self->planner =
        (NodePlanner){journal, error, .apply = apply, .plan = plan, .free = free_planner};
    self->time_limit = time_limit;
    BenchmarkSite *site = &self->site;
    site->server = (Server){.name = "nodes", .caller.error = error};
    site->caller = &site->server.caller;
    if (!server_start(&site->server, YEAR_START) || !add_machine(site->caller, &journal->machine) ||
        !add_tree(site->caller, journal)) {
        free_planner(&self->planner);
        return NULL;
    }
    return &self->planner;
}
