/* The files of a share tree: sacctmgr's dump, its table of associations, and CSV. */
#include "client/import/tree_file.h"
#include "lib/common/units.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

static void check_row(const Fairshare__V1__TreeRow *row)
{
    require_sendable(&row->base);
    REQUIRE_OF(row->project, row->line > 0 && row->shares >= 0);
    Fraction rate;
    Error error;
    REQUIRE_OF(error.message, row->recovery_rate[0] == '\0' ||
                                  units_parse_fraction(row->recovery_rate, &rate, &error));
}

static void test_cluster(const Input *input, const char *cluster)
{
    Arena arena = {0};
    TreeFile file;
    Error error = {0};
    if (explained(tree_file_read(&file, &arena, input->path, cluster, &error), &error)) {
        REQUIRE(file.rows.count + file.remarks.problems.count > 0);
        for (size_t i = 0; i < file.rows.count; i++) {
            check_row(file.rows.items[i]);
        }
        require_remarks(file.remarks.problems.items, file.remarks.problems.count);
        require_remarks(file.remarks.notes.items, file.remarks.notes.count);
    }
    tree_file_free(&file);
    arena_free(&arena);
}

static void test(const Input *input)
{
    test_cluster(input, NULL);
    test_cluster(input, "north");
}

const Target trees_target = {.name = "trees", .test = test, .short_runs = 500};
