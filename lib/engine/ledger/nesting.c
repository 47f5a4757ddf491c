#include "lib/engine/ledger/nesting.h"

#include <inttypes.h>

#include "lib/engine/ledger/ledger.h"

bool nesting_refuse(const char *upper, const char *lower, int64_t year, Error *error)
{
    return FAIL(error, ERROR_FAILED_PRECONDITION,
                "project '%s' and project '%s' beneath it cannot both have an award for %" PRId64
                ", since an award covers all that is beneath it; keep one",
                upper, lower, year);
}

bool nesting_check_above(const char *project, const ShareNode *parent, const Domain *domain,
                         int64_t year, Error *error)
{
    for (const ShareNode *upper = parent; upper != NULL; upper = upper->parent) {
        if (holds_award(share_node_account(upper, domain), year, TIME_NEVER)) {
            return nesting_refuse(upper->entity.name, project, year, error);
        }
    }
    return true;
}

static const ShareNode *holder_beneath(const ShareNode *node, const Domain *domain, int64_t year)
{
    const ShareNode *holder = NULL;
    for (size_t i = 0; holder == NULL && i < node->children.count; i++) {
        const ShareNode *child = node->children.items[i];
        holder = holds_award(share_node_account(child, domain), year, TIME_NEVER)
                     ? child
                     : holder_beneath(child, domain, year);
    }
    return holder;
}

bool nesting_check_award(const Account *account, int64_t year, Error *error)
{
    const ShareNode *project = account->node;
    if (!nesting_check_above(project->entity.name, project->parent, account->domain, year, error)) {
        return false;
    }
    const ShareNode *lower = holder_beneath(project, account->domain, year);
    return lower == NULL || nesting_refuse(project->entity.name, lower->entity.name, year, error);
}

bool nesting_check_pair(const Site *site, const ShareNode *upper, const ShareNode *lower,
                        Error *error)
{
    for (size_t i = 0; i < site->domains.all.count; i++) {
        const Domain *domain = (const Domain *)site->domains.all.items[i];
        for (size_t j = 0; j < domain->ledger->years.count; j++) {
            int64_t year = domain->ledger->years.items[j].year;
            if (holds_award(share_node_account(lower, domain), year, TIME_NEVER) &&
                holds_award(share_node_account(upper, domain), year, TIME_NEVER) &&
                year >= calendar_year(&domain->calendar, site->now)) {
                return nesting_refuse(upper->entity.name, lower->entity.name, year, error);
            }
        }
    }
    return true;
}

bool nesting_check_parent(const Site *site, const ShareNode *project, const ShareNode *parent,
                          Error *error)
{
    for (const ShareNode *upper = parent; share_node_is_project(project) && upper != NULL;
         upper = upper->parent) {
        if (!nesting_check_pair(site, upper, project, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < project->children.count; i++) {
        if (!nesting_check_parent(site, project->children.items[i], parent, error)) {
            return false;
        }
    }
    return true;
}
