/* The planner that calls the engine in this process. */
#include "lib/engine/commands/events.h"
#include "lib/engine/commands/nodes.h"
#include "lib/engine/commands/partitions.h"
#include "lib/engine/commands/share_tree.h"
#include "tests/benchmark/nodes/journal.h"
#include "tests/benchmark/site/site.h"

typedef struct {
    NodePlanner planner;
    Engine *engine;
    Partition *partition;
    ARRAY(Decision) decisions;
} InProcess;

static void give_amounts(OptionalAmount amounts[RESOURCE_COUNT], const Resources *size)
{
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        amounts[i] = (OptionalAmount){size->of[i] > 0, size->of[i]};
    }
}

static ResourceList list_gpus(const char *type, const Resources *size)
{
    ResourceList list = {0};
    if (type != NULL) {
        resource_list_add(&list, type, size->of[RESOURCE_GPUS]);
    }
    return list;
}

static bool edit_nodes(InProcess *self, NodeAction action, const NodeEdit *edit)
{
    NodeCommand command = {self->partition->cluster, action, edit, .edit_count = 1};
    NodesChanged changed;
    return nodes_apply(self->engine, &command, &changed, self->planner.error);
}

static bool add_nodes(InProcess *self, const NodeRange *range)
{
    ShortText names = node_range_names(range);
    NodeEdit edit = {
        .names = names.text,
        .resources = list_gpus(range->gpu_type, &range->capacity),
        .features = range->features,
        .weight = amount_given(range->weight),
    };
    give_amounts(edit.capacity, &range->capacity);
    bool is_added = edit_nodes(self, NODES_ADD, &edit);
    resource_list_free(&edit.resources);
    return is_added;
}

static bool add_machine(InProcess *self)
{
    ShortText gpu_weight = units_format("%d", GPU_WEIGHT);
    PartitionEdit edit = {.weights = {[RESOURCE_CORES] = "1", [RESOURCE_GPUS] = gpu_weight.text}};
    self->partition =
        partition_add(self->engine, PARTITION, (PartitionLocation){0}, &edit, self->planner.error);
    bool is_going = self->partition != NULL;
    ARRAY_FOREACH(const NodeRange, range, self->planner.journal->machine.ranges) {
        is_going = is_going && add_nodes(self, range);
    }
    return is_going;
}

static bool add_tree(InProcess *self)
{
    const Journal *journal = self->planner.journal;
    Error *error = self->planner.error;
    ShortText rate = units_format_fraction(journal_recovery_rate(journal));
    bool is_going = true;
    for (size_t i = 0; is_going && i < journal->project_count; i++) {
        ShareNode *project = tree_add(self->engine, ENTITY_PROJECT, journal_project_name(i).text,
                                      NULL, &(AccountEdit){.rate = rate.text}, error);
        is_going = project != NULL;
        for (size_t user = i; is_going && user < journal->user_count;
             user += journal->project_count) {
            is_going = tree_add(self->engine, ENTITY_MEMBERSHIP, journal_user_name(user).text,
                                project, &(AccountEdit){0}, error) != NULL;
        }
    }
    return is_going;
}

static bool report(InProcess *self, size_t job, JobEvent event)
{
    ShortText id = journal_job_id(job);
    event.id = id.text;
    event.cluster = self->partition->cluster;
    EventResult result;
    return event_apply(self->engine, &event, NULL, &result, self->planner.error);
}

static bool submit(InProcess *self, size_t job)
{
    const Journal *journal = self->planner.journal;
    const JobShape *shape = journal_shape(journal, job);
    size_t user = journal->jobs.items[job].user;
    ShortText user_name = journal_user_name(user);
    ShortText project = journal_project_name(journal_project_of(journal, user));
    JobEvent event = {EVENT_SUBMIT, .project = project.text, .user = user_name.text};
    give_amounts(event.edit.size, &shape->size);
    event.edit.time_limit = amount_given(shape->time_limit);
    event.edit.resources = list_gpus(shape->gpu_type, &shape->size);
    event.edit.features = shape->feature;
    event.edit.exclusive = (OptionalAmount){shape->is_exclusive, 1};
    bool is_done = report(self, job, event);
    resource_list_free(&event.edit.resources);
    return is_done;
}

static bool start(InProcess *self, size_t job)
{
    const Journal *journal = self->planner.journal;
    const JournalJob *started = &journal->jobs.items[job];
    Placement *placement = memory_new(1, sizeof(*placement));
    for (size_t i = 0; i < started->piece_count; i++) {
        const Piece *piece = &journal->pieces.items[started->first_piece + i];
        ResourceSet set = {.size = piece->size};
        set.size.of[RESOURCE_NODES] = 1;
        PlacedNode placed = {
            registry_get(&engine_site(self->engine)->nodes, (int64_t)piece->node + 1),
            placement_add_set(placement, set),
        };
        ARRAY_PUSH(placement->nodes, placed);
    }
    bool is_done = report(self, job, (JobEvent){EVENT_START, .placement = placement});
    placement_free(placement);
    return is_done;
}

static bool set_state(InProcess *self, size_t node, NodeState state)
{
    ShortText name = machine_node_name(node);
    return edit_nodes(self, NODES_CHANGE, &(NodeEdit){.names = name.text, .state = state});
}

static bool set_reservations(InProcess *self, int64_t count)
{
    ShortText value = units_format_name("", count);
    SettingEdit setting = {"backfill.reservations", value.text};
    PartitionEdit edit = {.settings = &setting, .setting_count = 1};
    return partition_change(self->engine, self->partition, &edit, self->planner.error);
}

static bool command(InProcess *self, NodeStep step)
{
    size_t number = (size_t)step.value;
    switch (step.kind) {
    case NODE_STEP_ADVANCE:
        engine_advance(self->engine, step.value);
        return true;
    case NODE_STEP_SUBMIT:
        return submit(self, number);
    case NODE_STEP_CANCEL:
        return report(self, number, (JobEvent){.kind = EVENT_CANCEL});
    case NODE_STEP_START:
        return start(self, number);
    case NODE_STEP_FINISH:
        return report(self, number, (JobEvent){.kind = EVENT_FINISH});
    case NODE_STEP_EXPEDITE:
        job_set_expedited(self->engine,
                          job_find(self->partition->cluster, journal_job_id(number).text), true);
        return true;
    case NODE_STEP_DRAIN:
        return set_state(self, number, NODE_DRAINING);
    case NODE_STEP_RESUME:
        return set_state(self, number, NODE_UP);
    case NODE_STEP_RESERVATIONS:
        return set_reservations(self, step.value);
    default: /* This process also holds the journal, so only the daemon is weighed. */
        return true;
    }
}

static bool apply(NodePlanner *planner, NodeStep step)
{
    InProcess *self = (InProcess *)planner;
    bool is_timed = step.kind == NODE_STEP_DRAIN;
    Stopwatch watch = is_timed ? stopwatch_start(0) : (Stopwatch){0};
    bool is_done = command(self, step);
    engine_clear_changes(self->engine);
    if (is_timed) {
        stopwatch_stop(&watch, &planner->drains);
    }
    return is_done;
}

static bool plan(NodePlanner *planner, Offers *offers)
{
    InProcess *self = (InProcess *)planner;
    Decision next;
    self->decisions.count = 0;
    Stopwatch watch = stopwatch_start(0);
    engine_refresh(self->engine);
    plan_begin(engine_planner(self->engine), engine_site(self->engine), self->partition,
               PLAN_OFFERS);
    while (plan_next(engine_planner(self->engine), &next)) {
        ARRAY_PUSH(self->decisions, next);
    }
    stopwatch_stop(&watch, &planner->plans);
    ARRAY_FOREACH(const Decision, decision, self->decisions) {
        offers_add(offers, strtoull(decision->job->id, NULL, 10), decision->start_time);
        ARRAY_FOREACH(const PlacedNode, placed, decision->placement->nodes) {
            offers_add_piece(offers, (size_t)placed->node->entity.id - 1,
                             placement_set(decision->placement, placed)->size);
        }
    }
    return true;
}

static void free_planner(NodePlanner *planner)
{
    InProcess *self = (InProcess *)planner;
    ARRAY_FREE(self->decisions);
    engine_free(self->engine);
    free(self);
}

NodePlanner *node_planner_in_process(const Journal *journal, Error *error)
{
    InProcess *self = memory_new(1, sizeof(*self));
    self->planner =
        (NodePlanner){journal, error, .apply = apply, .plan = plan, .free = free_planner};
    self->engine = engine_create(YEAR_START);
    engine_add_defaults(self->engine);
    if (!add_machine(self) || !add_tree(self)) {
        free_planner(&self->planner);
        return NULL;
    }
    engine_refresh(self->engine);
    engine_clear_changes(self->engine);
    return &self->planner;
}
