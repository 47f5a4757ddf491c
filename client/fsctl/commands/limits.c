/* The commands that decide which jobs may start: limits, projects' dates, suspensions,
 * expediting and bookings. */
#include <inttypes.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/display.h"
#include "lib/engine/model/limits.h"
#include "proto/codec/limit_amounts.h"

/* ---- Limits, dates and suspensions ---- */

/* A row has either amounts or a note. */
static void add_limit_row(Table *table, const Fairshare__V1__LimitScope *scope, const char *limit,
                          const char *most, const char *used, const char *note)
{
    table_add_row(table);
    table_add_cell(table, "PROJECT", COLUMN_IF_USED, scope->project);
    table_add_cell(table, "USER", COLUMN_IF_USED, scope->each_user ? "(each)" : scope->user);
    table_add_cell(table, "CLASS", COLUMN_IF_USED, scope->job_class);
    table_add_cell(table, "LIMIT", COLUMN_WHOLE, limit);
    table_add_cell(table, "MOST", COLUMN_RIGHT | COLUMN_IF_USED, most);
    table_add_cell(table, "USED", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_SECONDARY, used);
    table_add_cell(table, "NOTE", COLUMN_IF_USED | COLUMN_WHOLE, note);
}

/* `used` is NULL for a limit on each job. */
static void add_named_row(Table *table, const Fairshare__V1__Limits *limits,
                          const Fairshare__V1__NamedAmount *most,
                          const Fairshare__V1__NamedAmount *used)
{
    LimitKind kind = used != NULL ? LIMIT_RESOURCE : LIMIT_JOB_RESOURCE;
    LimitKind unit = strcmp(most->name, "memory") == 0 ? LIMIT_JOB_MEMORY : kind;
    add_limit_row(table, limits->scope,
                  sentence_format("%s=%s", limit_kind_name(kind), most->name).text,
                  limit_format_amount(unit, most->amount).text,
                  used != NULL ? limit_format_amount(unit, used->amount).text : "", "");
}

static void add_limit_rows(Table *table, const Fairshare__V1__Limits *limits)
{
    for (LimitKind kind = LIMIT_RUNNING_JOBS; kind < LIMIT_KIND_COUNT; kind++) {
        int64_t most = 0;
        int64_t used = 0;
        if (limit_amounts_get(limits->most, kind, &most)) {
            bool is_total = limit_amounts_get(limits->used, kind, &used);
            add_limit_row(table, limits->scope, limit_kind_name(kind),
                          limit_format_amount(kind, most).text,
                          is_total ? units_format_count(used).text : "", "");
        }
    }
    for (size_t i = 0; i < limits->most->n_resources && i < limits->used->n_resources; i++) {
        add_named_row(table, limits, limits->most->resources[i], limits->used->resources[i]);
    }
    for (size_t i = 0; i < limits->most->n_job_resources; i++) {
        add_named_row(table, limits, limits->most->job_resources[i], NULL);
    }
    if (limits->start_time != 0) {
        add_limit_row(table, limits->scope, "starts", "", "",
                      display_time(limits->start_time).text);
    }
    if (limits->end_time != 0) {
        add_limit_row(table, limits->scope, "ends", "", "", display_time(limits->end_time).text);
    }
    if (limits->suspended) {
        add_limit_row(table, limits->scope, "suspended", "", "", limits->reason);
    }
}

static void add_all_limits(Table *table, const void *response)
{
    const Fairshare__V1__ListLimitsResponse *list = response;
    for (size_t i = 0; i < list->n_limits; i++) {
        add_limit_rows(table, list->limits[i]);
    }
}

static void print_whether_changed(const void *response)
{
    const Fairshare__V1__SetLimitsResponse *result = response;
    puts(result->changed ? "Done" : "No change; fsctl limit list shows what is set, and on whom");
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
    {"--resource NAME=N", VALUE_AMOUNTS, "most.resources", OPTIONAL,
     "Any resource or type in use, such as gpu:a100=4. May be repeated."},
    {"--job-cores N", VALUE_COUNT, "most.job_cores", OPTIONAL, "The cores of one job."},
    {"--job-gpus N", VALUE_COUNT, "most.job_gpus", OPTIONAL, "The GPUs of one job."},
    {"--job-memory SIZE", VALUE_MEMORY, "most.job_memory_mib", OPTIONAL, "The memory of one job."},
    {"--job-nodes N", VALUE_COUNT, "most.job_nodes", OPTIONAL, "The nodes of one job."},
    {"--job-time LENGTH", VALUE_DURATION, "most.job_time", OPTIONAL, "The time limit of one job."},
    {"--job-resource NAME=N", VALUE_AMOUNTS, "most.job_resources", OPTIONAL,
     "Any resource or type of one job. May be repeated."},
    {"--clear LIMIT,...", VALUE_NAMES, "clear", OPTIONAL,
     "Lift these limits, named as fsctl limit list shows them; or all."},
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

static const Parameter suspension_reason[] = {
    {"--reason TEXT", VALUE_TEXT, "reason", OPTIONAL, "Why. It is shown with each blocked job."},
    {0},
};

/* ---- Bookings ---- */

static void fill_booking(Table *table, const void *item)
{
    const Fairshare__V1__Booking *booking = item;
    table_add_number(table, "ID", 0, units_format("%" PRId64, booking->id));
    table_add_cell(table, "PARTITION", COLUMN_OPTIONAL, booking->partition);
    table_add_cell(table, "FOR", 0,
                   text_is_given(booking->project) ? booking->project : "(downtime)");
    table_add_cell(table, "FROM", COLUMN_WHOLE, units_format_time(booking->start_time).text);
    table_add_cell(table, "UNTIL", COLUMN_WHOLE, units_format_time(booking->end_time).text);
    table_add_size(table, booking->size);
    table_add_cell(table, "ON", COLUMN_IF_USED, booking->nodes);
    table_add_cell(table, "BY", COLUMN_OPTIONAL, booking->author);
    table_add_cell(table, "REASON", COLUMN_IF_USED | COLUMN_SECONDARY, booking->reason);
}

static void print_added_booking(const void *response)
{
    const Fairshare__V1__AddBookingResponse *added = response;
    printf("Added booking %" PRId64 "\n", added->id);
}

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
        .list = {"limits", .add_rows = add_all_limits,
                 .if_empty = "There are no such limits; see fsctl help limit set"},
    },
    {
        .name = "limit set",
        .summary = "Set or lift limits on a project, a user or a class.",
        .details = "The limits are on the jobs that match all of --project, --user and --class "
                   "that are given, in all partitions. A job that would exceed one is blocked, and "
                   "holds up nobody. Running jobs run on.",
        .examples = "fsctl limit set --project physics --cores 4096 --job-time 2d\n"
                    "fsctl limit set --each-user --class default --running-jobs 50\n"
                    "fsctl limit set --each-user --resource memory=512G\n"
                    "fsctl limit set --project physics --clear cores,job-time\n",
        .parameters = {scope, amounts},
        .needs_an_option = true,
        .request = REQUEST(set_limits),
        .print = print_whether_changed,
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
        .needs_an_option = true,
        .request = REQUEST(set_limits),
        .print = print_whether_changed,
    },
    {
        .name = "project suspend",
        .summary = "Block a project's pending and future jobs.",
        .examples = "fsctl project suspend physics --reason 'Report overdue'\n",
        .parameters = {project, suspension_reason},
        .request = REQUEST(set_limits),
        .preset = "{\"suspended\": true}",
        .print = print_whether_changed,
    },
    {
        .name = "project resume",
        .summary = "Lift a project's suspension.",
        .examples = "fsctl project resume physics\n",
        .parameters = {project},
        .request = REQUEST(set_limits),
        .preset = "{\"suspended\": false}",
        .print = print_whether_changed,
    },
    {
        .name = "user suspend",
        .summary = "Block a user's pending and future jobs.",
        .examples = "fsctl user suspend ada --reason 'Account under review'\n",
        .parameters = {user, suspension_reason},
        .request = REQUEST(set_limits),
        .preset = "{\"suspended\": true}",
        .print = print_whether_changed,
    },
    {
        .name = "user resume",
        .summary = "Lift a user's suspension.",
        .details = "Give --project if the suspension did.",
        .examples = "fsctl user resume ada\n",
        .parameters = {user},
        .request = REQUEST(set_limits),
        .preset = "{\"suspended\": false}",
        .print = print_whether_changed,
    },
    {
        .name = "job expedite",
        .summary = "Put a pending job at the head of the queue.",
        .details = "Who did so, and why, is recorded and shown with the job. Holds, limits and "
                   "bookings still apply.",
        .examples = "fsctl job expedite 101 --reason 'Storm forecast'\n"
                    "fsctl job expedite 101 --undo\n",
        .parameters = {PARAMETERS(
            JOB_ID("id", REQUIRED), REASON_OPTION,
            {"--undo", VALUE_NONE, "undo", OPTIONAL, "Put it back in its usual place."},
            CLUSTER_OPTION)},
        .request = REQUEST(expedite_job),
        .done = "Changed the job's place",
    },
    {
        .name = "booking list",
        .summary = "List the bookings that have not ended.",
        .examples = "fsctl booking list\n",
        .request = REQUEST(list_bookings),
        .list = {"bookings", .fill_row = fill_booking, .if_empty = "There are no bookings to come"},
    },
    {
        .name = "booking add",
        .summary = "Book downtime, or set resources aside for a project.",
        .details =
            "Without a size or nodes it takes the whole partition. Jobs that end before it begins "
            "still backfill, and running jobs are not stopped.",
        .examples = "fsctl booking add --start 2026-09-01T06:00Z --end 2026-09-01T18:00Z "
                    "--reason 'New switches'\n"
                    "fsctl booking add --project physics --cores 8 --end 2026-08-01\n",
        .parameters = {PARAMETERS(
            {"--end TIME", VALUE_TIME_ABOVE_ZERO, "end_time", REQUIRED,
             "When it ends. A day means its first second, in UTC."},
            {"--start TIME", VALUE_TIME_ABOVE_ZERO, "start_time", OPTIONAL,
             "When it begins, if not now."},
            {"--project P", VALUE_TEXT, "project", OPTIONAL,
             "Whose jobs may use it. Without one it is downtime."},
            {"--partition NAME", VALUE_TEXT, "partition", OPTIONAL,
             "If not the only one, or the one called default."},
            {"--cores N", VALUE_COUNT, "size.cores", OPTIONAL, "Cores."},
            {"--gpus N", VALUE_COUNT, "size.gpus", OPTIONAL, "GPUs."},
            {"--memory SIZE", VALUE_MEMORY, "size.memory_mib", OPTIONAL, "Memory in all."},
            {"--nodes N", VALUE_COUNT, "size.nodes", OPTIONAL,
             "Nodes. In a pool, give their cores too. On nodes, they are whole without --cores."},
            RESOURCE_OPTION("size.named",
                            "Such as gpu:a100=4 or license:matlab=2. May be repeated."),
            {"--on NAMES", VALUE_HOST_LIST, "nodes", OPTIONAL,
             "A host list: these nodes whole or, with a size, the nodes to choose from."},
            FEATURE_OPTION("features",
                           "With a size, choose only nodes that have it. May be repeated."),
            REASON_OPTION)},
        .request = REQUEST(add_booking),
        .print = print_added_booking,
    },
    {
        .name = "booking remove",
        .summary = "Remove a booking, or end it now.",
        .examples = "fsctl booking remove 1\n",
        .parameters = {PARAMETERS({"BOOKING", VALUE_COUNT, "id", REQUIRED,
                                   "Its number, as fsctl booking list shows it."})},
        .request = REQUEST(remove_booking),
        .done = "Removed the booking",
    },
    {0},
};
