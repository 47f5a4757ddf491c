/* The commands on limits, projects' dates and suspensions. */
#include "client/fsctl/commands/options.h"
#include "client/output/display.h"
#include "lib/engine/model/limit_kind.h"
#include "proto/codec/limit_amounts.h"

static void begin_row(Table *table, const Fairshare__V1__LimitScope *scope, const char *limit)
{
    table_add_row(table, 0);
    table_add_cell(table, scope->project);
    table_add_cell(table, scope->each_user ? "(each)" : scope->user);
    table_add_cell(table, scope->job_class);
    table_add_cell(table, limit);
}

static void add_fact(Table *table, const Fairshare__V1__Limits *limits, const char *limit,
                     const char *note)
{
    begin_row(table, limits->scope, limit);
    table_add_cell(table, "");
    table_add_cell(table, "");
    table_add_cell(table, note);
}

static void add_rows(Table *table, const Fairshare__V1__Limits *limits)
{
    for (LimitKind kind = LIMIT_RUNNING_JOBS; kind < LIMIT_KIND_COUNT; kind++) {
        int64_t most = 0;
        int64_t used = 0;
        if (limit_amounts_get(limits->most, kind, &most)) {
            bool is_total = limit_amounts_get(limits->used, kind, &used);
            begin_row(table, limits->scope, limit_kind_name(kind));
            table_add_cell(table, limit_format_amount(kind, most).text);
            table_add_cell(table, is_total ? units_format_count(used).text : "");
            table_add_cell(table, "");
        }
    }
    if (limits->start_time != 0) {
        add_fact(table, limits, "starts", display_time(limits->start_time).text);
    }
    if (limits->end_time != 0) {
        add_fact(table, limits, "ends", display_time(limits->end_time).text);
    }
    if (limits->suspended) {
        add_fact(table, limits, "suspended", limits->reason);
    }
}

static void print_limits(const Session *session, const void *response)
{
    (void)session;
    static const Column columns[] = {
        {"PROJECT", COLUMN_IF_USED},
        {"USER", COLUMN_IF_USED},
        {"CLASS", COLUMN_IF_USED},
        {"LIMIT", COLUMN_WHOLE},
        {"MOST", COLUMN_RIGHT | COLUMN_IF_USED},
        {"USED", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_SECONDARY},
        {"NOTE", COLUMN_IF_USED | COLUMN_WHOLE},
    };
    const Fairshare__V1__ListLimitsResponse *list = response;
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < list->n_limits; i++) {
        add_rows(&table, list->limits[i]);
    }
    table_print(&table);
    fputs(list->n_limits == 0 ? "There are no such limits; see fsctl help limit set\n" : "",
          stdout);
}

static void print_change(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__SetLimitsResponse *result = response;
    puts(result->changed ? "Done" : "No change; fsctl limit list shows what is set, and on whom");
}

/* The command's second word says which way. */
static ExitStatus run_suspension(Session *session, const Command *command, Arguments *arguments)
{
    bool suspends = strcmp(strchr(command->name, ' '), " suspend") == 0;
    json_object_set_new(arguments->json, "suspended", json_boolean(suspends));
    return command_call(session, command, arguments);
}

static const Parameter scope[] = {
    {"--project P", VALUE_TEXT, "scope.project", QUALIFIER, "On jobs in or beneath this project."},
    {"--user U", VALUE_TEXT, "scope.user", QUALIFIER, "On this user's jobs."},
    {"--class NAME", VALUE_TEXT, "scope.job_class", QUALIFIER, "On jobs of this class."},
    {"--each-user", VALUE_NONE, "scope.each_user", QUALIFIER, "Count each user's jobs apart."},
    {0},
};

static const Parameter amounts[] = {
    {"--running-jobs N", VALUE_COUNT, "most.running_jobs", OPTIONAL, "Running jobs."},
    {"--submitted-jobs N", VALUE_COUNT, "most.submitted_jobs", OPTIONAL,
     "Pending and running jobs. Any more are refused."},
    {"--cores N", VALUE_COUNT, "most.cores", OPTIONAL, "Cores in use."},
    {"--gpus N", VALUE_COUNT, "most.gpus", OPTIONAL, "GPUs in use."},
    {"--job-cores N", VALUE_COUNT, "most.job_cores", OPTIONAL, "The cores of one job."},
    {"--job-gpus N", VALUE_COUNT, "most.job_gpus", OPTIONAL, "The GPUs of one job."},
    {"--job-memory SIZE", VALUE_MEMORY, "most.job_memory_mib", OPTIONAL, "The memory of one job."},
    {"--job-nodes N", VALUE_COUNT, "most.job_nodes", OPTIONAL, "The nodes of one job."},
    {"--job-time LENGTH", VALUE_DURATION, "most.job_time", OPTIONAL, "The time limit of one job."},
    {"--clear LIMIT,...", VALUE_NAMES, "clear", OPTIONAL,
     "Lift these limits, named as their options are; or all."},
    {0},
};

static const Parameter project[] = {
    {"NAME", VALUE_TEXT, "scope.project", REQUIRED, "The project, with all beneath it."},
    {0},
};

static const Parameter user[] = {
    {"NAME", VALUE_TEXT, "scope.user", REQUIRED, "The user."},
    {"--project P", VALUE_TEXT, "scope.project", OPTIONAL, "Only in or beneath this project."},
    {0},
};

static const Parameter why[] = {
    {"--reason TEXT", VALUE_TEXT, "reason", OPTIONAL, "Why. It is shown with each blocked job."},
    {0},
};

const Command limit_commands[] = {
    {
        .name = "limit list",
        .summary = "List limits, projects' dates and suspensions.",
        .details = "Where each user is counted apart, USED is the largest of any.",
        .examples = "fsctl limit list\n"
                    "fsctl limit list --user ada\n",
        .parameters = {PARAMETERS(
            {"--project P", VALUE_TEXT, "project", OPTIONAL,
             "Only those that bear on this project."},
            {"--user U", VALUE_TEXT, "user", OPTIONAL, "Only those that bear on this user."})},
        .request = REQUEST(list_limits),
        .print = print_limits,
    },
    {
        .name = "limit set",
        .summary = "Set or lift limits on a project, a user or a class.",
        .details = "The limits are on the jobs that match all of --project, --user and --class "
                   "that are given, in all partitions. A job that would exceed one is blocked, and "
                   "holds up nobody. Running jobs run on.",
        .examples = "fsctl limit set --project physics --cores 4096 --job-time 2d\n"
                    "fsctl limit set --each-user --class default --running-jobs 50\n"
                    "fsctl limit set --project physics --clear cores,job-time\n",
        .parameters = {scope, amounts},
        .needs_a_change = true,
        .request = REQUEST(set_limits),
        .print = print_change,
    },
    {
        .name = "project dates",
        .summary = "Say from when and until when a project's jobs may start.",
        .details = "Days are those of the site's allocation.time_zone.",
        .examples = "fsctl project dates physics --start 2026-07-01 --end 2027-06-30\n"
                    "fsctl project dates physics --end none\n",
        .parameters = {project, PARAMETERS({"--start DATE", VALUE_TEXT, "start_date", OPTIONAL,
                                            "Its first day, or a time, or none."},
                                           {"--end DATE", VALUE_TEXT, "end_date", OPTIONAL,
                                            "Its last day, or a time, or none."})},
        .needs_a_change = true,
        .request = REQUEST(set_limits),
        .print = print_change,
    },
    {
        .name = "project suspend",
        .summary = "Block a project's pending and future jobs.",
        .examples = "fsctl project suspend physics --reason 'Report overdue'\n",
        .parameters = {project, why},
        .request = REQUEST(set_limits),
        .run = run_suspension,
        .print = print_change,
    },
    {
        .name = "project resume",
        .summary = "Lift a project's suspension.",
        .examples = "fsctl project resume physics\n",
        .parameters = {project},
        .request = REQUEST(set_limits),
        .run = run_suspension,
        .print = print_change,
    },
    {
        .name = "user suspend",
        .summary = "Block a user's pending and future jobs.",
        .examples = "fsctl user suspend ada --reason 'Account under review'\n",
        .parameters = {user, why},
        .request = REQUEST(set_limits),
        .run = run_suspension,
        .print = print_change,
    },
    {
        .name = "user resume",
        .summary = "Lift a user's suspension.",
        .details = "Give --project if the suspension did.",
        .examples = "fsctl user resume ada\n",
        .parameters = {user},
        .request = REQUEST(set_limits),
        .run = run_suspension,
        .print = print_change,
    },
    {0},
};
