#include "lib/engine/model/share_node.h"

size_t share_node_depth(const ShareNode *node)
{
    size_t depth = 0;
    for (; node != NULL; node = node->parent) {
        depth++;
    }
    return depth;
}

bool share_node_is_within(const ShareNode *node, const ShareNode *ancestor)
{
    while (node != NULL && node != ancestor) {
        node = node->parent;
    }
    return node != NULL;
}

JobCounts share_node_jobs_beneath(const ShareNode *node)
{
    JobCounts jobs = node->jobs;
    for (size_t i = 0; i < node->children.count; i++) {
        JobCounts beneath = share_node_jobs_beneath(node->children.items[i]);
        jobs.pending += beneath.pending;
        jobs.running += beneath.running;
    }
    return jobs;
}

bool share_node_check_idle(const ShareNode *node, const char *verb, Error *error)
{
    JobCounts running = {.running = share_node_jobs_beneath(node).running};
    return entity_check_no_jobs(&node->entity, running, verb, error);
}

Lineage lineage_of(const ShareNode *membership, const Domain *domain)
{
    Lineage lineage = {.accounts = memory_new(share_node_depth(membership), sizeof(Account *))};
    for (const ShareNode *node = membership; node != NULL; node = node->parent) {
        lineage.accounts[lineage.count++] = share_node_account(node, domain);
    }
    return lineage;
}

Lineage lineage_copy(const Lineage *lineage)
{
    Lineage copy = {.accounts = memory_new(lineage->count, sizeof(Account *))};
    for (; copy.count < lineage->count; copy.count++) {
        copy.accounts[copy.count] = lineage->accounts[copy.count];
    }
    return copy;
}

bool lineage_equal(const Lineage *a, const Lineage *b)
{
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->accounts, b->accounts, a->count * sizeof(Account *)) == 0);
}

void lineage_free(Lineage *lineage)
{
    free(lineage->accounts);
    *lineage = (Lineage){0};
}
