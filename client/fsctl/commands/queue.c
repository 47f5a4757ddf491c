/* The commands that show the queue: its order, the plan, why a job waits, and what could start. */
#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/display.h"
#include "lib/engine/model/job.h"

/* ---- queue, plan and watch ---- */

/* On the day of the plan, shows only the time of day. */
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

static const Column job_columns[] = {
    {"ID", COLUMN_WHOLE},
    {"PARTITION", COLUMN_IF_VARIED | COLUMN_SECONDARY},
    {"PROJECT", COLUMN_SECONDARY},
    {"USER", 0},
    {"CLASS", COLUMN_IF_USED | COLUMN_OPTIONAL},
    SIZE_COLUMNS,
    {"LIMIT", COLUMN_RIGHT | COLUMN_SECONDARY},
    {"EXPECTED", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_OPTIONAL},
    {"LOST", COLUMN_RIGHT | COLUMN_IF_USED},
    {"GAINED", COLUMN_RIGHT | COLUMN_IF_USED},
    {"NET", COLUMN_RIGHT | COLUMN_IF_USED},
    {"PRIORITY", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_OPTIONAL},
    {"EXPEDITED", COLUMN_IF_USED | COLUMN_SECONDARY},
    {"OVERDUE", COLUMN_IF_USED | COLUMN_OPTIONAL},
    {"EXHAUSTED", COLUMN_IF_USED | COLUMN_SECONDARY},
    {"ACTION", COLUMN_IF_USED | COLUMN_WHOLE},
    {"START", COLUMN_IF_USED | COLUMN_WHOLE},
    {"FORECAST", COLUMN_IF_USED | COLUMN_WHOLE | COLUMN_SECONDARY},
    {"RANGE", COLUMN_IF_USED | COLUMN_WHOLE | COLUMN_OPTIONAL},
    {"REASON", COLUMN_IF_USED | COLUMN_SECONDARY},
};

static void add_expectations(Table *table, const Fairshare__V1__QueuedJob *job)
{
    bool is_shorter = job->expected_duration < job->time_limit;
    table_add_cell(table,
                   is_shorter ? units_format_rough_duration(job->expected_duration).text : "");
    const double values[] = {job->lost_value, job->gained_value, job->net_lost_value};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        table_add_cell(table, job->appraised ? display_job_value(values[i]).text : "");
    }
}

static void add_job_row(Table *table, const Fairshare__V1__QueuedJob *job, int64_t now)
{
    table_add_row(table);
    table_add_cell(table, job->id);
    table_add_cell(table, job->partition);
    table_add_cell(table, job->project);
    table_add_cell(table, job->user);
    table_add_cell(table, display_unless_default(job->job_class));
    table_add_size(table, job->size);
    table_add_cell(table, units_format_duration(job->time_limit).text);
    add_expectations(table, job);
    table_add_cell(table,
                   job->priority != PRIORITY_DEFAULT ? units_format("%d", job->priority).text : "");
    table_add_cell(table, job->expedited ? "yes" : "");
    table_add_cell(table, job->overdue ? "yes" : "");
    table_add_cell(table, job->exhausted ? "yes" : "");
    table_add_cell(table, display_action(job->action));
    table_add_cell(table, display_start(job, now).text);
    table_add_cell(table, display_expected_start(job->forecast, now).text);
    table_add_cell(table, display_start_range(job->forecast, now).text);
    table_add_cell(table, job->reason_text);
}

static void add_page(Table *table, const void *response)
{
    const Fairshare__V1__ListQueueResponse *page = response;
    for (size_t i = 0; i < page->n_jobs; i++) {
        add_job_row(table, page->jobs[i], page->time);
    }
}

static void print_ending(const void *response, int64_t shown, bool is_at_limit)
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

static ExitStatus run_queue(Session *session, const Command *command, Arguments *arguments)
{
    static const Listing listing = {job_columns,     COUNT_OF(job_columns),
                                    add_page,        print_ending,
                                    .field = "jobs", .daemon_applies_limit = true};
    if (!arguments_take_flag(arguments, "no_forecast") && !arguments_have(arguments, "projected")) {
        json_object_set_new(arguments->json, "with_forecast", json_true());
    }
    return command_list_pages(session, command, arguments, &listing);
}

static void print_plan(const Fairshare__V1__Plan *plan)
{
    printf("Plan for %s at %s%s\n", plan->partition, units_format_time(plan->time).text,
           plan->n_jobs == 0 ? ": nothing to start or reserve" : "");
    Table *table = table_create(job_columns, COUNT_OF(job_columns));
    for (size_t i = 0; i < plan->n_jobs; i++) {
        add_job_row(table, plan->jobs[i], plan->time);
    }
    table_print(table);
    print_warning(plan->warning);
}

static void print_plan_response(const Session *session, const void *response)
{
    (void)session;
    print_plan(((const Fairshare__V1__GetPlanResponse *)response)->plan);
}

static ExitStatus print_watched_plans(const Session *session, int64_t count)
{
    for (int64_t i = 0; i < count && fflush(stdout) == 0; i++) {
        FairshareReply reply;
        FairshareStatus status = fairshare_receive(session->client, FAIRSHARE_FOREVER, &reply);
        if (status != FAIRSHARE_OK) {
            return session_fail_call(session, status);
        }
        if (session->prints_json) {
            print_json(message_to_json(reply.response), 0);
        } else {
            fputs(i > 0 ? "\n" : "", stdout);
            print_plan(((const Fairshare__V1__WatchPlanResponse *)reply.response)->plan);
        }
        fairshare_free(reply.response);
    }
    return EXIT_DONE;
}

static ExitStatus run_watch(Session *session, const Command *command, Arguments *arguments)
{
    int64_t count = amount_or(arguments_take_amount(arguments, "count"), INT64_MAX);
    const ProtobufCMessage *request =
        session_make_request(session, command->request, arguments->json);
    if (request == NULL) {
        return EXIT_USAGE;
    }
    FairshareStatus status = fairshare_send(session->client, request, NULL);
    return status == FAIRSHARE_OK ? print_watched_plans(session, count)
                                  : session_fail_call(session, status);
}

static const Parameter one_partition[] = {
    {"--partition NAME", VALUE_TEXT, "partition", OPTIONAL,
     "If not the only one, or the one called default."},
    {0},
};

/* ---- explain and slots ---- */

static void print_explanation_response(const Session *session, const void *response)
{
    (void)session;
    print_explanation(((const Fairshare__V1__GetExplanationResponse *)response)->explanation);
}

static void print_slots_ending(const Fairshare__V1__ListSlotsResponse *list)
{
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
    if (!is_for_user) {
        text_append(&text, " This is for the end of the queue, and leaves out the limits on "
                           "users and projects; for one user's own slots, give --user.");
    }
    fputs(list->n_slots > 0 ? "\n" : "", stdout);
    paragraph_print(&text, 0);
}

/* Shows 0 if the partition has the resource, because an empty cell would read as "no bound". */
static void add_slot_resource(Table *table, ShortText most, int64_t capacity)
{
    table_add_cell(table, !text_is_given(most.text) && capacity > 0 ? "0" : most.text);
}

static void print_slots(const Session *session, const void *response)
{
    (void)session;
    static const Column columns[] = {
        {"PARTITION", 0}, {"PROJECT", COLUMN_IF_USED}, SIZE_COLUMNS, {"LIMIT", COLUMN_RIGHT}};
    const Fairshare__V1__ListSlotsResponse *list = response;
    Table *table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < list->n_slots; i++) {
        const Fairshare__V1__Slot *slot = list->slots[i];
        table_add_row(table);
        table_add_cell(table, slot->partition);
        table_add_cell(table, slot->project);
        table_add_cell(table, display_count(slot->size->cores).text);
        add_slot_resource(table, display_count(slot->size->gpus), slot->capacity->gpus);
        add_slot_resource(table, display_memory(slot->size->memory_mib),
                          slot->capacity->memory_mib);
        add_slot_resource(table, display_count(slot->size->nodes), slot->capacity->nodes);
        table_add_cell(table, units_format_duration(slot->time_limit).text);
    }
    table_print(table);
    print_slots_ending(list);
    print_warnings(list->warnings, list->n_warnings);
}

const Command queue_commands[] = {
    {
        .name = "queue",
        .summary = "List pending jobs in order, with what happens to each.",
        .details =
            "A backfilled job has < after its start time. START is the plan's, by time limits; "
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
                   "second, so leave a margin.",
        .examples = "fsctl slots\n"
                    "fsctl slots --user ada --project physics\n",
        .parameters = {PARAMETERS(
            {"--partition NAME", VALUE_TEXT, "partition", OPTIONAL, "Only this partition."},
            {"--project P", VALUE_TEXT, "project", OPTIONAL, "Only this project."},
            {"--user U", VALUE_TEXT, "user", OPTIONAL, "For this user, if not you."},
            {"--class NAME", VALUE_TEXT, "job_class", OPTIONAL, "The class, if not the default."})},
        .request = REQUEST(list_slots),
        .print = print_slots,
    },
    {0},
};
