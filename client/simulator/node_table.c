#include "client/simulator/node_table.h"

#include "client/import/columns.h"
#include "client/import/past_runs.h"
#include "lib/common/host_list.h"
#include "lib/engine/model/requirements.h"

enum {
    NODE_COLUMN_NAMES = SIZE_COLUMN_COUNT,
    NODE_COLUMN_FEATURES,
    NODE_COLUMN_WEIGHT,
    NODE_COLUMN_PARTITIONS,
    NODE_COLUMN_COUNT,
};

enum {
    PARTITIONS_MAX = 1000
};

static HeaderScore score_header;

static const char *const spellings[NODE_COLUMN_COUNT] = {
    SIZE_COLUMN_SPELLINGS,
    [NODE_COLUMN_NAMES] = " node nodes name nodename nodelist host hosts hostname ",
    [NODE_COLUMN_FEATURES] = " features feature ",
    [NODE_COLUMN_WEIGHT] = " weight ",
    [NODE_COLUMN_PARTITIONS] = " partition partitions queue queues ",
};

static const ColumnFormat format = {spellings, NODE_COLUMN_COUNT, score_header,
                                    "node,cores,memory,gpus,gpu_type"};

static size_t score_header(const SheetRow *row)
{
    bool has[NODE_COLUMN_COUNT + 1] = {false};
    for (size_t i = 0; i < row->cell_count; i++) {
        has[columns_find_title(&format, row->cells[i])] = true;
    }
    return has[NODE_COLUMN_NAMES] && has[SIZE_COLUMN_CORES];
}

typedef struct {
    Entity entity;
    int line;
} SeenNode;

typedef struct {
    NodeTable *table;
    Columns columns;
    Registry seen;
} Reader;

static bool note_name(Reader *reader, const char *name, Error *error)
{
    const SeenNode *earlier = name_find(&reader->seen.names, name);
    if (earlier != NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "node '%s' is on line %d already; give it once, with all of its partitions",
                    name, earlier->line);
    }
    if (reader->seen.all.count == NODES_MAX) {
        return FAIL(error, ERROR_RESOURCE_EXHAUSTED, "there are over %d nodes", NODES_MAX);
    }
    SeenNode *node =
        registry_create(&reader->seen, &reader->seen.names, ENTITY_NODE, name, sizeof(*node));
    node->line = reader->columns.line;
    return true;
}

static bool read_names(Reader *reader, NodeEdit *edit, Error *error)
{
    edit->names = columns_copy_list(&reader->columns, NODE_COLUMN_NAMES, &reader->table->arena);
    if (edit->names[0] == '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it names no node; fill in that column");
    }
    HostNames names = {0};
    bool is_read = host_list_parse(edit->names, &names, error);
    for (size_t i = 0; is_read && i < names.count; i++) {
        is_read = note_name(reader, names.items[i], error);
    }
    host_names_free(&names);
    return is_read;
}

static bool read_partitions(Reader *reader, NodeEdit *edit, Error *error)
{
    NodeTable *table = reader->table;
    char *list = columns_copy_list(&reader->columns, NODE_COLUMN_PARTITIONS, &table->arena);
    size_t most = 1;
    for (const char *at = list; *at != '\0'; at++) {
        most += *at == ',';
    }
    const char **names = arena_new(&table->arena, most, sizeof(*names));
    edit->partitions = names;
    while (text_is_given(list)) {
        const char *name = strsep(&list, ",");
        if (!columns_check_name("partition", name, error)) {
            return false;
        }
        registry_ensure(&table->partitions, &table->partitions.names, ENTITY_PARTITION, name,
                        sizeof(Entity));
        names[edit->partition_count++] = name;
    }
    return table->partitions.all.count <= PARTITIONS_MAX ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED, "there are over %d partitions", PARTITIONS_MAX);
}

static bool read_capacity(Columns *columns, NodeEdit *edit, Error *error)
{
    ResourceSet capacity = {0};
    bool is_read = columns_read_size(columns, false, &capacity, error);
    edit->resources = capacity.named;
    for (Resource i = RESOURCE_CORES; i < RESOURCE_NODES; i++) {
        edit->capacity[i] = amount_given(capacity.size.of[i]);
    }
    return is_read && (capacity.size.of[RESOURCE_CORES] > 0 ||
                       FAIL(error, ERROR_INVALID_ARGUMENT, "a node needs at least one core"));
}

/* The caller frees the edit's resources even on failure. */
static bool read_row(Reader *reader, NodeEdit *edit, Error *error)
{
    Columns *columns = &reader->columns;
    edit->features = columns_copy_list(columns, NODE_COLUMN_FEATURES, &reader->table->arena);
    return columns_check_row(columns, error) && read_capacity(columns, edit, error) &&
           (edit->features[0] == '\0' || features_check(edit->features, false, error)) &&
           columns_read_count(columns, NODE_COLUMN_WEIGHT, &edit->weight, error) &&
           read_partitions(reader, edit, error) && read_names(reader, edit, error);
}

static bool read_rows(Reader *reader, Remarks *remarks, Error *error)
{
    size_t bad_count = 0;
    while (columns_next(&reader->columns)) {
        NodeEdit edit = {0};
        Error problem;
        bool is_read = read_row(reader, &edit, &problem);
        ARRAY_PUSH(reader->table->rows, edit);
        if (!is_read && problem.code == ERROR_RESOURCE_EXHAUSTED) {
            return FAIL(error, problem.code, "line %d: %s", reader->columns.line, problem.message);
        }
        if (!is_read) {
            remarks_add_problem(remarks, reader->columns.line, problem.message);
        }
        /* Each row may stand for a million names, so a long list of bad ones is not read out. */
        if (!is_read && ++bad_count == COLUMN_PROBLEMS_SHOWN) {
            break;
        }
    }
    if (bad_count > 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "correct the bad rows (%zu %s)", bad_count,
                    bad_count < COLUMN_PROBLEMS_SHOWN ? "in all" : "or more");
    }
    return reader->table->rows.count > 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "there are no rows beneath the header");
}

bool node_table_read(NodeTable *table, const char *path, Remarks *remarks, Error *error)
{
    Lines *lines = lines_open(path, error);
    if (lines == NULL) {
        return false;
    }
    Reader reader = {.table = table};
    bool is_read = columns_open(&reader.columns, lines, &format, remarks, error) &&
                   read_rows(&reader, remarks, error);
    columns_close(&reader.columns);
    registry_free(&reader.seen, NULL);
    lines_close(lines);
    return is_read || FAIL_IN(error, "%s", path);
}

Fairshare__V1__NodeEdit *node_row_to_message(Arena *arena, const NodeEdit *row)
{
    Fairshare__V1__ResourcesEdit *capacity = ARENA_MESSAGE(arena, resources_edit);
    capacity->optional_cores_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_CORES_CORES;
    capacity->cores = row->capacity[RESOURCE_CORES].value;
    capacity->optional_gpus_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_GPUS_GPUS;
    capacity->gpus = row->capacity[RESOURCE_GPUS].value;
    capacity->optional_memory_mib_case =
        FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_MEMORY_MIB_MEMORY_MIB;
    capacity->memory_mib = row->capacity[RESOURCE_MEMORY].value;
    capacity->named = named_amounts_new(arena, &row->resources, &capacity->n_named);

    Fairshare__V1__NodeEdit *edit = ARENA_MESSAGE(arena, node_edit);
    edit->names = arena_copy_text(arena, row->names);
    edit->capacity = capacity;
    edit->features = arena_split_at_commas(arena, row->features, &edit->n_features);
    edit->optional_weight_case = FAIRSHARE__V1__NODE_EDIT__OPTIONAL_WEIGHT_WEIGHT;
    edit->weight = amount_or(row->weight, 0);
    edit->partitions = (char **)row->partitions;
    edit->n_partitions = row->partition_count;
    return edit;
}

static bool are_alike(const NodeEdit *a, const NodeEdit *b)
{
    bool alike = resource_list_equal(&a->resources, &b->resources) &&
                 strcmp(a->features, b->features) == 0 &&
                 a->partition_count == b->partition_count &&
                 amount_or(a->weight, 0) == amount_or(b->weight, 0);
    for (size_t i = 0; alike && i < RESOURCE_COUNT; i++) {
        alike = a->capacity[i].value == b->capacity[i].value;
    }
    for (size_t i = 0; alike && i < a->partition_count; i++) {
        alike = strcmp(a->partitions[i], b->partitions[i]) == 0;
    }
    return alike;
}

void node_table_join_rows(NodeTable *table)
{
    NodeEdit *rows = table->rows.items;
    size_t kept = 0;
    for (size_t next = 0; next < table->rows.count; kept++) {
        rows[kept] = rows[next++];
        TextBuffer names = {0};
        text_append(&names, "%s", rows[kept].names);
        for (; next < table->rows.count && are_alike(&rows[kept], &rows[next]); next++) {
            text_append(&names, ",%s", rows[next].names);
            resource_list_free(&rows[next].resources);
        }
        rows[kept].names = arena_copy_text(&table->arena, names.items);
        ARRAY_FREE(names);
    }
    table->rows.count = kept;
}

void node_table_free(NodeTable *table)
{
    ARRAY_FOREACH(NodeEdit, row, table->rows) {
        resource_list_free(&row->resources);
    }
    ARRAY_FREE(table->rows);
    registry_free(&table->partitions, NULL);
    arena_free(&table->arena);
}
