/* Describes how a struct is stored, once, as a list of columns. Writing, loading, the history and
 * archives all follow from that list.
 *
 *     static const Column booking_columns[] = {
 *         {"id", FIELD(Booking, id)},
 *         {"start_time", FIELD(Booking, span.from)},
 *         {0},
 *     };
 *     static const Table bookings = {"bookings", {booking_columns}};
 *
 *     record_write(database, &bookings, INSERT_ROW, booking);
 *
 *     Query query = table_query(database, &bookings, "SELECT {loaded} FROM bookings");
 *     Booking booking;
 *     while (query_next_record(&query, &booking, sizeof(booking), engine)) {
 *         restore_booking(&booking);
 *     }
 *
 * So a new stored field needs a migration in schema/ and one line in its list. */
#pragma once

#include <stddef.h>

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "proto/codec/arena.h"

/* Converts between a field and its column. Text that is read is borrowed until the next row. */
typedef struct {
    void (*bind)(Query *query, const void *field);
    void (*read)(Query *query, void *field, const Engine *engine); /* or NULL */
} ColumnType;

/* Defines a static ColumnType for fields of type `Type`. `value` is the expression that is bound,
 * and `read` the statement that reads the column. Both see `Type *field`, and `read` also sees
 * `query` and `engine`. */
#define COLUMN_TYPE(name, Type, value, read)                                                       \
    DEFINE_BIND(name, Type, value)                                                                 \
    DEFINE_READ(name, Type, read)                                                                  \
    static const ColumnType name = {bind_##name, read_##name}

/* The same for a column that query_record does not read, and that {loaded} leaves out. */
#define WRITTEN_COLUMN_TYPE(name, Type, value)                                                     \
    DEFINE_BIND(name, Type, value)                                                                 \
    static const ColumnType name = {bind_##name, NULL}

/* The reading statement of a column that is read together with the next one, or an earlier one. */
#define READ_WITH_NEXT (void)query
#define READ_WITH_PREVIOUS (void)query

// NOLINTBEGIN(bugprone-macro-parentheses): `Type` is a type
#define DEFINE_BIND(name, Type, value)                                                             \
    static void bind_##name(Query *query, const void *address)                                     \
    {                                                                                              \
        Type const *field = address;                                                               \
        query_bind(query, value);                                                                  \
    }

#define DEFINE_READ(name, Type, statement)                                                         \
    static void read_##name(Query *query, void *address, const Engine *engine)                     \
    {                                                                                              \
        Type *field = address;                                                                     \
        (void)field, (void)engine;                                                                 \
        statement;                                                                                 \
    }

/* Defines `Type function(Query *)`, which reads a value of an enum that is stored by its name. */
#define DEFINE_ENUM_READER(function, Type, name_of, first, last, damage)                           \
    Type function(Query *query)                                                                    \
    {                                                                                              \
        const char *name = query_text(query);                                                      \
        for (Type value = (first); value <= (last); value++) {                                     \
            if (strcmp(name, name_of(value)) == 0) {                                               \
                return value;                                                                      \
            }                                                                                      \
        }                                                                                          \
        database_fail_damaged(query->database, damage);                                            \
        return last;                                                                               \
    }                                                                                              \
    _Static_assert((first) < (last), "`first` and `last` span the enum")
// NOLINTEND(bugprone-macro-parentheses)

/* A list of columns ends with {0}. */
typedef struct {
    const char *name;
    const ColumnType *type;
    size_t offset;
    bool (*only_if)(const void *record); /* if this is set and gives false, the column is NULL */
    bool is_fixed;                       /* UPSERT_ROW does not change it */
    /* An archive leaves it out if it is NULL, 0 or empty. Set this on every column that is added to
     * an archived table, so that the lines of earlier archives keep their checksums. */
    bool is_sparse;
} Column;

enum {
    TABLE_PARTS_MAX = 5
};

/* A row may be made of several lists, so that tables can share one. */
typedef struct Table {
    const char *name;
    const Column *parts[TABLE_PARTS_MAX + 1];
} Table;

/* A field whose column type follows from its C type. A pointer to an entity is stored as its id. */
#define FIELD(Struct, member)                                                                      \
    FIELD_AS(Struct, member,                                                                       \
             _Generic(((Struct *)0)->member,                                                       \
                 int64_t: &int64_column,                                                           \
                 int: &int_column,                                                                 \
                 uint32_t: &uint32_column,                                                         \
                 uint8_t: &uint8_column,                                                           \
                 bool: &bool_column,                                                               \
                 double: &real_column,                                                             \
                 OptionalAmount: &optional_column,                                                 \
                 Fraction: &fraction_column,                                                       \
                 char *: &text_column,                                                             \
                 const char *: &text_column,                                                       \
                 Cluster *: &cluster_column,                                                       \
                 Domain *: &domain_column,                                                         \
                 const Domain *: &domain_column,                                                   \
                 Partition *: &partition_column,                                                   \
                 JobClass *: &class_column,                                                        \
                 ShareNode *: &share_node_column,                                                  \
                 const ShareNode *: &share_node_column))

/* A field with a column type of its own. */
#define FIELD_AS(Struct, member, column_type)                                                      \
    .type = (column_type), .offset = offsetof(Struct, member)

/* A column whose type is defined on the whole struct, and not on one field. */
#define COMPUTED(column_type) .type = (column_type)

/* clang-format off */

/* The columns for an array that has one amount for each resource. */
#define RESOURCE_COLUMNS(prefix, Struct, array) \
    {prefix "cores", FIELD(Struct, array[RESOURCE_CORES])}, \
    {prefix "gpus", FIELD(Struct, array[RESOURCE_GPUS])}, \
    {prefix "memory_mib", FIELD(Struct, array[RESOURCE_MEMORY])}, \
    {prefix "nodes", FIELD(Struct, array[RESOURCE_NODES])}

/* The two columns for a pointer to an Account: its node, under the given name, and its domain. */
#define ACCOUNT_COLUMNS(node, Struct, member) \
    {node, FIELD_AS(Struct, member, &account_node_column)}, \
    {"domain", FIELD_AS(Struct, member, &account_domain_column)}

/* clang-format on */

extern const ColumnType int64_column, int_column, uint32_column, uint8_column, bool_column,
    real_column, optional_column, fraction_column, text_column;
extern const ColumnType cluster_column, domain_column, partition_column, class_column,
    share_node_column;

/* For a pointer to an entity that may be NULL. */
extern const ColumnType optional_partition_column, optional_class_column,
    optional_share_node_column;

extern const ColumnType account_node_column, account_domain_column, month_column;

/* For an int64_t of which 0, or TIME_NEVER, is stored as NULL. */
extern const ColumnType null_if_zero_column, null_if_never_column;

/* A Width is stored in two columns, which must be in this order. */
extern const ColumnType whole_width_column, width_millionths_column;

/* As query_begin, for SQL that may have these placeholders:
 *
 *     {table}       the table's name
 *     {columns}     the names of its columns
 *     {parameters}  a `?` for each column
 *     {updates}     `name = excluded.name` for each column that is not fixed
 *     {loaded}      the columns that query_record reads
 *     {fields}      the columns under their names in the API, for query_message
 *     {json}        the columns that are not sparse, as the arguments of json_object()
 *     {sparse}      the same for the sparse ones, with NULL for any that are 0 or empty
 *
 * The last three give entities by name and not by id. */
#define table_query(database, table, ...)                                                          \
    (*NEW_QUERY(database, table, table_expand, __VA_ARGS__, END))

/* Appends `text` to `sql` with its placeholders filled in. `table` is a Table. */
SqlBuilder table_expand;

#define INSERT_ROW "INSERT INTO {table} ({columns}) VALUES ({parameters})"
#define REPLACE_ROW "INSERT OR REPLACE INTO {table} ({columns}) VALUES ({parameters})"
#define UPSERT_ROW(key) INSERT_ROW " ON CONFLICT (" key ") DO UPDATE SET {updates}"

/* For a table that has the column `job` too. Give the job's serial after the record. */
#define INTO_JOB_TABLE "INTO {table} ({columns}, job) VALUES ({parameters}, ?)"

/* Runs a statement with those placeholders. After `sql` come the record, which is bound to
 * {parameters}, and then any further parameters. */
#define record_write(database, table, sql, ...)                                                    \
    WRITE_RECORD(&table_query(database, table, sql), __VA_ARGS__, END)
#define WRITE_RECORD(query, record, ...)                                                           \
    query_run(BIND_EACH(query_bind_record(query, record), __VA_ARGS__))

/* These two bind the next parameters, or read the next columns, for a query from table_query. */
Query *query_bind_record(Query *query, const void *record);
void query_record(Query *query, void *record, const Engine *engine);

/* Steps to the next row, zeroes the record and reads the row into it. Returns false at the end, and
 * if the row is damaged. */
bool query_next_record(Query *query, void *record, size_t size, const Engine *engine);

/* As query_bind_record, for a row whose lists of columns come from different structs. */
void query_bind_columns(Query *query, const Column *columns, const void *record);

/* Binds a copy of the text, or NULL if that is empty. Frees the text. */
void query_bind_buffer(Query *query, TextBuffer *text);

/* Copies each of the row's remaining columns into the message's field of the same name. It skips a
 * column unless that field is a single number, boolean or string. Strings go into the arena. */
void query_message(Query *query, ProtobufCMessage *message, Arena *arena);

/* Reads each remaining row into a new message of that type. The array is in the arena too. */
void *query_messages(Query *query, const ProtobufCMessageDescriptor *type, Arena *arena,
                     size_t *count);

/* The same for a query of one row. NULL if there is no row. */
void *query_only_message(Query *query, const ProtobufCMessageDescriptor *type, Arena *arena);
