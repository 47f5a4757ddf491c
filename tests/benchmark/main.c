/* See docs/performance.md. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>

#include "tests/benchmark/benchmark.h"
#include "tests/benchmark/site/scratch.h"

enum {
    EXIT_USAGE = 2,
    USER_COUNT = 10000,
    SIZE_LEAST = 200,
    SIZE_MOST = 10000000,
    TIME_LIMIT_DEFAULT = 10,
    TIME_LIMIT_MOST = 3600,
};

static const char main_section[] = "fairshared";

typedef struct {
    const char *name;
    const char *section;
    bool (*measure)(Bench *bench);
} Part;

/* Those that give the usual site a history come after those that measure it without one. */
static const Part parts[] = {
    {"machine", "the machine", measure_machine},
    {"submits", main_section, measure_submits},
    {"plans", main_section, measure_plans},
    {"events", main_section, measure_events},
    {"listings", main_section, measure_listings},
    {"memory", main_section, measure_memory},
    {"orders", "a plan under other orders", measure_orders},
    {"restart", main_section, measure_restart},
    {"busy", "1,000 events a second, each until its plan", measure_busy},
    {"reports", "a year with ten times as many jobs", measure_reports},
    {"idle", main_section, measure_idle},
    {"replay", main_section, measure_replay},
    {"awkward", "a tick, an event and a plan, under an awkward load", measure_awkward_loads},
    {"llv", "`order.policy = llv`", measure_llv},
    {"forecasts", "start forecasts, in process", measure_forecasts},
    {"nodes", "on nodes", measure_nodes},
    {"slurm", "Slurm", measure_slurm},
    {"slurm-nodes", "Slurm on nodes", measure_slurm_on_nodes},
};

typedef struct {
    Table table;
    bool is_chosen[COUNT_OF(parts)];
    const char *load_name;
    const char *shapes_path;
    char replay_path[PATH_MAX];
    int64_t time_limit;
    NodeOptions nodes;
    bool wants_help;
} Options;

typedef const char *NameAt(size_t index);

static void print_names(const char *heading, NameAt *name_at)
{
    printf("\n%s:", heading);
    for (size_t i = 0; name_at(i) != NULL; i++) {
        printf(" %s", name_at(i));
    }
}

static void print_help(void)
{
    puts("Usage: benchmark [OPTION]...\n"
         "  --sizes N,...         pending jobs, ascending (default 10000,100000,1000000)\n"
         "  --parts PART,...      what to measure (default all)\n"
         "  --load NAME           of the awkward loads, only this one\n"
         "  --shapes TRACE        draw the jobs' sizes and lengths from this trace\n"
         "  --replay TRACE        the trace to replay\n"
         "  --time-limit SECONDS  give up on a plan after this long (default 10)\n"
         "For the part `nodes`:\n"
         "  --row NAME            only this row\n"
         "  --machine NAME        only this machine\n"
         "  --rounds N            so many plans in a row, if the time limit allows\n"
         "  --no-daemon           leave the daemon out\n"
         "  --no-scan             leave the plain scan out\n"
         "Files go under $TMPDIR, so point that at the disk to measure.");
    printf("Parts:");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        printf(" %s", parts[i].name);
    }
    print_names("Loads", awkward_load_name);
    print_names("Rows", node_load_name);
    print_names("Machines", node_machine_name);
    printf("\n");
}

static bool choose_name(const char *noun, NameAt *name_at, const char *name, const char **chosen,
                        Error *error)
{
    *chosen = name;
    for (size_t i = 0; name_at(i) != NULL; i++) {
        if (strcmp(name_at(i), name) == 0) {
            return true;
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT, "there is no %s '%s'; see --help", noun, name);
}

static bool parse_rounds(const char *text, NodeOptions *nodes, Error *error)
{
    int64_t count = 0;
    bool is_count = units_parse_count(text, &count, error) && count > 0;
    nodes->round_count = (size_t)count;
    return is_count || FAIL(error, ERROR_INVALID_ARGUMENT, "--rounds takes a count from 1");
}

static bool parse_sizes(char *list, Table *table, Error *error)
{
    table->size_count = 0;
    int64_t least = SIZE_LEAST;
    while (list != NULL) {
        int64_t size = 0;
        if (!units_parse_count(strsep(&list, ","), &size, error)) {
            return FAIL_IN(error, "--sizes");
        }
        if (size < least || size > SIZE_MOST || table->size_count == SIZES_MAX) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "--sizes takes up to %d ascending sizes from %d to %d", SIZES_MAX,
                        SIZE_LEAST, SIZE_MOST);
        }
        table->sizes[table->size_count++] = size;
        least = size + 1;
    }
    return true;
}

static bool parse_parts(char *list, Options *options, Error *error)
{
    memset(options->is_chosen, false, sizeof(options->is_chosen));
    while (list != NULL) {
        const char *name = strsep(&list, ",");
        size_t i = 0;
        while (i < COUNT_OF(parts) && strcmp(parts[i].name, name) != 0) {
            i++;
        }
        if (i == COUNT_OF(parts)) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "there is no part '%s'; see --help", name);
        }
        options->is_chosen[i] = true;
    }
    return true;
}

static bool parse_option(int letter, char *value, Options *options, Error *error)
{
    switch (letter) {
    case 's':
        return parse_sizes(value, &options->table, error);
    case 'p':
        return parse_parts(value, options, error);
    case 'l':
        return choose_name("load", awkward_load_name, value, &options->load_name, error);
    case 'w':
        return choose_name("row", node_load_name, value, &options->nodes.load_name, error);
    case 'm':
        return choose_name("machine", node_machine_name, value, &options->nodes.machine_name,
                           error);
    case 'n':
        return parse_rounds(value, &options->nodes, error);
    case 'D':
        options->nodes.skips_daemon = true;
        return true;
    case 'S':
        options->nodes.skips_scan = true;
        return true;
    case 'j':
        options->shapes_path = value;
        return true;
    case 'r':
        return realpath(value, options->replay_path) != NULL ||
               FAIL(error, ERROR_NOT_FOUND, "cannot read %s: %s", value, strerror(errno));
    case 't':
        return (units_parse_count(value, &options->time_limit, error) && options->time_limit > 0 &&
                options->time_limit <= TIME_LIMIT_MOST) ||
               FAIL(error, ERROR_INVALID_ARGUMENT, "--time-limit takes 1 to %d seconds",
                    TIME_LIMIT_MOST);
    case 'h':
        options->wants_help = true;
        return true;
    default:
        return FAIL(error, ERROR_INVALID_ARGUMENT, "see --help");
    }
}

static bool parse_options(int argc, char **argv, Options *options, Error *error)
{
    static const struct option known[] = {
        {"sizes", required_argument, NULL, 's'},
        {"parts", required_argument, NULL, 'p'},
        {"load", required_argument, NULL, 'l'},
        {"shapes", required_argument, NULL, 'j'},
        {"replay", required_argument, NULL, 'r'},
        {"time-limit", required_argument, NULL, 't'},
        {"row", required_argument, NULL, 'w'},
        {"machine", required_argument, NULL, 'm'},
        {"rounds", required_argument, NULL, 'n'},
        {"no-daemon", no_argument, NULL, 'D'},
        {"no-scan", no_argument, NULL, 'S'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    *options = (Options){
        .table = {.sizes = {10000, 100000, 1000000}, .size_count = 3},
        .time_limit = TIME_LIMIT_DEFAULT,
    };
    memset(options->is_chosen, true, sizeof(options->is_chosen));
    int letter = 0;
    while ((letter = getopt_long(argc, argv, "", known, NULL)) != -1) {
        if (!parse_option(letter, optarg, options, error)) {
            return false;
        }
    }
    return optind == argc ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is no option; see --help", argv[optind]);
}

static bool measure_size(Options *options, const Trace *shapes, Error *error)
{
    Table *table = &options->table;
    int64_t size = table->sizes[table->column];
    Workload workload = workload_make((size_t)size, USER_COUNT, shapes);
    Bench bench = {
        .table = table,
        .workload = &workload,
        .shapes = shapes,
        .replay_path = options->replay_path[0] != '\0' ? options->replay_path : NULL,
        .load_name = options->load_name,
        .time_limit = (int)options->time_limit,
        .nodes = options->nodes,
        .error = error,
    };
    bool is_right = true;
    for (size_t i = 0; is_right && i < COUNT_OF(parts); i++) {
        table->section = parts[i].section;
        is_right = !options->is_chosen[i] || parts[i].measure(&bench) ||
                   FAIL_IN(error, "%s, at %s jobs", parts[i].name, units_format_count(size).text);
    }
    site_close(&bench.usual);
    samples_free(&bench.loading);
    trace_free(&workload.trace);
    return is_right;
}

/* What was measured before a failure is printed too. */
static bool measure(Options *options, Error *error)
{
    Table *table = &options->table;
    Trace shapes = {0};
    Scratch scratch = {0};
    bool has_shapes = options->shapes_path != NULL;
    bool is_right = (!has_shapes || trace_read(&shapes, options->shapes_path, NULL, error)) &&
                    scratch_open(&scratch, error);
    for (; is_right && table->column < table->size_count; table->column++) {
        is_right = measure_size(options, has_shapes ? &shapes : NULL, error);
    }
    scratch_close(&scratch);
    if (table->rows.count > 0) {
        table_print(table);
    }
    ARRAY_FREE(table->rows);
    trace_free(&shapes);
    return is_right;
}

int main(int argc, char **argv)
{
    Options options;
    Error error;
    unsetenv("FAIRSHARED_TOKEN"); /* it is another daemon's */
    if (!parse_options(argc, argv, &options, &error)) {
        fprintf(stderr, "benchmark: %s\n", error.message);
        return EXIT_USAGE;
    }
    if (options.wants_help) {
        print_help();
    } else if (!measure(&options, &error)) {
        fprintf(stderr, "benchmark: %s\n", error.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
