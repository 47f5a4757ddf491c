/* The commands that give a user an overview: `me` on the terminal, and `page` in a browser. */
#include "client/fsctl/framework/command.h"
#include "client/fsctl/output/display.h"

typedef Fairshare__V1__GetOverviewResponse Overview;

/* Adds one cell. If `of_user`, it has the user's rank within the project. Otherwise it has the
 * ranks of the projects above this one, from the top down, and then this project's own. */
static void add_ranks(Table *table, const char *title, unsigned flags,
                      const Fairshare__V1__ProjectOverview *project, bool of_user)
{
    TextBuffer text = {0};
    for (size_t i = 0; i < project->n_ranks; i++) {
        const Fairshare__V1__Rank *rank = project->ranks[i];
        if (text_is_given(rank->standing->user) == of_user) {
            text_append(&text, "%s%d of %d", text.count > 0 ? ", " : "", rank->rank,
                        rank->siblings);
        }
    }
    table_add_paragraph(table, title, flags, &text);
}

static void fill_project(Table *table, const void *item)
{
    const Fairshare__V1__ProjectOverview *project = item;
    const Fairshare__V1__Balance *balance = project->balance;
    table_add_cell(table, "PROJECT", 0, project->project);
    table_add_cell(table, "DOMAIN", COLUMN_IF_VARIED, project->domain);
    add_ranks(table, "RANK", COLUMN_IF_USED | COLUMN_SECONDARY, project, false);
    add_ranks(table, "USER'S RANK", COLUMN_IF_USED | COLUMN_OPTIONAL, project, true);
    bool is_award_of_ancestor = balance != NULL && strcmp(balance->project, project->project) != 0;
    table_add_cell(table, "AWARD OF", COLUMN_IF_USED | COLUMN_OPTIONAL,
                   is_award_of_ancestor ? balance->project : "");
    table_add_cell(table, "BALANCE", COLUMN_RIGHT | COLUMN_IF_USED,
                   balance != NULL ? units_format_core_hours(balance->balance).text : "");
    table_add_cell(table, "RUNS OUT", COLUMN_IF_USED | COLUMN_WHOLE,
                   balance != NULL ? display_run_out_day(balance) : "");
}

static bool is_award_already_listed(const Overview *overview, size_t position)
{
    const Fairshare__V1__ProjectOverview *project = overview->projects[position];
    for (size_t i = 0; i < position; i++) {
        const Fairshare__V1__ProjectOverview *earlier = overview->projects[i];
        if (earlier->jeopardy != NULL && strcmp(earlier->domain, project->domain) == 0 &&
            strcmp(earlier->jeopardy->project, project->jeopardy->project) == 0) {
            return true;
        }
    }
    return false;
}

static void print_penalty_warnings(const Overview *overview)
{
    for (size_t i = 0; i < overview->n_projects; i++) {
        const Fairshare__V1__ProjectOverview *project = overview->projects[i];
        const Fairshare__V1__ProjectForecast *jeopardy = project->jeopardy;
        if (jeopardy == NULL || jeopardy->expected_loss == 0 ||
            is_award_already_listed(overview, i)) {
            continue;
        }
        putchar('\n');
        print_paragraph(0,
                        "Warning: at its present pace, %s loses %s core-hours%s when the month "
                        "ends in %s. To lose nothing, it must run %s more by then.",
                        jeopardy->project, units_format_core_hours(jeopardy->expected_loss).text,
                        display_in_domain(project->domain).text,
                        units_format_rough_duration(project->month_end_time - overview->time).text,
                        display_core_hours_to_run(jeopardy->to_avoid_penalty).text);
    }
}

/* A suspended job shows no end, because nobody knows when it will resume. */
static ShortText describe_end(const Fairshare__V1__StartedJob *job, int64_t now)
{
    if (job->state == FAIRSHARE__V1__JOB_STATE__JOB_STATE_SUSPENDED) {
        return units_format("%s", "");
    }
    return job->past_limit
               ? units_format("past its limit")
               : units_format("within %s", units_format_rough_duration(job->end_time - now).text);
}

/* A running job has no reason, position or forecast. A pending job has no nodes or end. */
typedef struct {
    const char *id;
    const char *partition;
    const char *project;
    const Fairshare__V1__Resources *size;
    const char *state;
    const char *reason;
    int64_t position;
    const char *nodes;
    ShortText end;
    ShortText forecast;
} JobRow;

static void add_job_row(Table *table, JobRow job)
{
    table_add_row(table);
    table_add_cell(table, "ID", COLUMN_WHOLE, job.id);
    table_add_cell(table, "PARTITION", COLUMN_IF_VARIED | COLUMN_SECONDARY, job.partition);
    table_add_cell(table, "PROJECT", COLUMN_IF_VARIED | COLUMN_SECONDARY, job.project);
    table_add_size(table, job.size);
    table_add_cell(table, "ON", COLUMN_IF_USED | COLUMN_OPTIONAL, job.nodes);
    table_add_cell(table, "STATE", COLUMN_WHOLE, job.state);
    table_add_count(table, "PLACE", COLUMN_IF_USED | COLUMN_OPTIONAL, job.position);
    table_add_cell(table, "ENDS", COLUMN_IF_USED | COLUMN_WHOLE | COLUMN_SECONDARY, job.end.text);
    table_add_cell(table, "FORECAST", COLUMN_IF_USED | COLUMN_WHOLE, job.forecast.text);
    table_add_cell(table, "REASON", COLUMN_IF_USED | COLUMN_SECONDARY, job.reason);
}

static void print_jobs(const Overview *overview)
{
    Table *table = table_create();
    for (size_t i = 0; i < overview->n_running; i++) {
        const Fairshare__V1__StartedJob *job = overview->running[i];
        add_job_row(table, (JobRow){job->id, job->partition, job->project, job->size,
                                    display_job_state(job->state), "", .nodes = job->nodes,
                                    .end = describe_end(job, overview->time)});
    }
    for (size_t i = 0; i < overview->n_pending; i++) {
        const Fairshare__V1__QueuedJob *job = overview->pending[i];
        add_job_row(table,
                    (JobRow){job->id, job->partition, job->project, job->size,
                             display_action(job->action), job->reason_text, job->position, "",
                             .forecast = display_expected_start(job->forecast, overview->time)});
    }
    int64_t shown = (int64_t)(overview->n_running + overview->n_pending);
    fputs(shown > 0 ? "\n" : "", stdout);
    table_print(table);
    printf("\n%s running and %s pending", display_quantity(overview->running_jobs, "job").text,
           units_format_count(overview->pending_jobs).text);
    if (shown < overview->running_jobs + overview->pending_jobs) {
        printf(", of which %s are shown", units_format_count(shown).text);
    }
    puts(overview->pending_jobs > 0 ? "\nFor why one waits: fsctl explain ID" : "");
}

static void print_overview(const void *response)
{
    const Overview *overview = response;
    if (overview->n_projects == 0) {
        printf("%s is in no project that can run jobs; for another user, give --user\n",
               overview->user);
        return;
    }
    printf("User %s at %s; balances are in core-hours\n\n", overview->user,
           units_format_time(overview->time).text);
    table_print(
        table_add_rows(table_create(), overview->projects, overview->n_projects, fill_project));
    print_penalty_warnings(overview);
    print_jobs(overview);
}

/* Only the link goes to standard output, so that it can be handed to a browser. */
static void print_link(const void *response)
{
    const Fairshare__V1__GetPageLinkResponse *page = response;
    fputs("Open this link within 5 minutes. It works once, and signs in as you.\n", stderr);
    puts(page->link);
}

const Command overview_commands[] = {
    {
        .name = "me",
        .summary = "Show your projects, balances, ranks and jobs on one screen.",
        .details = "RANK is the project's place among its siblings, after those of the projects "
                   "above it; 1 goes first. There is none under fifo and llv. It warns when a "
                   "project is set to lose time at the "
                   "monthly closing.",
        .examples = "fsctl me\n"
                    "fsctl me --user ada\n",
        .parameters = {PARAMETERS(
            {"--user U", VALUE_TEXT, "user", OPTIONAL, "For this user, if not you."})},
        .request = REQUEST(get_overview),
        .print = print_overview,
    },
    {
        .name = "page",
        .summary = "Print a link that signs you in to the status page.",
        .details = "The link works once, within 5 minutes. The page then shows what you may see, "
                   "for 12 hours, and can change nothing.",
        .examples = "fsctl page\n",
        .request = REQUEST(get_page_link),
        .print = print_link,
    },
    {0},
};
