/* The commands that give a user an overview: `me` on the terminal, and `page` in a browser. */
#include "client/fsctl/framework/command.h"
#include "client/fsctl/output/display.h"

typedef Fairshare__V1__GetOverviewResponse Overview;

/* Adds one cell with the user's own rank or, unless `of_user`, the projects' ranks from the top
 * down. */
static void add_ranks(Table *table, const Fairshare__V1__ProjectOverview *project, bool of_user)
{
    TextBuffer text = {0};

    for (size_t i = 0; i < project->n_ranks; i++) {
        const Fairshare__V1__Rank *rank = project->ranks[i];
        if (text_is_given(rank->standing->user) == of_user) {
            text_append(&text, "%s%d of %d", text.count > 0 ? ", " : "", rank->rank,
                        rank->siblings);
        }
    }
    table_add_paragraph(table, &text);
}

static void print_projects(const Overview *overview)
{
    static const Column columns[] = {
        {"PROJECT", 0},
        {"DOMAIN", COLUMN_IF_VARIED},
        {"RANK", COLUMN_IF_USED | COLUMN_SECONDARY},
        {"USER'S RANK", COLUMN_IF_USED | COLUMN_OPTIONAL},
        {"AWARD OF", COLUMN_IF_USED | COLUMN_OPTIONAL},
        {"BALANCE", COLUMN_RIGHT | COLUMN_IF_USED},
        {"RUNS OUT", COLUMN_IF_USED | COLUMN_WHOLE},
    };
    Table *table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < overview->n_projects; i++) {
        const Fairshare__V1__ProjectOverview *project = overview->projects[i];
        const Fairshare__V1__Balance *balance = project->balance;
        table_add_row(table);
        table_add_cell(table, project->project);
        table_add_cell(table, project->domain);
        add_ranks(table, project, false);
        add_ranks(table, project, true);
        bool is_from_above = balance != NULL && strcmp(balance->project, project->project) != 0;
        table_add_cell(table, is_from_above ? balance->project : "");
        table_add_cell(table,
                       balance != NULL ? units_format_core_hours(balance->balance).text : "");
        table_add_cell(table, balance != NULL ? display_run_out(balance) : "");
    }
    table_print(table);
}

static bool shares_award_with_earlier(const Overview *overview, size_t position)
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

static void print_jeopardy(const Overview *overview)
{
    for (size_t i = 0; i < overview->n_projects; i++) {
        const Fairshare__V1__ProjectOverview *project = overview->projects[i];
        const Fairshare__V1__ProjectForecast *jeopardy = project->jeopardy;
        if (jeopardy == NULL || jeopardy->expected_loss == 0 ||
            shares_award_with_earlier(overview, i)) {
            continue;
        }
        TextBuffer text = {0};
        text_append(&text, "Warning: at its present pace, %s loses %s core-hours",
                    jeopardy->project, units_format_core_hours(jeopardy->expected_loss).text);
        paragraph_add_domain(&text, project->domain);
        text_append(&text,
                    " when the month ends in %s. To lose nothing, it must run %s more by then.",
                    units_format_rough_duration(project->month_end_time - overview->time).text,
                    display_target(jeopardy->to_avoid_penalty).text);
        putchar('\n');
        paragraph_print(&text, 0);
    }
}

static const Column job_columns[] = {
    {"ID", COLUMN_WHOLE},
    {"PARTITION", COLUMN_IF_VARIED | COLUMN_SECONDARY},
    {"PROJECT", COLUMN_IF_VARIED | COLUMN_SECONDARY},
    SIZE_COLUMNS,
    {"STATE", COLUMN_WHOLE},
    {"PLACE", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_OPTIONAL},
    {"ENDS", COLUMN_IF_USED | COLUMN_WHOLE | COLUMN_SECONDARY},
    {"FORECAST", COLUMN_IF_USED | COLUMN_WHOLE},
    {"REASON", COLUMN_IF_USED | COLUMN_SECONDARY},
};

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

static void add_running(Table *table, const Fairshare__V1__StartedJob *job, int64_t now)
{
    table_add_row(table);
    table_add_cell(table, job->id);
    table_add_cell(table, job->partition);
    table_add_cell(table, job->project);
    table_add_size(table, job->size);
    table_add_cell(table, display_job_state(job->state));
    table_add_cell(table, "");
    table_add_cell(table, describe_end(job, now).text);
    table_add_cell(table, "");
    table_add_cell(table, "");
}

static void add_pending(Table *table, const Fairshare__V1__QueuedJob *job, int64_t now)
{
    table_add_row(table);
    table_add_cell(table, job->id);
    table_add_cell(table, job->partition);
    table_add_cell(table, job->project);
    table_add_size(table, job->size);
    table_add_cell(table, display_action(job->action));
    table_add_count(table, job->position);
    table_add_cell(table, "");
    table_add_cell(table, display_expected_start(job->forecast, now).text);
    table_add_cell(table, job->reason_text);
}

static void print_jobs(const Overview *overview)
{
    Table *table = table_create(job_columns, COUNT_OF(job_columns));
    for (size_t i = 0; i < overview->n_running; i++) {
        add_running(table, overview->running[i], overview->time);
    }
    for (size_t i = 0; i < overview->n_pending; i++) {
        add_pending(table, overview->pending[i], overview->time);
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

static void print_overview(const Session *session, const void *response)
{
    (void)session;
    const Overview *overview = response;
    if (overview->n_projects == 0) {
        printf("%s is in no project that can run jobs; for another user, give --user\n",
               overview->user);
        return;
    }
    printf("User %s at %s; balances are in core-hours\n\n", overview->user,
           units_format_time(overview->time).text);
    print_projects(overview);
    print_jeopardy(overview);
    print_jobs(overview);
}

/* Only the link goes to standard output, so that it can be handed to a browser. */
static void print_link(const Session *session, const void *response)
{
    (void)session;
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
