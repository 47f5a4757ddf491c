/* The sheet of awards, as an import reads it and as a replay enters it in an engine. */
#include "client/simulator/site_file.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

static void check_rows(const AwardRows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        const Fairshare__V1__AwardRow *row = rows->items[i];
        require_sendable(&row->base);
        REQUIRE(row->project[0] != '\0' && row->amount >= 0);
        REQUIRE(row->line > (i > 0 ? rows->items[i - 1]->line : 0));
    }
}

/* Returns whether the file has rows. */
static bool test_import(const Input *input)
{
    Arena arena = {0};
    AwardFile file;
    Error error = {0};
    if (explained(award_file_read(&file, &arena, input->path, &error), &error)) {
        check_rows(&file.rows);
        check_rows(&file.placeholders);
        require_remarks(file.remarks.problems.items, file.remarks.problems.count);
        require_remarks(file.remarks.notes.items, file.remarks.notes.count);
        REQUIRE(file.placeholders.count <= file.remarks.problems.count);
        REQUIRE(file.rows.count + file.remarks.problems.count + file.remarks.notes.count > 0);
    }
    bool has_rows = file.rows.count > 0;
    award_file_free(&file);
    arena_free(&arena);
    return has_rows;
}

static void test_replay(const Input *input)
{
    Trace trace = {0};
    trace_ensure_user(&trace, "physics", "ada");
    SiteFile file;
    Error error = {0};
    if (explained(site_file_read(&file, input->path, &trace, &error), &error)) {
        REQUIRE(file.csv.remarks.problems.count == 0 && file.rows.count >= file.csv.rows.count);
    }
    require_remarks(file.csv.remarks.problems.items, file.csv.remarks.problems.count);
    site_file_free(&file);
    trace_free(&trace);
}

static void test(const Input *input)
{
    if (test_import(input)) {
        test_replay(input);
    }
}

const Target awards_target = {.name = "awards", .test = test, .short_runs = 150};
