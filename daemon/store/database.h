/* A SQLite connection that caches its statements and remembers its first failure.
 *
 * A statement and its parameters are given in one call. Call database_check at the end.
 *
 *     database_run(database, "DELETE FROM zone_offsets WHERE zone = ?", zone->name);
 *
 *     Query query = query_begin(database, "SELECT name FROM nodes WHERE parent = ?", id);
 *     while (query_next_row(&query)) {
 *         puts(query_text(&query));
 *     }
 *
 * After a failure, every call does nothing and queries give no rows. So a caller may run many
 * statements and check once. This also keeps a statement from running outside the transaction that
 * a full disk has rolled back. Only one thread may use a Database at a time. */
#pragma once

#include <sqlite3.h>

#include "lib/common/calendar.h"
#include "lib/common/error.h"
#include "lib/engine/model/billing.h"
#include "lib/engine/model/entity.h"

#define MIB (INT64_C(1) << 20)

enum {
    STORE_APPLICATION_ID = 0x46534844, /* "FSHD", in the header of every database of ours */
};

typedef struct {
    sqlite3 *handle;
    struct CachedStatement *statements;
    bool is_read_only; /* while this is set, a statement that would write is a failure */
    bool failed;
    Error failure;
} Database;

/* `flags` are those of sqlite3_open_v2. Call database_close even if this fails. */
void database_open(Database *database, const char *path, int flags);
void database_close(Database *database);

/* Whether to wait up to a second for another program's lock. A new connection does wait. */
void database_set_waits_for_locks(Database *database, bool waits);

/* Runs any number of statements without parameters. */
void database_execute(Database *database, const char *script);

/* Undoes the open transaction, unless SQLite has done so already, as after a full disk. */
void database_roll_back(Database *database);

/* Records a failure because the rows contradict each other or cannot be parsed. */
void database_fail_damaged(Database *database, const char *what);

/* Returns whether all went well. If not, gives the failure and makes the connection usable
 * again. */
bool database_check(Database *database, Error *error);

/* --- Running statements --- */

/* One use of a statement. Read its rows to the end, or call query_end. */
typedef struct {
    Database *database;
    sqlite3_stmt *statement;
    int bound;
    int column;
    const void *context; /* as given to query_prepare */
    void **attachment;   /* memory that is kept, and freed, with the cached statement */
} Query;

/* Each of these three takes the SQL, and then up to ten parameters as query_bind does. The SQL must
 * be a literal, because statements are cached by its address. database_integer is for a query of
 * one column, and gives 0 if there is no row. */
#define query_begin(database, ...) (*NEW_QUERY(database, NULL, NULL, __VA_ARGS__, END))
#define database_run(database, ...) query_run(&query_begin(database, __VA_ARGS__))
#define database_integer(database, ...) query_only_integer(&query_begin(database, __VA_ARGS__))

/* Binds the next parameters, each by its C type: see BIND. They are evaluated in any order.
 *
 * A string is borrowed until the query has ended, and a ShortText is copied. An entity is bound as
 * its id. A null pointer, and an OptionalAmount that is not given, are bound as NULL. */
#define query_bind(query, ...) BIND_EACH(query, __VA_ARGS__, END)

/* Appends to `sql` the statement that `text` stands for. */
typedef void SqlBuilder(sqlite3_str *sql, const char *text, const void *context);

/* Begins a query with no parameter bound. Without `build`, `text` is the SQL. The statement is
 * cached by the addresses of `text` and `context`, which must both be constants, so `build` runs
 * once for each connection. */
Query query_prepare(Database *database, const char *text, const void *context, SqlBuilder *build);

void query_run(Query *query);
bool query_next_row(Query *query);

/* Leaves the remaining rows unread. */
void query_end(Query *query);

/* Runs a query of one column, and of one row or none. No row gives 0. */
int64_t query_only_integer(Query *query);

/* --- Reading the next column. Text and bytes last until the next row. --- */

int64_t query_integer(Query *query);
double query_real(Query *query);
OptionalAmount query_optional(Query *query);
const char *query_text(Query *query); /* empty for NULL */
const void *query_bytes(Query *query, size_t *size);
Width query_width(Query *query); /* two columns: width and width_millionths */
Month query_month(Query *query);

/* False for NULL, which leaves `fraction` alone. */
bool query_fraction(Query *query, Fraction *fraction);

/* The entity with the column's id. If there is none, fails the database and gives NULL. */
void *query_entity(Query *query, const Registry *registry);

/* Begins a query with the table `subtree`: the ids of the node bound to the parameter, and of all
 * that are now beneath it. */
#define WITH_SUBTREE(parameter)                                                                    \
    "WITH RECURSIVE subtree (id) AS (SELECT " parameter " UNION ALL "                              \
    "SELECT nodes.id FROM nodes JOIN subtree ON nodes.parent = subtree.id) "

/* --- What query_bind is made of. Each function binds one parameter, and returns `query`. --- */

Query *query_bind_integer(Query *query, int64_t integer);
Query *query_bind_real(Query *query, double real);
Query *query_bind_optional(Query *query, OptionalAmount amount);
Query *query_bind_text(Query *query, const char *text);
Query *query_bind_copied_text(Query *query, const char *text);
Query *query_bind_short_text(Query *query, ShortText text);
Query *query_bind_bytes(Query *query, const void *bytes, size_t size); /* borrowed */
Query *query_bind_fraction(Query *query, const Fraction *fraction);
Query *query_bind_entity(Query *query, const Entity *entity);

/* clang-format off */
#define BIND(query, value) \
    _Generic((value), \
        double: query_bind_real, \
        OptionalAmount: query_bind_optional, \
        char *: query_bind_text, \
        const char *: query_bind_text, \
        ShortText: query_bind_short_text, \
        const Fraction *: query_bind_fraction, \
        const Entity *: query_bind_entity, \
        default: query_bind_integer)(query, value)
/* clang-format on */

/* BIND_EACH applies BIND to each argument but the last, END. That one is there because C11 does not
 * allow an empty list of arguments. */
#define BIND_EACH(query, ...)                                                                      \
    TWELFTH(__VA_ARGS__, BIND_10, BIND_9, BIND_8, BIND_7, BIND_6, BIND_5, BIND_4, BIND_3, BIND_2,  \
            BIND_1, BIND_0, END)                                                                   \
    (query, __VA_ARGS__)
#define TWELFTH(a, b, c, d, e, f, g, h, i, j, k, twelfth, ...) twelfth
#define BIND_0(query, end) query
#define BIND_1(query, value, ...) BIND_0(BIND(query, value), __VA_ARGS__)
#define BIND_2(query, value, ...) BIND_1(BIND(query, value), __VA_ARGS__)
#define BIND_3(query, value, ...) BIND_2(BIND(query, value), __VA_ARGS__)
#define BIND_4(query, value, ...) BIND_3(BIND(query, value), __VA_ARGS__)
#define BIND_5(query, value, ...) BIND_4(BIND(query, value), __VA_ARGS__)
#define BIND_6(query, value, ...) BIND_5(BIND(query, value), __VA_ARGS__)
#define BIND_7(query, value, ...) BIND_6(BIND(query, value), __VA_ARGS__)
#define BIND_8(query, value, ...) BIND_7(BIND(query, value), __VA_ARGS__)
#define BIND_9(query, value, ...) BIND_8(BIND(query, value), __VA_ARGS__)
#define BIND_10(query, value, ...) BIND_9(BIND(query, value), __VA_ARGS__)

#define NEW_QUERY(database, context, build, sql, ...)                                              \
    BIND_EACH((Query[]){query_prepare(database, sql, context, build)}, __VA_ARGS__)
