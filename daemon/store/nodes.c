#include "daemon/store/nodes.h"

#include "lib/engine/commands/restore.h"

static void bind_resources(Query *query, const void *list)
{
    TextBuffer text = {0};
    resource_list_format(list, &text);
    query_bind_copied_text(query, text.items);
    ARRAY_FREE(text);
}

static void bind_pooled(Query *query, const void *pooled)
{
    bind_resources(query, pooled_capacity(pooled));
}

static const ColumnType resources_column = {bind_resources, NULL};
const ColumnType pooled_column = {bind_pooled, NULL};

ResourceList query_named_resources(Query *query)
{
    ResourceList list = {0};
    Error error;
    if (!resource_list_parse(query_text(query), false, &list, &error)) {
        database_fail_damaged(query->database, error.message);
    }
    return list;
}

static DEFINE_ENUM_READER(query_node_state, NodeState, node_state_name, NODE_UP, NODE_DOWN,
                          "a node has an unknown state");

static NodeKind *query_kind(Query *query, const Engine *engine)
{
    const NodeKinds *kinds = &engine_site(engine)->node_kinds;
    int64_t id = query_integer(query);
    if (id < 1 || id > (int64_t)kinds->all.count) {
        database_fail_damaged(query->database, "a node has an unknown kind");
        return NULL;
    }
    return kinds->all.items[id - 1];
}

static int64_t kind_id(const NodeKind *kind)
{
    return (int64_t)kind->number + 1;
}

COLUMN_TYPE(state_column, NodeState, node_state_name(*field), *field = query_node_state(query));
COLUMN_TYPE(kind_column, NodeKind *, kind_id(*field), *field = query_kind(query, engine));

static const Column kind_columns[] = {
    {"cores", FIELD(NodeSpec, capacity.size.of[RESOURCE_CORES])},
    {"gpus", FIELD(NodeSpec, capacity.size.of[RESOURCE_GPUS])},
    {"memory_mib", FIELD(NodeSpec, capacity.size.of[RESOURCE_MEMORY])},
    {"resources", FIELD_AS(NodeSpec, capacity.named, &resources_column)},
    {"features", FIELD(NodeSpec, features)},
    {"weight", FIELD(NodeSpec, weight)},
    {0},
};

static const Column node_columns[] = {
    {"id", FIELD(Node, entity.id), .is_fixed = true},
    {"name", FIELD(Node, entity.name), .is_fixed = true},
    {"removed", FIELD(Node, entity.removed)},
    {"cluster", FIELD(Node, cluster), .is_fixed = true},
    {"kind", FIELD_AS(Node, kind, &kind_column)},
    {"state", FIELD_AS(Node, state, &state_column)},
    {"reason", FIELD(Node, reason)},
    {0},
};

static const Table kinds_table = {"node_kinds", {kind_columns}};
static const Table nodes_table = {"cluster_nodes", {node_columns}};

/* --- Writing --- */

static void save_new_kinds(Database *database, const NodeKinds *kinds)
{
    size_t stored = (size_t)database_integer(database, "SELECT max(id) FROM node_kinds");
    for (size_t i = stored; i < kinds->all.count; i++) {
        const NodeKind *kind = kinds->all.items[i];
        record_write(database, &kinds_table,
                     "INSERT INTO {table} ({columns}, id) VALUES ({parameters}, ?)", &kind->spec,
                     kind_id(kind));
        for (size_t j = 0; j < kind->spec.partitions.count; j++) {
            database_run(database,
                         "INSERT INTO node_kind_partitions (kind, partition) VALUES (?, ?)",
                         kind_id(kind), kind->spec.partitions.items[j]->entity.id);
        }
    }
}

void nodes_save(Database *database, const Site *site, const Changes *changes)
{
    bool has_saved_kinds = false;
    for (size_t i = 0; i < changes->entities.count; i++) {
        if (changes->entities.items[i]->kind != ENTITY_NODE) {
            continue;
        }
        if (!has_saved_kinds) {
            save_new_kinds(database, &site->node_kinds);
            has_saved_kinds = true;
        }
        record_write(database, &nodes_table, UPSERT_ROW("id"), changes->entities.items[i]);
    }
}

/* --- Loading --- */

static PartitionList read_partitions(Database *database, const Engine *engine, int64_t kind)
{
    PartitionList partitions = {0};
    Query query = query_begin(
        database, "SELECT partition FROM node_kind_partitions WHERE kind = ? ORDER BY partition",
        kind);
    while (query_next_row(&query)) {
        Partition *partition = query_entity(&query, &engine_site(engine)->partitions);
        ARRAY_PUSH(partitions, partition);
    }
    return partitions;
}

static void load_kinds(Database *database, Engine *engine)
{
    Query query = table_query(database, &kinds_table,
                              "SELECT {loaded}, resources, id FROM {table} ORDER BY id");
    for (NodeSpec spec; query_next_record(&query, &spec, sizeof(spec), engine);) {
        spec.capacity.size.of[RESOURCE_NODES] = 1;
        spec.capacity.named = query_named_resources(&query);
        int64_t id = query_integer(&query);
        spec.partitions = read_partitions(database, engine, id);
        if (!database->failed && !restore_node_kind(engine, id, &spec)) {
            database_fail_damaged(database, "a kind of node is missing or incomplete");
        }
        resource_list_free(&spec.capacity.named);
        ARRAY_FREE(spec.partitions);
    }
}

void nodes_load(Database *database, Engine *engine)
{
    load_kinds(database, engine);
    Query query = table_query(database, &nodes_table, "SELECT {loaded} FROM {table} ORDER BY id");
    for (Node node; query_next_record(&query, &node, sizeof(node), engine);) {
        if (!restore_node(engine, &node)) {
            database_fail_damaged(database, "a row has been deleted");
        }
    }
    restore_nodes_finish(engine);
}
