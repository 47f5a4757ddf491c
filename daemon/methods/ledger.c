#include "lib/engine/ledger/ledger.h"

#include <inttypes.h>

#include "daemon/methods/handlers.h"
#include "daemon/store/ledger.h"
#include "lib/engine/commands/allocations.h"

/* The entries that a call has made, and the fields of its response that list them. */
typedef struct {
    size_t count_before;
    Fairshare__V1__Entry ***entries;
    size_t *count;
} NewEntries;

static void read_new_entries(Call *call, void *state)
{
    const NewEntries *new = state;
    const Domain *domain = call->site->entries.items[new->count_before]->account->domain;
    EntryFilter filter = {domain->entity.id, .first_id = (int64_t) new->count_before + 1,
                          .calendar = domain->calendar};
    *new->entries = entries_read(call->database, &filter, call->arena, new->count);
}

static void list_new_entries(Call *call, NewEntries new)
{
    NewEntries *state = arena_new(call->arena, 1, sizeof(*state));
    *state = new;
    call_continue(call, read_new_entries, state);
}

/* A removed project may still give up its time, but gets none. */
static Account *find_account(const Call *call, const Domain *domain, const char *name,
                             bool may_be_removed)
{
    const ShareNode *project = (may_be_removed ? name_require_ever : name_require)(
        &call->site->share_nodes.names, ENTITY_PROJECT, name, call->error);
    return project != NULL ? share_node_account(project, domain) : NULL;
}

static bool read_entry_request(const Call *call, const Domain *domain, EntryRequest *entry)
{
    const Fairshare__V1__AddEntryRequest *request = call->request;
    *entry = (EntryRequest){(EntryKind)request->kind, .amount = request->amount,
                            .signature = {call->author, request->reason}};
    bool is_transfer = entry->kind == ENTRY_TRANSFER_OUT;
    if (entry->kind < ENTRY_AWARD || entry->kind > ENTRY_TRANSFER_OUT ||
        is_transfer != text_is_given(request->to_project)) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "give an award, a supplement, a withdrawal, or a transfer out with to_project");
    }
    entry->account = find_account(call, domain, request->project, entry->kind >= ENTRY_WITHDRAWAL);
    if (entry->account != NULL && is_transfer) {
        entry->recipient = find_account(call, domain, request->to_project, false);
    }
    return entry->account != NULL && (!is_transfer || entry->recipient != NULL) &&
           ledger_resolve_date(call->engine, domain, request->year, request->date, &entry->date,
                               call->error);
}

bool handle_add_entry(Call *call)
{
    const Fairshare__V1__AddEntryRequest *request = call->request;
    Fairshare__V1__AddEntryResponse *response = call->response;
    const Domain *domain = call_domain(call, request->domain);
    size_t count_before = call->site->entries.count;
    EntryRequest entry;
    if (domain == NULL || !read_entry_request(call, domain, &entry) ||
        !ledger_enter(call->engine, &entry, call->error)) {
        return false;
    }
    list_new_entries(call, (NewEntries){count_before, &response->entries, &response->n_entries});
    return true;
}

/* The first penalty that stands, of those that were worked out with the grant; or NULL. */
static const LedgerEntry *penalty_after(const LedgerEntry *grant)
{
    const EntryList *entries = &grant->account->funding->entries;
    for (size_t i = 0; entry_is_grant(grant) && i < entries->count; i++) {
        const LedgerEntry *entry = entries->items[i];
        if (entry->kind == ENTRY_PENALTY && entry->year == grant->year && entry->id > grant->id &&
            entry_counts(entry)) {
            return entry;
        }
    }
    return NULL;
}

bool handle_reverse_entry(Call *call)
{
    const Fairshare__V1__ReverseEntryRequest *request = call->request;
    Fairshare__V1__ReverseEntryResponse *response = call->response;
    size_t count_before = call->site->entries.count;
    if (!ledger_reverse(call->engine, request->id, (Signature){call->author, request->reason},
                        call->error)) {
        return false;
    }
    list_new_entries(call, (NewEntries){count_before, &response->entries, &response->n_entries});
    const LedgerEntry *penalty = penalty_after(call->site->entries.items[request->id - 1]);
    if (penalty != NULL) {
        Error warning;
        error_set(&warning, ERROR_NONE,
                  "entry %" PRId64 ", a penalty that counted on this grant, still stands; reverse "
                  "it too if it was not deserved",
                  penalty->id);
        response->warning = arena_copy_text(call->arena, warning.message);
    }
    return true;
}

static const ProtobufCMessage *report_entries(Database *database, const void *filter, Arena *arena)
{
    Fairshare__V1__ListEntriesResponse *response = ARENA_MESSAGE(arena, list_entries_response);
    response->entries = entries_read(database, filter, arena, &response->n_entries);
    return &response->base;
}

bool handle_list_entries(Call *call, Readers *readers)
{
    const Fairshare__V1__ListEntriesRequest *request = call->request;
    const Domain *domain = call_domain(call, request->domain);
    if (domain == NULL) {
        return false;
    }
    EntryFilter filter = {domain->entity.id, .includes_beneath = true, .year = request->year,
                          .calendar = domain->calendar};
    if (!call_filter(call, &call->site->share_nodes, ENTITY_PROJECT, request->project,
                     &filter.project)) {
        return false;
    }
    readers_answer(readers, call, report_entries, &filter, sizeof(filter));
    return true;
}

bool handle_reset_values(Call *call)
{
    const Fairshare__V1__ResetValuesRequest *request = call->request;
    const Domain *domain = call_domain(call, request->domain);
    ShareNode *top = NULL;
    if (domain == NULL || !call_optional_project(call, request->project, &top)) {
        return false;
    }
    allocations_reset_values(call->engine, domain, top);
    return true;
}
