#include "daemon/store/database.h"

#include "daemon/store/resource_sums.h"

enum {
    BUSY_TIMEOUT_MS = 1000
};

typedef struct {
    const char *text;
    const void *context;
} StatementKey;

typedef struct CachedStatement {
    StatementKey key;
    sqlite3_stmt *statement;
    void *attachment;
    UT_hash_handle hh;
} CachedStatement;

static void check_result(Database *database, int result)
{
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE || database->failed) {
        return;
    }
    database->failed = true;
    int cause = result == SQLITE_IOERR || result == SQLITE_CANTOPEN
                    ? sqlite3_system_errno(database->handle)
                    : 0;
    error_set(&database->failure, ERROR_INTERNAL, "%s%s%s", sqlite3_errmsg(database->handle),
              cause != 0 ? ": " : "", cause != 0 ? strerror(cause) : "");
}

static void fail_read_only(Database *database)
{
    database->failed = true;
    error_set(&database->failure, ERROR_INTERNAL, "a reader tried to write; report this as a bug");
}

void database_open(Database *database, const char *path, int flags)
{
    *database = (Database){0};
    check_result(database,
                 sqlite3_open_v2(path, &database->handle, flags | SQLITE_OPEN_NOMUTEX, NULL));
    database_set_waits_for_locks(database, true);
    if (!database->failed) {
        check_result(database, resource_sums_define(database->handle));
    }
}

void database_set_waits_for_locks(Database *database, bool waits)
{
    sqlite3_busy_timeout(database->handle, waits ? BUSY_TIMEOUT_MS : 0);
}

void database_close(Database *database)
{
    CachedStatement *cached = database->statements;
    HASH_CLEAR(hh, database->statements);
    while (cached != NULL) {
        CachedStatement *next = cached->hh.next;
        sqlite3_finalize(cached->statement);
        free(cached->attachment);
        free(cached);
        cached = next;
    }
    sqlite3_close(database->handle);
    database->handle = NULL;
}

void database_execute(Database *database, const char *script)
{
    if (database->is_read_only) {
        fail_read_only(database);
    }
    if (!database->failed) {
        check_result(database, sqlite3_exec(database->handle, script, NULL, NULL, NULL));
    }
}

void database_roll_back(Database *database)
{
    if (!sqlite3_get_autocommit(database->handle)) {
        database_execute(database, "ROLLBACK");
    }
}

void database_fail_damaged(Database *database, const char *what)
{
    if (!database->failed) {
        database->failed = true;
        error_set(&database->failure, ERROR_INTERNAL,
                  "the database is damaged (%s); restore it from a backup", what);
    }
}

bool database_check(Database *database, Error *error)
{
    if (!database->failed) {
        return true;
    }
    *error = database->failure;
    database->failed = false;
    return false;
}

/* Every statement that runs is looked up, so this replaces uthash's much slower hash. */
static unsigned hash_of(StatementKey key)
{
    uint64_t addresses = (uintptr_t)key.text ^ (uintptr_t)key.context;
    return (unsigned)(addresses * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* NULL on failure. */
static sqlite3_stmt *prepare(Database *database, StatementKey key, SqlBuilder *build)
{
    char *built = NULL;
    if (build != NULL) {
        sqlite3_str *sql = sqlite3_str_new(NULL);
        build(sql, key.text, key.context);
        built = memory_require(sqlite3_str_finish(sql));
    }
    sqlite3_stmt *statement = NULL;
    check_result(database, sqlite3_prepare_v3(database->handle, built != NULL ? built : key.text,
                                              -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL));
    sqlite3_free(built);
    return statement;
}

Query query_prepare(Database *database, const char *text, const void *context, SqlBuilder *build)
{
    Query query = {.database = database, .context = context};
    if (database->failed) {
        return query;
    }
    StatementKey key = {text, context};
    CachedStatement *cached = NULL;
    HASH_FIND_BYHASHVALUE(hh, database->statements, &key, sizeof(key), hash_of(key), cached);
    if (cached == NULL) {
        sqlite3_stmt *statement = prepare(database, key, build);
        if (statement == NULL) {
            return query;
        }
        cached = memory_new(1, sizeof(*cached));
        cached->key = key;
        cached->statement = statement;
        HASH_ADD_BYHASHVALUE(hh, database->statements, key, sizeof(key), hash_of(key), cached);
    }
    if (database->is_read_only && !sqlite3_stmt_readonly(cached->statement)) {
        fail_read_only(database);
    }
    query.statement = cached->statement;
    query.attachment = &cached->attachment;
    return query;
}

/* After a failure the statement may be NULL. SQLite then refuses to bind, which changes nothing. */
static Query *check_binding(Query *query, int result)
{
    check_result(query->database, result);
    return query;
}

Query *query_bind_integer(Query *query, int64_t integer)
{
    return check_binding(query, sqlite3_bind_int64(query->statement, ++query->bound, integer));
}

Query *query_bind_real(Query *query, double real)
{
    return check_binding(query, sqlite3_bind_double(query->statement, ++query->bound, real));
}

Query *query_bind_text(Query *query, const char *text)
{
    return check_binding(
        query, sqlite3_bind_text(query->statement, ++query->bound, text, -1, SQLITE_STATIC));
}

Query *query_bind_copied_text(Query *query, const char *text)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
    int result = sqlite3_bind_text(query->statement, ++query->bound, text, -1, SQLITE_TRANSIENT);
    return check_binding(query, result);
}

Query *query_bind_short_text(Query *query, ShortText text)
{
    return query_bind_copied_text(query, text.text);
}

Query *query_bind_optional(Query *query, OptionalAmount amount)
{
    return amount.given ? query_bind_integer(query, amount.value) : query_bind_text(query, NULL);
}

Query *query_bind_bytes(Query *query, const void *bytes, size_t size)
{
    return check_binding(
        query, sqlite3_bind_blob64(query->statement, ++query->bound, bytes, size, SQLITE_STATIC));
}

Query *query_bind_fraction(Query *query, const Fraction *fraction)
{
    return fraction != NULL ? query_bind_short_text(query, units_format_fraction(*fraction))
                            : query_bind_text(query, NULL);
}

Query *query_bind_entity(Query *query, const Entity *entity)
{
    return entity != NULL ? query_bind_integer(query, entity->id) : query_bind_text(query, NULL);
}

bool query_next_row(Query *query)
{
    int result = query->database->failed ? SQLITE_DONE : sqlite3_step(query->statement);
    check_result(query->database, result);
    query->column = 0;
    if (result != SQLITE_ROW) {
        sqlite3_reset(query->statement);
    }
    return result == SQLITE_ROW;
}

void query_run(Query *query)
{
    while (query_next_row(query)) {
    }
}

void query_end(Query *query)
{
    sqlite3_reset(query->statement);
}

int64_t query_only_integer(Query *query)
{
    int64_t integer = 0;
    while (query_next_row(query)) {
        integer = query_integer(query);
    }
    return integer;
}

int64_t query_integer(Query *query)
{
    return sqlite3_column_int64(query->statement, query->column++);
}

double query_real(Query *query)
{
    return sqlite3_column_double(query->statement, query->column++);
}

OptionalAmount query_optional(Query *query)
{
    bool given = sqlite3_column_type(query->statement, query->column) != SQLITE_NULL;
    return (OptionalAmount){.given = given, .value = query_integer(query)};
}

const char *query_text(Query *query)
{
    const unsigned char *text = sqlite3_column_text(query->statement, query->column++);
    return text != NULL ? (const char *)text : "";
}

const void *query_bytes(Query *query, size_t *size)
{
    const void *bytes = sqlite3_column_blob(query->statement, query->column);
    *size = (size_t)sqlite3_column_bytes(query->statement, query->column++);
    return bytes != NULL ? bytes : "";
}

Width query_width(Query *query)
{
    Width width = width_of_whole(amount_max(query_integer(query), 0));
    width.millionths += (uint64_t)amount_max(query_integer(query), 0);
    return width;
}

Month query_month(Query *query)
{
    Month month = 0;
    Error error;
    if (!month_parse(query_text(query), &month, &error)) {
        database_fail_damaged(query->database, error.message);
    }
    return month;
}

bool query_fraction(Query *query, Fraction *fraction)
{
    const char *text = query_text(query);
    Error error;
    if (text[0] != '\0' && !units_parse_fraction(text, fraction, &error)) {
        database_fail_damaged(query->database, error.message);
    }
    return text[0] != '\0';
}

void *query_entity(Query *query, const Registry *registry)
{
    void *entity = registry_get(registry, query_integer(query));
    if (entity == NULL) {
        database_fail_damaged(query->database, "a row refers to one that is missing");
    }
    return entity;
}
