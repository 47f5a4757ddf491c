#include "client/simulator/machine.h"

#include <inttypes.h>
#include <math.h>

#include "lib/engine/commands/partitions.h"
#include "lib/engine/model/node_billing.h"

/* ---- Setting it up ---- */

static void put_in_partition(NodeEdit *row, const char *name, Arena *arena)
{
    const char **names = arena_new(arena, row->partition_count + 1, sizeof(*names));
    size_t count = 0;
    names[count++] = name;
    for (size_t i = 0; i < row->partition_count; i++) {
        if (strcmp(row->partitions[i], name) != 0) {
            names[count++] = row->partitions[i];
        }
    }
    row->partitions = names;
    row->partition_count = count;
}

bool machine_add_parts(const ReplayMachine *machine, Engine *engine, Error *error)
{
    const Partition *whole = partition_next(engine_site(engine), NULL);
    REGISTRY_FOREACH(const Entity, partition, &machine->nodes.partitions) {
        if (strcmp(partition->name, whole->entity.name) != 0 &&
            partition_add(engine, partition->name, (PartitionLocation){0}, &(PartitionEdit){0},
                          error) == NULL) {
            return false;
        }
    }
    NodeCommand command = {whole->cluster, NODES_ADD, machine->nodes.rows.items,
                           .edit_count = machine->nodes.rows.count};
    NodesChanged changed;
    return (!machine_has_nodes(machine) || nodes_apply(engine, &command, &changed, error)) &&
           (machine->pooled.count == 0 ||
            cluster_set_resources(engine, whole->cluster, &machine->pooled, error));
}

static ResourceSet total_capacity(const ReplayMachine *machine)
{
    ResourceSet total = {machine->pool, resource_list_copy(&machine->pooled)};
    for (size_t i = 0; i < machine->whole->kinds.count; i++) {
        const NodeKind *kind = machine->whole->kinds.items[i];
        resources_add(&total.size, &kind->spec.capacity.size, kind->node_count);
        resource_list_add_all(&total.named, &kind->spec.capacity.named, kind->node_count);
    }
    return total;
}

bool machine_prepare(ReplayMachine *machine, const char *name, Error *error)
{
    ARRAY_FOREACH(NodeEdit, row, machine->nodes.rows) {
        put_in_partition(row, name, &machine->nodes.arena);
    }
    PartitionEdit edit = {0};
    if (!machine_has_nodes(machine)) {
        edit.capacity[RESOURCE_CORES] = amount_given(RESOURCE_MAX);
    }
    machine->model = engine_create(0);
    engine_add_defaults(machine->model);
    machine->whole = partition_add(machine->model, name, (PartitionLocation){0}, &edit, error);
    if (machine->whole == NULL || !machine_add_parts(machine, machine->model, error)) {
        return false;
    }
    engine_refresh(machine->model);
    machine->capacity = total_capacity(machine);
    return machine->capacity.size.of[RESOURCE_CORES] <= RESOURCE_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the nodes have over 10^12 cores in all");
}

void replay_machine_free(ReplayMachine *machine)
{
    if (machine->model != NULL) {
        engine_free(machine->model);
    }
    node_table_free(&machine->nodes);
    resource_list_free(&machine->pooled);
    resource_list_free(&machine->capacity.named);
}

Placement *placement_copy_to(const Site *site, const Placement *placement)
{
    Placement *copy = placement_copy(placement);
    for (size_t i = 0; copy != NULL && i < copy->nodes.count; i++) {
        PlacedNode *placed = &copy->nodes.items[i];
        placed->node = registry_get(&site->nodes, placed->node->entity.id);
    }
    return copy;
}

/* ---- What jobs ask of it ---- */

/* How many nodes' worth the job is billed on nodes of this kind, each of which has that room. */
static double nodes_billed(const JobUnits *units, const NodeKind *kind, int64_t room)
{
    if (job_units_are_exclusive(units)) {
        return ceil((double)units->count / (double)room);
    }
    double largest = 0;
    for (Resource i = RESOURCE_CORES; i < RESOURCE_NODES; i++) {
        int64_t capacity = kind->spec.capacity.size.of[i];
        largest = fmax(largest, capacity > 0 ? (double)units->total.of[i] / (double)capacity : 0);
    }
    return largest;
}

static Width mean_width(const ResourceRequest *request)
{
    double sum = 0;
    double node_count = 0;
    for (size_t i = 0; i < request->eligibility->kinds.count; i++) {
        const NodeKind *kind = request->eligibility->kinds.items[i];
        int64_t room = job_units_room_when_idle(&request->units, kind);
        if (room > 0) {
            double cores = (double)kind->spec.capacity.size.of[RESOURCE_CORES];
            sum += nodes_billed(&request->units, kind, room) * cores * (double)kind->node_count;
            node_count += (double)kind->node_count;
        }
    }
    return (Width){(Wide)round(fmin(sum / node_count, RESOURCE_MAX) * MILLIONTHS)};
}

void demand_bill_on(Demand *demand, const Placement *placement)
{
    const Requirements *wanted = requirements_or_none(demand->requirements);
    Billable run = {demand->partition, demand->size, &wanted->resources, wanted->exclusive,
                    placement};
    demand->width = billable_width(&run, (OptionalAmount){0}, (Fraction){1, 1});
}

static const Requirements *share_counted(const ReplayMachine *machine, const Requirements *wanted)
{
    RequirementsTable *table = engine_site(machine->model)->requirements;
    if (machine_has_nodes(machine)) {
        return requirements_share(table, wanted);
    }
    Requirements counted = {0};
    ARRAY_FOREACH(const NamedAmount, item, wanted->resources) {
        if (resource_list_has_related(&machine->pooled, item->name)) {
            resource_list_add(&counted.resources, item->name, item->amount);
        }
    }
    const Requirements *shared = requirements_share(table, &counted);
    resource_list_free(&counted.resources);
    return shared;
}

static bool fit_in_pool(const ReplayMachine *machine, Resources *size, Error *error)
{
    for (Resource i = RESOURCE_GPUS; i < RESOURCE_COUNT; i++) {
        size->of[i] = machine->pool.of[i] > 0 ? size->of[i] : 0;
        if (size->of[i] > machine->pool.of[i]) {
            return FAIL(error, ERROR_FAILED_PRECONDITION, "it needs %s, and the pool has less",
                        resource_describe(i, size->of[i]).text);
        }
    }
    return true;
}

static bool explain_misfit(const ReplayMachine *machine, const Demand *demand, Error *error)
{
    const Requirements *wanted = requirements_or_none(demand->requirements);
    ARRAY_FOREACH(const NamedAmount, item, wanted->resources) {
        int64_t total = resource_list_total(&machine->capacity.named, item->name);
        if (item->amount > total) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "it needs %s=%" PRId64 ", and the machine has %" PRId64 "%s", item->name,
                        item->amount, total,
                        total > 0 || resource_name_is_gpu(item->name)
                            ? ""
                            : "; --resource gives those that belong to no node");
        }
    }
    return FAIL(error, ERROR_FAILED_PRECONDITION, "%s",
                demand->request->eligibility->kinds.count == 0
                    ? "no node of its partition has all of its features and types"
                    : "it is too large for the nodes that it may use");
}

bool machine_admit(const ReplayMachine *machine, const char *partition, Resources size,
                   const Requirements *wanted, Demand *demand, Error *error)
{
    *demand = (Demand){machine->whole, size, share_counted(machine, wanted),
                       .width = width_of_whole(size.of[RESOURCE_CORES])};
    if (text_is_given(partition) && machine->nodes.partitions.all.count > 0) {
        demand->partition = name_find(&engine_site(machine->model)->partitions.names, partition);
    }
    if (demand->partition == NULL) {
        return FAIL(error, ERROR_NOT_FOUND, "no node is in its partition, '%s'", partition);
    }
    if (!machine_has_nodes(machine) && !fit_in_pool(machine, &demand->size, error)) {
        return false;
    }
    demand->request = resource_request_of(demand->partition, &demand->size, demand->requirements);
    if (demand->request != NULL && demand->request->fit != FITS_AVAILABLE) {
        return explain_misfit(machine, demand, error);
    }
    if (demand->request != NULL && machine_has_nodes(machine)) {
        demand->width = mean_width(demand->request);
    }
    return true;
}
