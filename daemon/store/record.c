#include "daemon/store/record.h"

/* --- The column types that several tables use --- */

#define SHARED_TYPE(name, Type, value, read)                                                       \
    DEFINE_BIND(name, Type, value)                                                                 \
    DEFINE_READ(name, Type, read)                                                                  \
    const ColumnType name = {bind_##name, read_##name}

#define INTEGER_TYPE(name, Type)                                                                   \
    SHARED_TYPE(name, Type, *field, *field = (Type)query_integer(query))

#define ENTITY_TYPE(name, Type, registry, look_up)                                                 \
    SHARED_TYPE(name, Type *, (const Entity *)*field,                                              \
                *field = look_up(query, &engine_site(engine)->registry))

static void *query_optional_entity(Query *query, const Registry *registry)
{
    if (sqlite3_column_type(query->statement, query->column) != SQLITE_NULL) {
        return query_entity(query, registry);
    }
    query->column++;
    return NULL;
}

static void read_fraction(Query *query, Fraction *fraction)
{
    if (!query_fraction(query, fraction)) {
        database_fail_damaged(query->database, "a fraction is missing");
    }
}

/* Reads a node and a domain. NULL if either is missing. */
static Account *query_account(Query *query, const Engine *engine)
{
    const ShareNode *node = query_entity(query, &engine_site(engine)->share_nodes);
    const Domain *domain = query_entity(query, &engine_site(engine)->domains);
    return node != NULL && domain != NULL ? share_node_account(node, domain) : NULL;
}

INTEGER_TYPE(int64_column, int64_t);
INTEGER_TYPE(int_column, int);
INTEGER_TYPE(uint32_column, uint32_t);
INTEGER_TYPE(uint8_column, uint8_t);
INTEGER_TYPE(bool_column, bool);

SHARED_TYPE(real_column, double, *field, *field = query_real(query));
SHARED_TYPE(text_column, const char *, *field, *field = query_text(query));
SHARED_TYPE(fraction_column, Fraction, field, read_fraction(query, field));
SHARED_TYPE(month_column, Month, month_format(*field), *field = query_month(query));

SHARED_TYPE(optional_column, OptionalAmount, *field, *field = query_optional(query));
SHARED_TYPE(null_if_zero_column, int64_t, ((OptionalAmount){*field != 0, *field}),
            *field = query_integer(query));
SHARED_TYPE(null_if_never_column, int64_t, ((OptionalAmount){*field != TIME_NEVER, *field}),
            *field = amount_or(query_optional(query), TIME_NEVER));

SHARED_TYPE(whole_width_column, Width, (int64_t)(field->millionths / MILLIONTHS), READ_WITH_NEXT);
SHARED_TYPE(width_millionths_column, Width, (int64_t)(field->millionths % MILLIONTHS),
            *field = query_width(query));

ENTITY_TYPE(cluster_column, Cluster, clusters, query_entity);
ENTITY_TYPE(domain_column, Domain, domains, query_entity);
ENTITY_TYPE(partition_column, Partition, partitions, query_entity);
ENTITY_TYPE(class_column, JobClass, classes, query_entity);
ENTITY_TYPE(share_node_column, ShareNode, share_nodes, query_entity);
ENTITY_TYPE(optional_partition_column, Partition, partitions, query_optional_entity);
ENTITY_TYPE(optional_class_column, JobClass, classes, query_optional_entity);
ENTITY_TYPE(optional_share_node_column, ShareNode, share_nodes, query_optional_entity);

SHARED_TYPE(account_node_column, Account *, (*field)->node->entity.id, READ_WITH_NEXT);
SHARED_TYPE(account_domain_column, Account *, (*field)->domain->entity.id,
            *field = query_account(query, engine));

/* --- Building the SQL --- */

typedef enum {
    LIST_COLUMNS,
    LIST_PARAMETERS,
    LIST_UPDATES,
    LIST_LOADED,
    LIST_FIELDS,
    LIST_JSON,
    LIST_SPARSE,
} ListKind;

static const char *const placeholders[] = {
    [LIST_COLUMNS] = "{columns}", [LIST_PARAMETERS] = "{parameters}", [LIST_UPDATES] = "{updates}",
    [LIST_LOADED] = "{loaded}",   [LIST_FIELDS] = "{fields}",         [LIST_JSON] = "{json}",
    [LIST_SPARSE] = "{sparse}",
};

/* How a column is shown in the API and in archives. */
typedef struct {
    const char *column;
    const char *api_field;
    const char *json_key;
    const char *sql;
} ShownColumn;

/* A column that is not listed here is shown as it is stored, under its own name. */
static const ShownColumn shown_columns[] = {
    {"cluster", "cluster", "cluster", "(SELECT name FROM clusters WHERE id = cluster)"},
    {"domain", "domain", "domain", "(SELECT name FROM domains WHERE id = domain)"},
    {"partition", "partition", "partition", "(SELECT name FROM partitions WHERE id = partition)"},
    {"class", "job_class", "class", "(SELECT name FROM classes WHERE id = class)"},
    {"membership", "project", "project", "(SELECT project FROM memberships WHERE id = membership)"},
    {"membership", "user", "user", "(SELECT name FROM nodes WHERE id = membership)"},
    {"lineage", "lineage", "lineage", "json(lineage)"},
};

/* A list that is being appended to a statement. */
typedef struct {
    sqlite3_str *sql;
    ListKind kind;
    size_t count;
} List;

/* Returns the statement, ready for the next item. */
static sqlite3_str *next_item(List *list)
{
    sqlite3_str_appendall(list->sql, list->count++ > 0 ? ", " : "");
    return list->sql;
}

static void append_shown(List *list, const ShownColumn *shown)
{
    if (list->kind == LIST_JSON) {
        sqlite3_str_appendf(next_item(list), "'%s', %s", shown->json_key, shown->sql);
    } else {
        sqlite3_str_appendf(next_item(list), "%s AS %s", shown->sql, shown->api_field);
    }
}

static void append_as_shown(List *list, const char *name)
{
    size_t count_before = list->count;
    for (size_t i = 0; i < COUNT_OF(shown_columns); i++) {
        if (strcmp(shown_columns[i].column, name) == 0) {
            append_shown(list, &shown_columns[i]);
        }
    }
    if (list->count == count_before) {
        append_shown(list, &(ShownColumn){name, name, name, name});
    }
}

static void append_column(List *list, const Column *column)
{
    ListKind kind = list->kind;
    if (kind == LIST_COLUMNS || (kind == LIST_LOADED && column->type->read != NULL)) {
        sqlite3_str_appendall(next_item(list), column->name);
    } else if (kind == LIST_PARAMETERS) {
        sqlite3_str_appendall(next_item(list), "?");
    } else if (kind == LIST_UPDATES && !column->is_fixed) {
        sqlite3_str_appendf(next_item(list), "%s = excluded.%s", column->name, column->name);
    } else if (kind == LIST_FIELDS || (kind == LIST_JSON && !column->is_sparse)) {
        append_as_shown(list, column->name);
    } else if (kind == LIST_SPARSE && column->is_sparse) {
        sqlite3_str_appendf(next_item(list), "'%s', nullif(nullif(%s, 0), '')", column->name,
                            column->name);
    }
}

static void append_list(sqlite3_str *sql, const Table *table, ListKind kind)
{
    List list = {.sql = sql, .kind = kind};
    for (const Column *const *part = table->parts; *part != NULL; part++) {
        for (const Column *column = *part; column->name != NULL; column++) {
            append_column(&list, column);
        }
    }
}

/* Moves `*text` past the word, if it begins with the word. */
static bool skip_word(const char **text, const char *word)
{
    bool is_there = strncmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

/* Appends the placeholder or the one character that `*text` begins with, and moves past it. */
static void expand_next(sqlite3_str *sql, const char **text, const Table *table)
{
    if (skip_word(text, "{table}")) {
        sqlite3_str_appendall(sql, table->name);
        return;
    }
    for (size_t kind = 0; kind < COUNT_OF(placeholders); kind++) {
        if (skip_word(text, placeholders[kind])) {
            append_list(sql, table, (ListKind)kind);
            return;
        }
    }
    sqlite3_str_append(sql, (*text)++, 1);
}

void table_expand(sqlite3_str *sql, const char *text, const void *table)
{
    while (*text != '\0') {
        expand_next(sql, &text, table);
    }
}

/* --- Writing and reading rows --- */

void query_bind_columns(Query *query, const Column *columns, const void *record)
{
    for (const Column *column = columns; column->name != NULL; column++) {
        if (column->only_if == NULL || column->only_if(record)) {
            column->type->bind(query, (const char *)record + column->offset);
        } else {
            query_bind_text(query, NULL);
        }
    }
}

void query_bind_buffer(Query *query, TextBuffer *text)
{
    if (text->count > 0) {
        query_bind_copied_text(query, text->items);
    } else {
        query_bind_text(query, NULL);
    }
    ARRAY_FREE(*text);
}

Query *query_bind_record(Query *query, const void *record)
{
    const Table *table = query->context;
    for (const Column *const *part = table->parts; *part != NULL; part++) {
        query_bind_columns(query, *part, record);
    }
    return query;
}

void query_record(Query *query, void *record, const Engine *engine)
{
    const Table *table = query->context;
    for (const Column *const *part = table->parts; *part != NULL; part++) {
        for (const Column *column = *part; column->name != NULL; column++) {
            if (column->type->read != NULL) {
                column->type->read(query, (char *)record + column->offset, engine);
            }
        }
    }
}

bool query_next_record(Query *query, void *record, size_t size, const Engine *engine)
{
    if (!query_next_row(query)) {
        return false;
    }
    memset(record, 0, size);
    query_record(query, record, engine);
    if (query->database->failed) {
        query_end(query);
    }
    return !query->database->failed;
}

/* For each column of a statement, the message's field of that name, or NULL. */
typedef struct {
    int count;
    const ProtobufCFieldDescriptor *of[];
} MessageFields;

static MessageFields *find_fields(sqlite3_stmt *statement, const ProtobufCMessageDescriptor *type)
{
    int count = sqlite3_column_count(statement);
    MessageFields *fields = memory_new(1, sizeof(*fields) + (size_t)count * sizeof(*fields->of));
    fields->count = count;
    for (int i = 0; i < count; i++) {
        const char *name = memory_require((void *)sqlite3_column_name(statement, i));
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field_by_name(type, name);
        /* Repeated fields and the members of a oneof have a quantifier. */
        fields->of[i] = field != NULL && field->quantifier_offset == 0 ? field : NULL;
    }
    return fields;
}

static void read_field(Query *query, ProtobufCType type, void *field, Arena *arena)
{
    if (type == PROTOBUF_C_TYPE_INT64) {
        *(int64_t *)field = query_integer(query);
    } else if (type == PROTOBUF_C_TYPE_INT32) {
        *(int32_t *)field = (int32_t)query_integer(query);
    } else if (type == PROTOBUF_C_TYPE_BOOL) {
        *(protobuf_c_boolean *)field = query_integer(query) != 0;
    } else if (type == PROTOBUF_C_TYPE_DOUBLE) {
        *(double *)field = query_real(query);
    } else if (type == PROTOBUF_C_TYPE_STRING) {
        *(char **)field = arena_copy_text(arena, query_text(query));
    }
}

void query_message(Query *query, ProtobufCMessage *message, Arena *arena)
{
    if (*query->attachment == NULL) {
        *query->attachment = find_fields(query->statement, message->descriptor);
    }
    const MessageFields *fields = *query->attachment;
    for (int i = query->column; i < fields->count; i++) {
        const ProtobufCFieldDescriptor *field = fields->of[i];
        if (field != NULL) {
            query->column = i;
            read_field(query, field->type, (char *)message + field->offset, arena);
        }
    }
}

void *query_messages(Query *query, const ProtobufCMessageDescriptor *type, Arena *arena,
                     size_t *count)
{
    ARRAY(ProtobufCMessage *) messages = {0};
    while (query_next_row(query)) {
        ARRAY_PUSH(messages, arena_message(arena, type));
        query_message(query, messages.items[messages.count - 1], arena);
    }
    *count = messages.count;
    return arena_take_pointers(arena, messages.items, messages.count);
}

void *query_only_message(Query *query, const ProtobufCMessageDescriptor *type, Arena *arena)
{
    ProtobufCMessage *message = NULL;
    while (query_next_row(query)) {
        message = arena_message(arena, type);
        query_message(query, message, arena);
    }
    return message;
}
