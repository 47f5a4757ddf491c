#include "daemon/verify/verification.h"

#include <inttypes.h>
#include <stdio.h>

#include "daemon/api/fields.h"
#include "daemon/store/usage.h"

enum {
    PAYER_KEY_SIZE = (LINEAGE_COUNT_MAX + 3) * 21,
    DIFFERENCES_MAX = 1000,
};

static void copy_balances(EngineFigures *copy, const Engine *engine, const Domain *domain)
{
    RunningTotals *running = running_totals(engine_site(engine), domain,
                                            calendar_year(&domain->calendar, engine_now(engine)));
    for (size_t i = 0; i < domain->ledger->holders.count; i++) {
        const Account *account = domain->ledger->holders.items[i];
        copy->balances[copy->balance_count++] = (CopiedBalance){
            domain->entity.id, account->node->entity.id, balance_of(account, running)};
    }
    free(running);
}

static void copy_domain(EngineFigures *copy, const Engine *engine, const Domain *domain)
{
    copy->calendars[domain->entity.id - 1] = domain->calendar;
    for (size_t i = 0; i < engine_site(engine)->share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)engine_site(engine)->share_nodes.all.items[i];
        *figures_usage(copy, domain->entity.id, node->entity.id) =
            share_node_account(node, domain)->usage;
    }
    if (domain->ledger->holders.count > 0) {
        copy_balances(copy, engine, domain);
    }
}

Verification *verification_begin(const Engine *engine, int64_t sequence, Arena *arena)
{
    const Site *site = engine_site(engine);
    size_t domain_count = site->domains.all.count;
    Verification *verification = arena_new(arena, 1, sizeof(*verification));
    verification->arena = arena;
    verification->response = ARENA_MESSAGE(arena, verify_database_response);
    EngineFigures *copy = &verification->figures;
    *copy = (EngineFigures){
        .sequence = sequence,
        .now = engine_now(engine),
        .last_serial = site->last_serial,
        .entry_count = (int64_t)site->entries.count,
        .domain_count = (int64_t)domain_count,
        .node_count = (int64_t)site->share_nodes.all.count,
        .calendars = arena_new(arena, domain_count, sizeof(Calendar)),
        .usages = arena_new(arena, domain_count * site->share_nodes.all.count, sizeof(int64_t)),
        /* An account has a balance only if it has an entry in the ledger. */
        .balances = arena_new(arena, site->entries.count, sizeof(CopiedBalance)),
    };
    for (size_t i = 0; i < domain_count; i++) {
        copy_domain(copy, engine, (const Domain *)site->domains.all.items[i]);
    }
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        copy->jobs.pending += at->jobs.pending;
        copy->jobs.running += at->jobs.running;
    }
    return verification;
}

const Payer *sums_read_payer(Verification *verification, Query *query)
{
    int64_t domain = query_integer(query);
    int64_t membership = query_integer(query);
    const char *lineage = query_text(query);
    char key[PAYER_KEY_SIZE];
    snprintf(key, sizeof(key), "%" PRId64 " %" PRId64 " %s", domain, membership, lineage);
    Payer *payer = NULL;
    HASH_FIND_STR(verification->payers, key, payer);
    if (payer == NULL) {
        size_t size = strlen(key) + 1;
        payer = arena_new(&verification->scratch, 1, sizeof(*payer) + size);
        payer->domain = domain;
        payer->membership = membership;
        memcpy(payer->key, key, size);
        payer->lineage = arena_copy_text(&verification->scratch, lineage);
        LineageIds ids;
        lineage_ids_parse(lineage, &ids);
        payer->node_count = ids.count;
        payer->nodes = arena_new(&verification->scratch, ids.count, sizeof(*payer->nodes));
        memcpy(payer->nodes, ids.items, ids.count * sizeof(*payer->nodes));
        HASH_ADD_STR(verification->payers, key, payer);
    }
    return payer;
}

Sum *sums_at(Verification *verification, SumKey key)
{
    Sum *sum = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it reads fields as bytes
    HASH_FIND(hh, verification->sums, &key, sizeof(key), sum);
    if (sum == NULL) {
        sum = arena_new(&verification->scratch, 1, sizeof(*sum));
        sum->key = key;
        HASH_ADD(hh, verification->sums, key, sizeof(key), sum);
    }
    return sum;
}

void verification_end(Verification *verification)
{
    for (Sum *sum = verification->sums; sum != NULL; sum = sum->hh.next) {
        resource_list_free(&sum->missing);
    }
    HASH_CLEAR(hh, verification->sums);
    HASH_CLEAR(hh, verification->payers);
    arena_free(&verification->scratch);
}

void total_add(Total *sum, Total part)
{
    sum->net = amount_add(sum->net, part.net);
    sum->gross = amount_add(sum->gross, part.gross);
}

void sums_add_to_lineage(Verification *verification, const Payer *payer, SumKey key, Sum parts)
{
    key.domain = payer->domain;
    for (size_t i = 0; i < payer->node_count; i++) {
        key.node = payer->nodes[i];
        Sum *sum = sums_at(verification, key);
        total_add(&sum->expected, parts.expected);
        total_add(&sum->stored, parts.stored);
    }
}

/* The text is passed as an Error, because error_set makes valid text of whatever a damaged row
 * holds. */
static void add_difference(Verification *verification, Comparison comparison, const Error *text)
{
    Fairshare__V1__VerifyDatabaseResponse *response = verification->response;
    Arena *arena = verification->arena;
    if (comparison.place == NULL) {
        MESSAGE_APPEND_TEXT(arena, response, warnings, text->message);
    } else if (response->difference_count++ < DIFFERENCES_MAX) {
        Fairshare__V1__Difference *difference =
            MESSAGE_ADD(arena, response, differences, difference);
        difference->place = (char *)comparison.place;
        difference->description = arena_copy_text(arena, text->message);
        difference->expected = comparison.expected;
        difference->found = comparison.found;
    }
}

void verification_note(Verification *verification, const char *place, const char *description)
{
    Error text;
    error_set(&text, ERROR_NONE, "%s", description);
    add_difference(verification, (Comparison){.place = place}, &text);
}

void verification_compare(Verification *verification, Comparison comparison, const char *subject,
                          ...)
{
    if (comparison.found == comparison.expected || verification->database->failed) {
        return;
    }
    char words[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, subject);
    vsnprintf(words, sizeof(words), subject, arguments);
    va_end(arguments);
    Error text;
    error_set(&text, ERROR_NONE, "%s is %" PRId64 ", but %s gives %" PRId64, words,
              comparison.found, comparison.source, comparison.expected);
    add_difference(verification, comparison, &text);
}

AccountName verification_name(const Verification *verification, int64_t domain, int64_t node)
{
    Query query =
        query_begin(verification->database,
                    "SELECT printf('%s in domain %Q', "
                    "coalesce((SELECT project || '/' || user FROM memberships WHERE id = ?2), "
                    "  (SELECT name FROM nodes WHERE id = ?2), 'the unknown node ' || ?2), "
                    "coalesce((SELECT name FROM domains WHERE id = ?1), ?1))",
                    domain, node);
    AccountName name = {""};
    while (query_next_row(&query)) {
        snprintf(name.text, sizeof(name.text), "%s", query_text(&query));
    }
    return name;
}

const Calendar *verification_calendar(const Verification *verification, int64_t domain)
{
    const EngineFigures *figures = &verification->figures;
    return domain > 0 && domain <= figures->domain_count ? &figures->calendars[domain - 1] : NULL;
}
