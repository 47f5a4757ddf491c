#include "daemon/verify/sums.h"

#include <inttypes.h>
#include <stdio.h>

#include "daemon/store/usage.h"

enum {
    PAYER_KEY_SIZE = (LINEAGE_COUNT_MAX + 3) * 21,
};

static void read_lineage(Payer *payer, const char *text)
{
    LineageIds ids;
    lineage_ids_parse(text, &ids);
    payer->node_count = ids.count;
    payer->nodes = memory_new(ids.count, sizeof(*payer->nodes));
    memcpy(payer->nodes, ids.items, ids.count * sizeof(*payer->nodes));
}

const Payer *sums_read_payer(Sums *sums, Query *query)
{
    int64_t domain = query_integer(query);
    int64_t membership = query_integer(query);
    const char *lineage = query_text(query);
    char key[PAYER_KEY_SIZE];
    snprintf(key, sizeof(key), "%" PRId64 " %" PRId64 " %s", domain, membership, lineage);
    Payer *payer = NULL;
    HASH_FIND_STR(sums->payers, key, payer);
    if (payer == NULL) {
        size_t size = strlen(key) + 1;
        payer = memory_new(1, sizeof(*payer) + size);
        payer->domain = domain;
        payer->membership = membership;
        memcpy(payer->key, key, size);
        read_lineage(payer, lineage);
        HASH_ADD_STR(sums->payers, key, payer);
    }
    return payer;
}

Sum *sums_at(Sums *sums, SumKey key)
{
    Sum *sum = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it reads fields as bytes
    HASH_FIND(hh, sums->all, &key, sizeof(key), sum);
    if (sum == NULL) {
        sum = memory_new(1, sizeof(*sum));
        sum->key = key;
        HASH_ADD(hh, sums->all, key, sizeof(key), sum);
    }
    return sum;
}

void sums_free(Sums *sums)
{
    Sum *sum = sums->all;
    HASH_CLEAR(hh, sums->all);
    while (sum != NULL) {
        Sum *next = sum->hh.next;
        free(sum);
        sum = next;
    }
    Payer *payer = sums->payers;
    HASH_CLEAR(hh, sums->payers);
    while (payer != NULL) {
        Payer *next = payer->hh.next;
        free(payer->nodes);
        free(payer);
        payer = next;
    }
}

void amount_include(Amount *sum, Amount part)
{
    sum->net = amount_add(sum->net, part.net);
    sum->gross = amount_add(sum->gross, part.gross);
}

void sums_add_to_lineage(Sums *sums, const Payer *payer, SumKey key, Sum parts)
{
    key.domain = payer->domain;
    for (size_t i = 0; i < payer->node_count; i++) {
        key.node = payer->nodes[i];
        Sum *sum = sums_at(sums, key);
        amount_include(&sum->expected, parts.expected);
        amount_include(&sum->stored, parts.stored);
    }
}
