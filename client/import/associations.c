#include "client/import/associations.h"

#include <strings.h>

#include "lib/common/units.h"
#include "lib/engine/model/share_node.h"

#define BLANKS " \t"

typedef enum {
    LINE_CLUSTER,
    LINE_PARENT,
    LINE_ACCOUNT,
    LINE_USER,
    LINE_QOS,
    LINE_UNKNOWN,
} LineKind;

typedef struct {
    TreeFile *file;
    Associations *associations;
    const char *cluster;
    const char *parent;
} DumpReader;

/* Sets `*rest_offset` to the position after the dash, where the name begins. */
static LineKind line_kind_of(const char *line, size_t *rest_offset)
{
    static const char *const words[] = {"Cluster", "Parent", "Account", "User", "QOS"};
    const char *word = line + strspn(line, BLANKS);
    for (LineKind kind = LINE_CLUSTER; kind < LINE_UNKNOWN; kind++) {
        size_t length = strlen(words[kind]);
        if (strncasecmp(word, words[kind], length) != 0) {
            continue;
        }
        const char *dash = word + length + strspn(word + length, BLANKS);
        if (*dash == '-') {
            *rest_offset = (size_t)(dash + 1 - line);
            return kind;
        }
    }
    return LINE_UNKNOWN;
}

/* Whether the line is a dump's Cluster or Parent line. A table's row may begin with a name such
 * as "cluster-a" too, but then a separator follows the name. */
static bool is_cluster_or_parent_line(const char *line)
{
    size_t offset = 0;
    if (line_kind_of(line, &offset) > LINE_PARENT) {
        return false;
    }
    const char *name = line + offset + strspn(line + offset, BLANKS);
    return strcspn(name, ":\n,;|\t") == strcspn(name, ":\n");
}

/* Takes the text up to the next colon outside quotes, without the quotes and the outer blanks.
 * Returns NULL if a quote is never closed. */
static char *cut_next_field(char **rest)
{
    char *part = *rest + strspn(*rest, BLANKS);
    char *to = part;
    char quote = '\0';
    char *at = part;
    for (; *at != '\0' && (*at != ':' || quote != '\0'); at++) {
        if (*at == quote) {
            quote = '\0';
        } else if (quote == '\0' && (*at == '\'' || *at == '"')) {
            quote = *at;
        } else {
            *to++ = *at;
        }
    }
    *rest = *at != '\0' ? at + 1 : at;
    while (to > part && (to[-1] == ' ' || to[-1] == '\t')) {
        to--;
    }
    *to = '\0';
    return quote == '\0' ? part : NULL;
}

static void read_option(const DumpReader *reader, char *option, Association *association)
{
    const char *key = strsep(&option, "=");
    const char *value = arena_copy_text(reader->file->arena, option != NULL ? option : "");
    if (strcasecmp(key, "Fairshare") == 0 || strcasecmp(key, "Shares") == 0 ||
        strcasecmp(key, "Share") == 0) {
        association->shares = value;
    } else if (strcasecmp(key, "Partition") == 0) {
        association->partition = value;
    } else {
        tree_file_ignore_setting(reader->file, key);
    }
}

static bool read_line(DumpReader *reader, char *text, int line, Error *error)
{
    size_t rest_offset = 0;
    LineKind kind = line_kind_of(text, &rest_offset);
    if (kind == LINE_UNKNOWN) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%.40s' does not begin with Cluster, Parent, Account or User and a dash",
                    text);
    }
    if (kind == LINE_QOS) {
        tree_file_ignore_setting(reader->file, "QOS");
        return true;
    }
    char *rest = text + rest_offset;
    const char *name = cut_next_field(&rest);
    if (!text_is_given(name)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "the name is missing, or its quote is open");
    }
    Association association = {line, reader->cluster, .parent = reader->parent, .partition = "",
                               .shares = ""};
    while (*rest != '\0') {
        char *option = cut_next_field(&rest);
        if (option == NULL) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "a quote is never closed");
        }
        read_option(reader, option, &association);
    }
    name = arena_copy_text(reader->file->arena, name);
    if (kind == LINE_CLUSTER) {
        reader->cluster = name;
        reader->parent = SLURM_ROOT_ACCOUNT;
    } else if (kind == LINE_PARENT) {
        reader->parent = name;
    } else {
        association.account = kind == LINE_USER ? reader->parent : name;
        association.user = kind == LINE_USER ? name : "";
        ARRAY_PUSH(*reader->associations, association);
    }
    return true;
}

bool sacctmgr_dump_read(TreeFile *file, char *text, Associations *associations)
{
    for (const char *line = text; !is_cluster_or_parent_line(line); line = text_after(line, '\n')) {
        if (*line == '\0') {
            return false;
        }
    }
    DumpReader reader = {file, associations, "", SLURM_ROOT_ACCOUNT};
    for (int line = 1; text != NULL; line++) {
        char *content = strsep(&text, "\n");
        content += strspn(content, BLANKS);
        Error error;
        if (*content != '\0' && *content != '#' && !read_line(&reader, content, line, &error)) {
            remarks_add_problem(&file->remarks, line, error.message);
        }
    }
    return true;
}

/* ---- Converting associations to rows ---- */

/* How a dump writes Fairshare=parent. */
#define PARENT_AS_NUMBER INT64_C(2147483647)

/* An account, or all of one user's associations with one account. */
typedef struct SlurmNode {
    Entity entity;
    int line;
    const char *parent; /* NULL for an account that appears only in its users' lines */
    int64_t shares;
    bool uses_parent; /* Fairshare=parent */

    NameTable users; /* the fields from here on are only an account's */
    int64_t user_shares;
    int64_t sub_account_shares;
    bool has_sub_accounts;
    bool has_parent_users; /* whether any user has Fairshare=parent */
} SlurmNode;

typedef struct {
    TreeFile *file;
    Registry accounts;
    Registry users;
} Converter;

static bool choose_cluster(const Associations *associations, const char **cluster, Error *error)
{
    const char *first = associations->items[0].cluster;
    for (size_t i = 0; i < associations->count; i++) {
        const char *name = associations->items[i].cluster;
        if (*cluster != NULL && name_equals_ignoring_case(name, *cluster)) {
            *cluster = name;
            return true;
        }
        if (*cluster == NULL && strcmp(name, first) != 0) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "it has the clusters '%s' and '%s', each with shares of its own; pick one "
                        "with --from-cluster, and give each its --domain",
                        first, name);
        }
    }
    if (*cluster != NULL) {
        return FAIL(error, ERROR_NOT_FOUND, "it has no cluster '%s'; its first is '%s'", *cluster,
                    first);
    }
    *cluster = first;
    return true;
}

static SlurmNode *ensure_node(Registry *registry, NameTable *names, EntityKind kind,
                              const char *name, int line)
{
    SlurmNode *node = name_find(names, name);
    if (node == NULL) {
        node = registry_create(registry, names, kind, name, sizeof(*node));
        node->line = line;
    }
    return node;
}

static bool read_shares(const char *text, int64_t *shares, Error *error)
{
    *shares = strcasecmp(text, "parent") == 0 ? PARENT_AS_NUMBER : 1;
    if (text[0] == '\0' || *shares == PARENT_AS_NUMBER) {
        return true;
    }
    return (units_parse_count(text, shares, error) && *shares <= UINT32_MAX) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "the shares '%s' are neither a whole number below 2^32 nor 'parent'", text);
}

static bool add_account(SlurmNode *account, const Association *association, int64_t shares,
                        Error *error)
{
    if (association->parent[0] == '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "account '%s' has no parent; name one, or root",
                    association->account);
    }
    if (account->parent != NULL &&
        (account->shares != shares ||
         !name_equals_ignoring_case(account->parent, association->parent))) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "line %d gives account '%s' another parent or other shares; if they are of "
                    "two clusters, add the column Cluster",
                    account->line, association->account);
    }
    account->line = association->line;
    account->parent = association->parent;
    account->shares = shares;
    account->uses_parent = shares == PARENT_AS_NUMBER;
    return true;
}

/* Fair Tree ranks each of a user's associations with a partition separately. In fairshared the user
 * has one usage for all partitions, so the shares are added up. */
static void add_user(Converter *converter, SlurmNode *account, const Association *association,
                     int64_t shares)
{
    SlurmNode *user = ensure_node(&converter->users, &account->users, ENTITY_MEMBERSHIP,
                                  association->user, association->line);
    if (association->partition[0] != '\0') {
        remarks_note(&converter->file->remarks, association->line,
                     "the shares of user '%s' in '%s' for partition '%s' count for all "
                     "partitions, added to any others that the user has there",
                     association->user, association->account, association->partition);
    } else if (user->parent != NULL) {
        remarks_note(&converter->file->remarks, association->line,
                     "skipped user '%s' in '%s', who is there already", association->user,
                     association->account);
        return;
    } else {
        user->parent = association->account;
    }
    if (shares == PARENT_AS_NUMBER) {
        user->uses_parent = true;
        account->has_parent_users = true;
    } else {
        user->shares += shares;
        account->user_shares += shares;
    }
}

static bool add_association(Converter *converter, const Association *association, Error *error)
{
    int64_t shares = 0;
    if (!name_check("account", association->account, error) ||
        !read_shares(association->shares, &shares, error)) {
        return false;
    }
    bool is_user = association->user[0] != '\0';
    if (name_equals_ignoring_case(association->account, SLURM_ROOT_ACCOUNT)) {
        if (is_user) {
            remarks_note(&converter->file->remarks, association->line,
                         "skipped user '%s' of the account root, which is no project",
                         association->user);
        }
        return true;
    }
    Registry *accounts = &converter->accounts;
    SlurmNode *account = ensure_node(accounts, &accounts->names, ENTITY_PROJECT,
                                     association->account, association->line);
    if (is_user) {
        add_user(converter, account, association, shares);
        return true;
    }
    return add_account(account, association, shares, error);
}

/* The parent under which Fair Tree ranks the account. Fair Tree skips ancestors that have
 * Fairshare=parent. The limit on steps ends the loop for a cycle, which the daemon then refuses. */
static const char *ranking_parent(const Converter *converter, const SlurmNode *account)
{
    const char *name = account->parent;
    for (size_t steps = 0; name != NULL && steps < PROJECT_DEPTH_MAX; steps++) {
        const SlurmNode *parent_node = name_find(&converter->accounts.names, name);
        if (parent_node == NULL || !parent_node->uses_parent) {
            break;
        }
        name = parent_node->parent;
    }
    return name != NULL && name_equals_ignoring_case(name, SLURM_ROOT_ACCOUNT) ? "" : name;
}

static int64_t shares_of_account(const SlurmNode *account)
{
    return account->uses_parent ? amount_max(account->user_shares, account->has_parent_users)
                                : account->shares;
}

/* Fair Tree ranks a user with Fairshare=parent before all siblings. SHARES_MAX has the same effect,
 * but would leave no recovery rate for sub-projects. So if the account has sub-accounts, the user
 * gets as many shares as all siblings together. */
static int64_t shares_for_fairshare_parent(const Converter *converter, const SlurmNode *account,
                                           const SlurmNode *user)
{
    int64_t sibling_shares = account->user_shares + account->sub_account_shares;
    if (account->has_sub_accounts && sibling_shares > 0) {
        remarks_note(&converter->file->remarks, user->line,
                     "user '%s' has Fairshare=parent beside sub-accounts, and gets as many "
                     "shares as all others in '%s'; Slurm ranks the user first there",
                     user->entity.name, account->entity.name);
        return amount_min(sibling_shares, SHARES_MAX);
    }
    if (sibling_shares > 0) {
        remarks_note(&converter->file->remarks, user->line,
                     "user '%s' has Fairshare=parent, and gets 10^12 shares so as to go "
                     "first in '%s'",
                     user->entity.name, account->entity.name);
    }
    return sibling_shares > 0 ? SHARES_MAX : 1;
}

static void add_account_rows(const Converter *converter, const SlurmNode *account)
{
    const char *name = account->entity.name;
    if (account->uses_parent) {
        remarks_note(&converter->file->remarks, account->line,
                     "account '%s' has Fairshare=parent: it gets the sum of its users' "
                     "shares, and any sub-accounts go beside it%s",
                     name,
                     HASH_COUNT(account->users.head) > 1
                         ? ". Its users rank as a group, where Slurm ranks each alone"
                         : "");
    }
    if (account->parent != NULL) {
        tree_file_add_row(converter->file, account->line, name, "",
                          ranking_parent(converter, account),
                          amount_given(shares_of_account(account)));
    }
    for (const Entity *at = account->users.head; at != NULL; at = at->hh.next) {
        const SlurmNode *user = (const SlurmNode *)at;
        int64_t shares = user->uses_parent ? shares_for_fairshare_parent(converter, account, user)
                                           : user->shares;
        tree_file_add_row(converter->file, user->line, name, at->name, NULL, amount_given(shares));
    }
}

static void add_all_rows(const Converter *converter)
{
    const Registry *accounts = &converter->accounts;
    REGISTRY_FOREACH(const SlurmNode, account, accounts) {
        const char *parent = ranking_parent(converter, account);
        SlurmNode *parent_node = parent != NULL ? name_find(&accounts->names, parent) : NULL;
        if (parent_node != NULL) {
            parent_node->has_sub_accounts = true;
            parent_node->sub_account_shares += shares_of_account(account);
        }
    }
    REGISTRY_FOREACH(const SlurmNode, account, accounts) {
        add_account_rows(converter, account);
    }
}

static void release_account(void *entity)
{
    name_table_clear(&((SlurmNode *)entity)->users);
}

bool associations_to_rows(TreeFile *file, const Associations *associations, const char *cluster,
                          Error *error)
{
    if (associations->count == 0) {
        return cluster == NULL ||
               FAIL(error, ERROR_INVALID_ARGUMENT, "it names no cluster; leave out --from-cluster");
    }
    if (!choose_cluster(associations, &cluster, error)) {
        return false;
    }
    Converter converter = {.file = file};
    const char *previous = cluster;
    ARRAY_FOREACH(const Association, association, *associations) {
        Error problem;
        if (strcmp(association->cluster, cluster) == 0) {
            if (!add_association(&converter, association, &problem)) {
                remarks_add_problem(&file->remarks, association->line, problem.message);
            }
        } else if (strcmp(association->cluster, previous) != 0) {
            previous = association->cluster;
            remarks_note(&file->remarks, association->line, "skipped the cluster '%s'", previous);
        }
    }
    add_all_rows(&converter);
    registry_free(&converter.accounts, release_account);
    registry_free(&converter.users, NULL);
    return true;
}
