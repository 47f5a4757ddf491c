#include "daemon/store/database.h"
#include "tests/unit/suites.h"

static void insert_row(Database *database)
{
    database_run(database, "INSERT INTO numbers VALUES (1)");
}

START_TEST(a_read_only_connection_reads_and_refuses_to_write)
{
    Database database;
    Error error;
    database_open(&database, ":memory:", SQLITE_OPEN_READWRITE);
    database_execute(&database, "CREATE TABLE numbers (number)");
    insert_row(&database);

    database.is_read_only = true;
    insert_row(&database);
    ck_assert(!database_check(&database, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "tried to write"));
    database_execute(&database, "DELETE FROM numbers");
    ck_assert(!database_check(&database, &error));
    ck_assert_int_eq(database_integer(&database, "SELECT count(*) FROM numbers"), 1);

    database.is_read_only = false;
    insert_row(&database);
    ck_assert_int_eq(database_integer(&database, "SELECT count(*) FROM numbers"), 2);
    database_close(&database);
}

Suite *database_suite(void)
{
    const TTest *tests[] = {a_read_only_connection_reads_and_refuses_to_write};
    return suite_of("database", tests, COUNT_OF(tests));
}
