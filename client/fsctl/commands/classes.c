#include "client/fsctl/command.h"
#include "client/output/display.h"

static void print_classes(const Session *session, const void *response)
{
    (void)session;
    static const Column columns[] = {
        {"CLASS", 0},
        {"TIER", COLUMN_RIGHT},
        {"CHARGE FACTOR", COLUMN_RIGHT},
        {"MAX TIME", COLUMN_RIGHT | COLUMN_IF_USED},
        {"MAX VALUE", COLUMN_RIGHT | COLUMN_IF_USED},
        {"RUNNING", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"PENDING", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"PROJECTS", COLUMN_IF_USED},
        {"USERS", COLUMN_IF_USED},
        {"OTHERS ALLOWED", COLUMN_RIGHT | COLUMN_IF_USED},
    };
    const Fairshare__V1__ListClassesResponse *list = response;
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < list->n_classes; i++) {
        const Fairshare__V1__JobClass *job_class = list->classes[i];
        table_add_row(&table, 0);
        table_add_cell(&table, job_class->name);
        table_add_cell(&table, units_format_count(job_class->tier).text);
        table_add_cell(&table, job_class->charge_factor);
        table_add_cell(&table, display_duration(job_class->max_time).text);
        table_add_cell(&table, display_count(job_class->max_value).text);
        table_add_cell(&table, units_format_count(job_class->running_jobs).text);
        table_add_cell(&table, units_format_count(job_class->pending_jobs).text);
        table_add_names(&table, job_class->access->projects, job_class->access->n_projects);
        table_add_names(&table, job_class->access->users, job_class->access->n_users);
        table_add_cell(&table, display_count(job_class->hidden_access_entries).text);
    }
    table_print(&table);
}

static ExitStatus run_change(Session *session, const Command *command, Arguments *arguments)
{
    json_t *edit = json_object_get(arguments->json, "edit");
    if (json_object_del(edit, "allow_all") == 0) {
        if (json_object_get(edit, "access") != NULL) {
            return session_fail_usage(session, "give --allow-all or a list, not both");
        }
        json_object_set_new(edit, "access", json_object());
    }
    return command_call(session, command, arguments);
}

static const Parameter description[] = {
    {"--tier N", VALUE_INTEGER, "edit.tier", OPTIONAL,
     "Jobs of a higher tier go first; at first 0."},
    {"--charge-factor F", VALUE_FRACTION_OR_NONE, "edit.charge_factor", OPTIONAL,
     "What its jobs' widths are multiplied by. With none, as at first, it is the factor that the "
     "resource manager states, or else 1."},
    {"--max-time LENGTH", VALUE_DURATION, "edit.max_time", OPTIONAL,
     "The longest time limit, or 0 for any."},
    {"--max-value N", VALUE_COUNT, "edit.max_value", OPTIONAL,
     "The most value that a job can stand to lose, or 0 for any. A curve that falls further is "
     "scaled down."},
    {"--allow-projects P,...", VALUE_NAMES, "edit.access.projects", OPTIONAL,
     "Open it only to these projects, and to --allow-users."},
    {"--allow-users U,...", VALUE_NAMES, "edit.access.users", OPTIONAL,
     "Open it only to these users, and to --allow-projects."},
    {0},
};

static const Parameter class_name[] = {
    {"NAME", VALUE_TEXT, "name", REQUIRED, "The class."},
    {0},
};

const Command class_commands[] = {
    {
        .name = "class list",
        .summary = "List the classes.",
        .examples = "fsctl class list\n",
        .request = REQUEST(list_classes),
        .print = print_classes,
    },
    {
        .name = "class add",
        .summary = "Add a class of job, such as a quality of service.",
        .examples = "fsctl class add express --tier 1 --charge-factor 2 --max-time 1h\n"
                    "fsctl class add scavenge --tier -1 --charge-factor 0\n",
        .parameters = {class_name, description},
        .request = REQUEST(add_class),
        .done = "Added class",
    },
    {
        .name = "class change",
        .summary = "Change a class.",
        .details = "Giving either list of who may use it replaces both.",
        .examples = "fsctl class change express --allow-projects physics --allow-users ada\n",
        .parameters = {class_name, description,
                       PARAMETERS({"--allow-all", VALUE_NONE, "edit.allow_all", OPTIONAL,
                                   "Open it to everybody."})},
        .needs_a_change = true,
        .request = REQUEST(change_class),
        .run = run_change,
        .done = "Changed class",
    },
    {
        .name = "class remove",
        .summary = "Remove a class, and keep its history.",
        .examples = "fsctl class remove scavenge\n",
        .parameters = {class_name},
        .request = REQUEST(remove_class),
        .done = "Removed class",
    },
    {0},
};
