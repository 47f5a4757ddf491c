#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "lib/engine/commands/allocations.h"
#include "lib/engine/commands/award_import.h"

enum {
    ROWS_MAX = 20000
};

static AwardRow read_row(const Fairshare__V1__AwardRow *row)
{
    return (AwardRow){
        .line = row->line,
        .project = row->project,
        .parent = row->parent,
        .amount = row->amount,
        .date = row->date,
        .reason = row->reason,
        .users = row->users,
        .user_count = row->n_users,
        .shares = OPTIONAL_FIELD(row, shares),
        .user_shares = OPTIONAL_FIELD(row, user_shares),
        .rate = row->recovery_rate,
    };
}

static Fairshare__V1__ImportedProject *project_to_message(Arena *arena, const Domain *domain,
                                                          const ImportedProject *project)
{
    Fairshare__V1__ImportedProject *message = ARENA_MESSAGE(arena, imported_project);
    message->project = arena_copy_text(arena, project->entity.name);
    message->is_new = project->is_new;
    message->year = (int32_t)project->date.year;
    if (project->gets_award) {
        message->amount = project->said.amount;
        message->day = arena_copy_text(
            arena, day_format(calendar_day(&domain->calendar, project->date.time)).text);
    }
    message->new_users = arena_new(arena, project->new_users.count, sizeof(char *));
    for (size_t i = 0; i < project->new_users.count; i++) {
        message->new_users[message->n_new_users++] =
            arena_copy_text(arena, project->new_users.items[i]);
    }
    return message;
}

static void describe_result(const Call *call, const Domain *domain, const AwardImportResult *result)
{
    Fairshare__V1__ImportAwardsResponse *response = call->response;
    Arena *arena = call->arena;
    response->problems = problems_to_messages(arena, &result->problems, &response->n_problems);
    response->projects = arena_new(arena, result->projects.all.count, sizeof(*response->projects));
    for (size_t i = 0; result->problems.count == 0 && i < result->projects.all.count; i++) {
        response->projects[response->n_projects++] = project_to_message(
            arena, domain, (const ImportedProject *)result->projects.all.items[i]);
    }
}

bool handle_import_awards(Call *call)
{
    const Fairshare__V1__ImportAwardsRequest *request = call->request;
    Fairshare__V1__ImportAwardsResponse *response = call->response;
    if (request->n_rows > ROWS_MAX) {
        return FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                    "%zu rows are over the limit of %d; split the file", request->n_rows, ROWS_MAX);
    }
    Domain *domain = call_domain(call, request->domain);
    EntryDate usual;
    if (domain == NULL || !ledger_resolve_date(call->engine, domain, request->year, request->date,
                                               &usual, call->error)) {
        return false;
    }
    AwardRow *rows = arena_new(call->arena, request->n_rows, sizeof(*rows));
    for (size_t i = 0; i < request->n_rows; i++) {
        rows[i] = read_row(request->rows[i]);
    }
    AwardImport import = {
        .domain = domain,
        .rows = rows,
        .row_count = request->n_rows,
        .year = request->year,
        .date = request->date,
        .signature = {call->author, request->reason},
        .is_dry_run = request->dry_run,
    };
    AwardImportResult result = {0};
    response->applied = award_import(call->engine, &import, &result);
    describe_result(call, domain, &result);
    award_import_result_free(&result);
    return true;
}
