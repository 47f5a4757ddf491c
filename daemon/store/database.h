/* A SQLite connection that caches its statements and remembers its first failure.
 *
 * To run a statement: query_begin, one query_bind for each parameter, and then either query_run, or
 * query_next_row and one reading function for each column. Call database_check at the end.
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
    bool failed;
    Error failure;
} Database;

/* `flags` are those of sqlite3_open_v2. Call database_close even if this fails. */
void database_open(Database *database, const char *path, int flags);
void database_close(Database *database);

/* Whether to wait up to a second for another program's lock. A new connection does wait. */
void database_set_patient(Database *database, bool patient);

/* Runs any number of statements without parameters. */
void database_execute(Database *database, const char *script);

/* The value that a query of one row and column gives. `sql` is as for query_begin. */
int64_t database_integer(Database *database, const char *sql);

/* The macro's arguments as an array of integers, and their count. */
#define INTEGERS(...) (const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__}))

/* Runs a statement whose parameters are all integers. `sql` is as for query_begin. */
#define database_run_for(database, sql, ...)                                                       \
    database_run_array(database, sql, INTEGERS(__VA_ARGS__))
void database_run_array(Database *database, const char *sql, const int64_t *integers, size_t count);

/* Records a failure because the rows contradict each other or cannot be parsed. */
void database_fail_damaged(Database *database, const char *what);

/* Returns whether all went well. If not, gives the failure and makes the connection usable
 * again. */
bool database_check(Database *database, Error *error);

/* One use of a statement: bind each parameter in turn, then run it or read its rows to the end. */
typedef struct {
    Database *database;
    sqlite3_stmt *statement;
    int bound;
    int column;
    const void *context; /* as given to query_begin_built */
    void **attachment;   /* a place for memory that is kept, and freed, with the cached statement */
} Query;

/* `sql` must be a literal: statements are cached by its address. */
Query query_begin(Database *database, const char *sql);

/* Appends to `sql` the statement that `text` stands for. */
typedef void SqlBuilder(sqlite3_str *sql, const char *text, const void *context);

/* For SQL that is put together at run time. The statement is cached by the addresses of `text` and
 * `context`, which must both be constants, so `build` runs once for each connection. */
Query query_begin_built(Database *database, const char *text, const void *context,
                        SqlBuilder *build);

/* Text and bytes are borrowed until the query has ended. NULL text is SQL's NULL. */
void query_bind(Query *query, int64_t integer);
void query_bind_real(Query *query, double real);
void query_bind_optional(Query *query, OptionalAmount amount);
void query_bind_text(Query *query, const char *text);
void query_bind_copied_text(Query *query, const char *text);
void query_bind_short_text(Query *query, ShortText text); /* copied too */
void query_bind_bytes(Query *query, const void *bytes, size_t size);
void query_bind_fraction(Query *query, const Fraction *fraction);
void query_bind_entity(Query *query, const Entity *entity); /* its id; it may be NULL */

/* Binds several integers in turn. */
#define query_bind_all(query, ...) query_bind_array(query, INTEGERS(__VA_ARGS__))
void query_bind_array(Query *query, const int64_t *integers, size_t count);

void query_run(Query *query);
bool query_next_row(Query *query);

/* Leaves the remaining rows unread. */
void query_end(Query *query);

/* Runs a query of one column, and of one row or none. No row gives 0. */
int64_t query_only_integer(Query *query);

/* Each of these reads the next column. Text and bytes last until the next row. */
int64_t query_integer(Query *query);
double query_real(Query *query);
OptionalAmount query_optional(Query *query);
const char *query_text(Query *query); /* empty for NULL */
const void *query_bytes(Query *query, size_t *size);
Resources query_resources(Query *query); /* one column for each resource */
Width query_width(Query *query);         /* two columns: width and width_millionths */
Month query_month(Query *query);

/* False for NULL, which leaves `fraction` alone. */
bool query_fraction(Query *query, Fraction *fraction);

/* The entity with the column's id. If there is none, fails the database and gives NULL. */
void *query_entity(Query *query, const Registry *registry);

/* The same, except that SQL's NULL is no failure. */
void *query_optional_entity(Query *query, const Registry *registry);

/* Begins a query with the table `subtree`: the ids of the node bound to the parameter, and of all
 * that are now beneath it. */
#define WITH_SUBTREE(parameter)                                                                    \
    "WITH RECURSIVE subtree (id) AS (SELECT " parameter " UNION ALL "                              \
    "SELECT nodes.id FROM nodes JOIN subtree ON nodes.parent = subtree.id) "
