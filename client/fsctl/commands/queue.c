/* The commands that show the queue: its order, the plan, why a job waits, and what could start. */
#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/display.h"
#include "lib/engine/model/job.h"

/* ---- queue, plan and watch ---- */

/* Shows only the time of day if the job starts today. */
static ShortText display_start(const Fairshare__V1__QueuedJob *job, int64_t now)
{
    if (job->action < FAIRSHARE__V1__ACTION__ACTION_START ||
        job->action > FAIRSHARE__V1__ACTION__ACTION_RESERVED) {
        return (ShortText){""};
    }
    ShortText time = units_format_time(job->start_time);
    const char *mark = job->action == FAIRSHARE__V1__ACTION__ACTION_BACKFILL ? "<" : "";
    if (job->start_time / SECONDS_PER_DAY == now / SECONDS_PER_DAY) {
        return units_format("%.8s%s", strchr(time.text, 'T') + 1, mark);
    }
    return units_format("%.16s", time.text);
}

static void add_lost_value_cells(Table *table, const Fairshare__V1__QueuedJob *job)
{
    bool is_shorter = job->expected_duration < job->time_limit;
    table_add_cell(table, "EXPECTED", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_OPTIONAL,
                   is_shorter ? units_format_rough_duration(job->expected_duration).text : "");
    table_add_cell(table, "LOST", COLUMN_RIGHT | COLUMN_IF_USED,
                   job->appraised ? display_job_value(job->lost_value).text : "");
    table_add_cell(table, "GAINED", COLUMN_RIGHT | COLUMN_IF_USED,
                   job->appraised ? display_job_value(job->gained_value).text : "");
    table_add_cell(table, "NET", COLUMN_RIGHT | COLUMN_IF_USED,
                   job->appraised ? display_job_value(job->net_lost_value).text : "");
}

static void add_job_row(Table *table, const Fairshare__V1__QueuedJob *job, int64_t now)
{
    table_add_row(table);
    table_add_cell(table, "ID", COLUMN_WHOLE, job->id);
    table_add_cell(table, "PARTITION", COLUMN_IF_VARIED | COLUMN_SECONDARY, job->partition);
    table_add_cell(table, "PROJECT", COLUMN_SECONDARY, job->project);
    table_add_cell(table, "USER", 0, job->user);
    table_add_cell(table, "CLASS", COLUMN_IF_USED | COLUMN_OPTIONAL,
                   display_unless_default(job->job_class));
    table_add_size(table, job->size);
    table_add_number(table, "LIMIT", COLUMN_SECONDARY, units_format_duration(job->time_limit));
    add_lost_value_cells(table, job);
    table_add_cell(table, "PRIORITY", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_OPTIONAL,
                   job->priority != PRIORITY_DEFAULT ? units_format("%d", job->priority).text : "");
    table_add_cell(table, "EXPEDITED", COLUMN_IF_USED | COLUMN_SECONDARY,
                   job->expedited ? "yes" : "");
    table_add_cell(table, "OVERDUE", COLUMN_IF_USED | COLUMN_OPTIONAL, job->overdue ? "yes" : "");
    table_add_cell(table, "EXHAUSTED", COLUMN_IF_USED | COLUMN_SECONDARY,
                   job->exhausted ? "yes" : "");
    table_add_cell(table, "ACTION", COLUMN_IF_USED | COLUMN_WHOLE, display_action(job->action));
    table_add_cell(table, "START", COLUMN_IF_USED | COLUMN_WHOLE, display_start(job, now).text);
    TextBuffer nodes = display_placement(job);
    table_add_cell(table, "ON", COLUMN_IF_USED, nodes.items);
    ARRAY_FREE(nodes);
    table_add_cell(table, "FORECAST", COLUMN_IF_USED | COLUMN_WHOLE | COLUMN_SECONDARY,
                   display_expected_start(job->forecast, now).text);
    table_add_cell(table, "RANGE", COLUMN_IF_USED | COLUMN_WHOLE | COLUMN_OPTIONAL,
                   display_start_range(job->forecast, now).text);
    table_add_cell(table, "REASON", COLUMN_IF_USED | COLUMN_SECONDARY, job->reason_text);
}

static void add_queue_page(Table *table, const void *response)
{
    const Fairshare__V1__ListQueueResponse *page = response;
    for (size_t i = 0; i < page->n_jobs; i++) {
        add_job_row(table, page->jobs[i], page->time);
    }
}

static void print_queue_ending(const void *response, int64_t shown, bool is_at_limit)
{
    const Fairshare__V1__ListQueueResponse *page = response;
    bool is_partial = shown < page->pending_jobs;
    fputs(shown > 0 ? "\n" : "", stdout);
    if (is_partial) {
        printf("%s of ", units_format_count(shown).text);
    }
    printf("%s at %s\n", display_quantity(page->pending_jobs, "pending job").text,
           units_format_time(page->time).text);
    if (page->forecast_time != 0 && shown > 0) {
        int64_t age = page->time - page->forecast_time;
        if (age == 0) {
            printf("The forecast is new");
        } else {
            printf("The forecast is %s old", units_format_rough_duration(age).text);
        }
        if (page->forecast_horizon > page->time) {
            printf(", and looked only %s ahead",
                   units_format_rough_duration(page->forecast_horizon - page->time).text);
        }
        putchar('\n');
    }
    if (is_partial && is_at_limit) {
        puts("For more, give --limit N or --all");
    }
    print_warnings(page->warnings, page->n_warnings);
}

static bool run_queue(Session *session, Arguments *arguments, Error *error)
{
    if (!arguments_take_flag(arguments, "no_forecast") && !arguments_have(arguments, "projected")) {
        json_object_set_new(arguments->json, "with_forecast", json_true());
    }
    return command_call(session, arguments, error);
}

static void print_plan(const Fairshare__V1__Plan *plan)
{
    printf("Plan for %s%s at %s%s\n", plan->partition,
           plan->together ? " and the partitions planned with it," : "",
           units_format_time(plan->time).text,
           plan->n_jobs == 0 ? ": nothing to start or reserve" : "");
    Table *table = table_create();
    for (size_t i = 0; i < plan->n_jobs; i++) {
        add_job_row(table, plan->jobs[i], plan->time);
    }
    table_print(table);
    print_warning(plan->warning);
}

static void print_plan_response(const void *response)
{
    print_plan(((const Fairshare__V1__GetPlanResponse *)response)->plan);
}

static bool run_watch(Session *session, Arguments *arguments, Error *error)
{
    int64_t count = amount_or(arguments_take_amount(arguments, "count"), INT64_MAX);
    const ProtobufCMessage *request = command_make_request(session, arguments, error);
    if (request == NULL) {
        return false;
    }
    FairshareStatus status = fairshare_send(session->client, request, NULL);
    for (int64_t i = 0; status == FAIRSHARE_OK && i < count && fflush(stdout) == 0; i++) {
        FairshareReply reply;
        status = fairshare_receive(session->client, FAIRSHARE_FOREVER, &reply);
        if (status != FAIRSHARE_OK) {
            break;
        }
        if (session->prints_json) {
            print_json(message_to_json(reply.response), 0);
        } else {
            fputs(i > 0 ? "\n" : "", stdout);
            print_plan(((const Fairshare__V1__WatchPlanResponse *)reply.response)->plan);
        }
        fairshare_free(reply.response);
    }
    return status == FAIRSHARE_OK || session_fail_call(session, status, error);
}

static const Parameter one_partition[] = {
    {"--partition NAME", VALUE_TEXT, "partition", OPTIONAL,
     "If not the only one, or the one called default."},
    {"--together", VALUE_NONE, "together", OPTIONAL,
     "Also the partitions that share nodes or licences with it."},
    {0},
};

/* ---- explain and slots ---- */

static void print_explanation_response(const void *response)
{
    print_explanation(((const Fairshare__V1__GetExplanationResponse *)response)->explanation);
}

static bool has_spread_slot(const Fairshare__V1__ListSlotsResponse *list)
{
    size_t i = 0;
    while (i < list->n_slots && !(list->slots[i]->on_nodes && list->slots[i]->size->nodes == 0)) {
        i++;
    }
    return i < list->n_slots;
}

static void print_slots_ending(const void *response)
{
    const Fairshare__V1__ListSlotsResponse *list = response;
    TextBuffer text = {0};
    bool is_for_user = text_is_given(list->user);
    text_append(&text, "%s job%s%s", list->n_slots > 0 ? "A" : "No", is_for_user ? " of " : "",
                list->user);
    if (list->n_slots > 0) {
        text_append(&text, " within one of these");
    } else if (list->incomplete) {
        text_append(&text, " that was tried");
    }
    text_append(&text, " would start now, at %s.", units_format_time(list->time).text);
    if (list->n_slots > 0) {
        text_append(&text, " Gaps shrink by the second, so leave a margin.");
    }
    if (has_spread_slot(list)) {
        text_append(&text, " For any number of nodes, leave --nodes out, and ask for no more cores "
                           "and memory for each GPU, or memory for each core, than the row has.");
    }
    if (!is_for_user) {
        text_append(&text, " This is for the end of the queue, and leaves out the limits on "
                           "users and projects; for one user's own slots, give --user.");
    }
    fputs(list->n_slots > 0 ? "\n" : "", stdout);
    paragraph_print(&text, 0);
    print_warnings(list->warnings, list->n_warnings);
}

/* Shows 0 if the partition has the resource, as an empty cell would suggest "no limit". */
static ShortText display_maximum(ShortText most, int64_t capacity)
{
    return !text_is_given(most.text) && capacity > 0 ? (ShortText){"0"} : most;
}

static void fill_slot(Table *table, const void *item)
{
    const Fairshare__V1__Slot *slot = item;
    const ShortText maximums[] = {
        display_count(slot->size->cores),
        display_maximum(display_count(slot->size->gpus), slot->capacity->gpus),
        display_maximum(display_memory(slot->size->memory_mib), slot->capacity->memory_mib),
        slot->on_nodes && slot->size->nodes == 0
            ? (ShortText){"any"}
            : display_maximum(display_count(slot->size->nodes), slot->capacity->nodes),
    };
    table_add_cell(table, "PARTITION", 0, slot->partition);
    table_add_cell(table, "PROJECT", COLUMN_IF_USED, slot->project);
    table_add_resources(table, maximums);
    table_add_cell(table, "GPU TYPE", COLUMN_IF_USED | COLUMN_WHOLE,
                   slot->size->n_named > 0 ? text_after(slot->size->named[0]->name, ':') : "");
    table_add_number(table, "LIMIT", 0, units_format_duration(slot->time_limit));
}

const Command queue_commands[] = {
    {
        .name = "queue",
        .summary = "List pending jobs in order, with what happens to each.",
        .details =
            "A backfilled job has < after its start time, and ON has the nodes that the plan gives "
            "a job. START is the plan's, by time limits; "
            "FORECAST is the likeliest start, and RANGE the wait in four cases of five. Each "
            "partition is listed in turn, "
            "up to the limit. Filters choose what is shown, and change no decision. An "
            "EXHAUSTED job goes last, or is blocked, because its allocation is used up or "
            "has expired. Under Least Lost Value, LOST is what the other jobs lose if this "
            "one goes now, GAINED is what it gains, and the lowest NET goes first.",
        .examples = "fsctl queue\n"
                    "fsctl queue --user ada --all\n"
                    "fsctl --json queue --projected --limit 10\n",
        .parameters = {PARAMETERS(
                           {"--projected", VALUE_NONE, "projected", OPTIONAL,
                            "Give only an order, charging every job as if it had started."},
                           {"--partition NAME", VALUE_TEXT, "partition", OPTIONAL,
                            "Only this partition."},
                           {"--project P", VALUE_TEXT, "project", OPTIONAL,
                            "Only jobs in or beneath this project."},
                           {"--user U", VALUE_TEXT, "user", OPTIONAL, "Only this user's jobs."},
                           {"--search TEXT", VALUE_TEXT, "search", OPTIONAL,
                            "Only jobs with this text in their id, user or project."},
                           {"--no-forecast", VALUE_NONE, "no_forecast", OPTIONAL,
                            "Do not wait for a forecast of the starts."}),
                       LIMIT_PARAMETERS},
        .request = REQUEST(list_queue),
        .run = run_queue,
        .list = {"jobs", .add_rows = add_queue_page, .print_ending = print_queue_ending,
                 .daemon_applies_limit = true},
    },
    {
        .name = "plan",
        .summary = "Show the jobs to start now, and the reservations.",
        .examples = "fsctl plan\n"
                    "fsctl --json plan --partition batch\n",
        .parameters = {one_partition},
        .request = REQUEST(get_plan),
        .print = print_plan_response,
    },
    {
        .name = "watch",
        .summary = "Show the plan, and again whenever it changes.",
        .details = "With --json each plan is one line. The watch outlasts a restart of the daemon.",
        .examples = "fsctl watch\n"
                    "fsctl --json watch --count 1\n",
        .parameters = {one_partition, PARAMETERS({"--count N", VALUE_COUNT, "count", OPTIONAL,
                                                  "Stop after N plans."})},
        .request = REQUEST(watch_plan),
        .run = run_watch,
    },
    {
        .name = "explain",
        .summary = "Say why a job waits, when it may start, and what would help.",
        .details = "Each piece of advice has been tried on the planner, and holds for this second.",
        .examples = "fsctl explain 101\n"
                    "fsctl --json explain 101\n",
        .parameters = {PARAMETERS(JOB_ID("id", REQUIRED), CLUSTER_OPTION)},
        .request = REQUEST(get_explanation),
        .print = print_explanation_response,
    },
    {
        .name = "slots",
        .summary = "List the sizes and lengths of job that would start now.",
        .details = "Each row is the most that a job of yours may ask for, with the longest time "
                   "limit for that. A limit that ends at a reservation or a booking shrinks by the "
                   "second, so leave a margin. In a partition of nodes there are rows for each "
                   "type of GPU: for a job on one node, and for a job without --nodes, which may "
                   "be spread over any number.",
        .examples = "fsctl slots\n"
                    "fsctl slots --user ada --project physics\n",
        .parameters = {PARAMETERS(
            {"--partition NAME", VALUE_TEXT, "partition", OPTIONAL, "Only this partition."},
            {"--project P", VALUE_TEXT, "project", OPTIONAL, "Only this project."},
            {"--user U", VALUE_TEXT, "user", OPTIONAL, "For this user, if not you."},
            {"--class NAME", VALUE_TEXT, "job_class", OPTIONAL, "The class, if not the default."})},
        .request = REQUEST(list_slots),
        .list = {"slots", .fill_row = fill_slot},
        .print = print_slots_ending,
    },
    {0},
};
