#include "lib/engine/plan/shortage.h"

#include <inttypes.h>

/* Measuring */

int64_t node_free_amount(const NodeFree *free, const NodeKind *kind, const char *name)
{
    Resource common = resource_name_common(name);
    if (common != RESOURCE_COUNT) {
        return amount_max(free->size.of[common], 0);
    }
    bool is_gpu = resource_name_is_gpu(name);
    int64_t gpus = amount_max(free->size.of[RESOURCE_GPUS], 0);
    if (is_gpu && kind->gpu_type != NULL) {
        return resource_name_matches(name, kind->gpu_type) ? gpus : 0;
    }
    int64_t sum = 0;
    for (size_t i = 0; i < kind->slots.count; i++) {
        if (resource_name_matches(name, kind->slots.items[i].name)) {
            sum += amount_max(free->slots[i], 0);
        }
    }
    return is_gpu ? amount_min(sum, gpus) : sum;
}

/* One for each resource that the request needs on nodes, and last one for all together. */
typedef ARRAY(Shortage) Tallies;

static void add_tally(Tallies *tallies, Shortage empty, const char *resource, int64_t needed)
{
    empty.resource = resource;
    empty.needed = needed;
    if (needed > 0 || resource == NULL) {
        ARRAY_PUSH(*tallies, empty);
    }
}

static void add_named_tallies(Tallies *tallies, Shortage empty, bool of_gpus)
{
    ARRAY_FOREACH(const NamedAmount, wanted, *empty.request->units.named) {
        if (resource_name_is_gpu(wanted->name) == of_gpus) {
            add_tally(tallies, empty, wanted->name, wanted->amount);
        }
    }
}

static Tallies tallies_begin(const ResourceRequest *request, Supply supply)
{
    const JobUnits *units = &request->units;
    const int64_t *total = units->total.of;
    bool has_any_type =
        request->key.size.of[RESOURCE_GPUS] > resource_list_total(units->named, GPU_NAME);
    Shortage empty = {request, .supply = supply};
    Tallies tallies = {0};
    add_tally(&tallies, empty, resource_name(RESOURCE_CORES), total[RESOURCE_CORES]);
    add_named_tallies(&tallies, empty, true);
    add_tally(&tallies, empty, GPU_NAME, has_any_type ? total[RESOURCE_GPUS] : 0);
    add_tally(&tallies, empty, resource_name(RESOURCE_MEMORY), total[RESOURCE_MEMORY]);
    add_named_tallies(&tallies, empty, false);
    add_tally(&tallies, empty, NULL, 0);
    return tallies;
}

static int64_t needed_by_unit(const Shortage *shortage)
{
    return amount_divide_up((Wide)shortage->needed, (Wide)shortage->request->units.count);
}

/* The room if the units needed only the tally's resource. It takes the place of the cores. */
static int64_t room_by_resource(const Shortage *tally, int64_t amount)
{
    const JobUnits *units = &tally->request->units;
    JobUnits alone = {units->count, units->most_on_node, .total.of = {tally->needed},
                      .least.of = {needed_by_unit(tally)}};
    return job_units_room_in_size(&alone, &(Resources){{amount}});
}

/* Nodes that are alike. `node` is one of them, or NULL. */
typedef struct {
    const NodeKind *kind;
    const Node *node;
    int64_t count;
} NodeGroup;

static void count_nodes(const Tallies *tallies, NodeGroup group, const NodeFree *free)
{
    NodeFree idle;
    node_free_init(&idle, group.kind);
    free = free != NULL ? free : &idle;
    ARRAY_FOREACH(Shortage, tally, *tallies) {
        tally->node_count += group.count;
        tally->idle_count += free->size.of[RESOURCE_NODES] > 0 ? group.count : 0;
        if (tally->resource == NULL) {
            tally->room += group.count * job_units_room(&tally->request->units, group.kind, free);
            continue;
        }
        int64_t amount = node_free_amount(free, group.kind, tally->resource);
        int64_t capacity = node_free_amount(&idle, group.kind, tally->resource);
        tally->total = amount_add(tally->total, amount_multiply(amount, group.count));
        tally->capacity = amount_add(tally->capacity, amount_multiply(capacity, group.count));
        tally->room += group.count * room_by_resource(tally, amount);
        if (amount > tally->most && group.count > 0) {
            tally->most = amount;
            tally->fullest = group.node;
        }
    }
}

static void count_idle_nodes(const Tallies *tallies, const Eligibility *eligibility, bool only_up)
{
    for (size_t i = 0; i < eligibility->nodes.count; i++) {
        const Node *node = eligibility->nodes.items[i];
        count_nodes(tallies, (NodeGroup){node->kind, .count = !only_up || node->state == NODE_UP},
                    NULL);
    }
    ARRAY(int64_t) excluded = {0}; /* by kind */
    for (size_t i = 0; i < eligibility->excluded_nodes.count; i++) {
        const Node *node = eligibility->excluded_nodes.items[i];
        while (excluded.count <= node->kind->number) {
            ARRAY_PUSH(excluded, 0);
        }
        excluded.items[node->kind->number] += !only_up || node->state == NODE_UP;
    }
    for (size_t i = 0; !eligibility->has_node_list && i < eligibility->kinds.count; i++) {
        const NodeKind *kind = eligibility->kinds.items[i];
        int64_t count = only_up ? kind->up_count : kind->node_count;
        count -= kind->number < excluded.count ? excluded.items[kind->number] : 0;
        count_nodes(tallies, (NodeGroup){kind, .count = count}, NULL);
    }
    ARRAY_FREE(excluded);
}

/* Frees the tallies. An exclusive job waits for idle nodes, whatever is free on the others. */
static Shortage first_shortage(Tallies *tallies)
{
    const Shortage *last = &tallies->items[tallies->count - 1];
    const JobUnits *units = &last->request->units;
    bool needs_idle = last->supply == SUPPLY_FREE && job_units_are_exclusive(units);
    const Shortage *first = needs_idle ? last : tallies->items;
    while (first != last && first->room >= units->count) {
        first++;
    }
    Shortage shortage = *first;
    ARRAY_FREE(*tallies);
    return shortage;
}

/* Returns whether the holder has too little of one of `wanted`. `fit` is NULL when it is idle. */
static bool find_in_pooled(NodeFit *fit, const Node *pooled, const ResourceList *wanted,
                           Shortage *shortage)
{
    NodeFree free;
    if (fit != NULL && pooled->kind != NULL) {
        node_fit_free_now(fit, pooled, &free);
    }
    ARRAY_FOREACH(const NamedAmount, item, *wanted) {
        int64_t capacity = resource_list_total(pooled_capacity(pooled), item->name);
        int64_t total = fit != NULL && pooled->kind != NULL
                            ? node_free_amount(&free, pooled->kind, item->name)
                            : capacity;
        if (total < item->amount) {
            *shortage = (Shortage){shortage->request,   shortage->supply, pooled,
                                   item->name,          item->amount,     total,
                                   .capacity = capacity};
            return true;
        }
    }
    return false;
}

/* Returns whether there is no need to look at nodes. */
static bool find_off_nodes(NodeFit *fit, Shortage *shortage)
{
    const Partition *partition = shortage->request->partition;
    const Eligibility *eligibility = shortage->request->eligibility;
    if (find_in_pooled(fit, &partition->cluster->pooled, &eligibility->of_cluster, shortage)) {
        return true;
    }
    if (!partition_has_nodes(partition)) {
        find_in_pooled(fit, &partition->pooled, &eligibility->local, shortage);
    }
    return !partition_has_nodes(partition);
}

Shortage shortage_now(NodeFit *fit, const Site *site, const ResourceRequest *request)
{
    Shortage shortage = {request, .supply = SUPPLY_FREE};
    if (find_off_nodes(fit, &shortage)) {
        return shortage;
    }
    Tallies tallies = tallies_begin(request, SUPPLY_FREE);
    REGISTRY_FOREACH(const Node, node, &site->nodes) {
        if (node->state == NODE_UP && resource_request_allows_node(request, node)) {
            NodeFree free;
            node_fit_free_now(fit, node, &free);
            count_nodes(&tallies, (NodeGroup){node->kind, node, 1}, &free);
        }
    }
    return first_shortage(&tallies);
}

static Shortage shortage_when_idle(const ResourceRequest *request)
{
    Shortage shortage = {request,
                         .supply = request->fit == FITS_NEVER ? SUPPLY_CONFIGURED : SUPPLY_UP};
    if (find_off_nodes(NULL, &shortage)) {
        return shortage;
    }
    Tallies tallies = tallies_begin(request, shortage.supply);
    count_idle_nodes(&tallies, request->eligibility, shortage.supply == SUPPLY_UP);
    return first_shortage(&tallies);
}

/* Words */

typedef struct {
    Sentence need;   /* follows "needs" */
    Sentence supply; /* a clause */
} Words;

Sentence resource_describe_named(const char *name, int64_t amount)
{
    Resource common = resource_name_common(name);
    if (common != RESOURCE_COUNT) {
        return sentence_format("%s", resource_describe(common, amount).text);
    }
    return sentence_format("%" PRId64 " %s", amount,
                           resource_name_is_gpu(name) ? text_after(name, ':') : name);
}

static bool is_memory(const Shortage *shortage)
{
    return resource_name_common(shortage->resource) == RESOURCE_MEMORY;
}

/* An amount of the lacking resource, without its name. */
static ShortText describe_figure(const Shortage *shortage, int64_t amount)
{
    if (amount == 0) {
        return units_format("none");
    }
    return is_memory(shortage) ? units_format_memory(amount) : units_format("%" PRId64, amount);
}

/* Whether the partition has more of the resource on nodes that the request may not use. */
static bool is_narrowed(const Shortage *shortage)
{
    const ResourceRequest *request = shortage->request;
    const Eligibility *eligibility = request->eligibility;
    const Requirements *wanted = requirements_or_none(request->key.requirements);
    bool narrows_itself = shortage->resource != NULL && eligibility->local.count == 1 &&
                          strcmp(eligibility->local.items[0].name, shortage->resource) == 0 &&
                          wanted->features[0] == '\0';
    return eligibility->has_node_list || eligibility->excluded_nodes.count > 0 ||
           (eligibility->kinds.count < request->partition->kinds.count && !narrows_itself);
}

static const char *describe_scope(const Shortage *shortage)
{
    return shortage->pooled == NULL && is_narrowed(shortage) ? " on the nodes that it may use" : "";
}

/* Compares with the sum over the nodes, or with a pooled amount. */
static Sentence describe_total(const Shortage *shortage)
{
    ShortText total = describe_figure(shortage, shortage->total);
    const Cluster *cluster = shortage->request->partition->cluster;
    if (shortage->supply == SUPPLY_UP) {
        return sentence_format("its nodes that are up have %s", total.text);
    }
    if (shortage->supply == SUPPLY_CONFIGURED) {
        const char *holder = shortage->pooled == &cluster->pooled ? "cluster" : "partition";
        return sentence_format("the %s has %s%s", holder, total.text, describe_scope(shortage));
    }
    if (shortage->total > 0) {
        return sentence_format("only %s %s free%s", total.text,
                               shortage->total == 1 || is_memory(shortage) ? "is" : "are",
                               describe_scope(shortage));
    }
    if (shortage->capacity == 1 || is_memory(shortage)) {
        return sentence_format("%s%s is in use", is_memory(shortage) ? "all of it" : "the only one",
                               describe_scope(shortage));
    }
    return sentence_format("all %s%s are in use",
                           resource_describe_named(shortage->resource, shortage->capacity).text,
                           describe_scope(shortage));
}

/* For when no node holds even one unit. */
static Sentence describe_best_node(const Shortage *shortage)
{
    bool is_free = shortage->supply == SUPPLY_FREE;
    const char *which = is_narrowed(shortage) ? " that it may use" : "";
    if (shortage->supply == SUPPLY_UP) {
        which = is_narrowed(shortage) ? " that it may use and that is up" : " that is up";
    }
    if (shortage->resource == NULL) {
        return sentence_format("no node%s has all of that%s", which, is_free ? " free" : "");
    }
    ShortText most = describe_figure(shortage, shortage->most);
    if (is_free) {
        return sentence_format("the most that is free%s is %s, on %s", describe_scope(shortage),
                               most.text, shortage->fullest->entity.name);
    }
    return sentence_format("the largest%s has %s", which, most.text);
}

static Sentence describe_room(const Shortage *shortage)
{
    int64_t room = shortage->room;
    if (room == 0) {
        return describe_best_node(shortage);
    }
    if (shortage->request->units.most_on_node > 1) {
        return sentence_format("there is room for only %" PRId64 "%s", room,
                               shortage->supply == SUPPLY_UP ? " on the nodes that are up" : "");
    }
    return sentence_format("only %s%s %s %s%s%s", resource_describe(RESOURCE_NODES, room).text,
                           is_narrowed(shortage) ? " that it may use" : "",
                           room == 1 ? "has" : "have",
                           shortage->resource != NULL ? "that much" : "all of that",
                           shortage->supply == SUPPLY_FREE ? " free" : "",
                           shortage->supply == SUPPLY_UP ? " among those that are up" : "");
}

/* What one unit takes of the lacking resource, or of all. */
static Sentence describe_unit(const Shortage *shortage)
{
    if (shortage->resource != NULL) {
        return resource_describe_named(shortage->resource, needed_by_unit(shortage));
    }
    Tallies tallies = tallies_begin(shortage->request, shortage->supply);
    size_t count = tallies.count - 1;
    TextBuffer text = {0};
    for (size_t i = 0; i < count; i++) {
        const char *separator = i + 1 < count ? ", " : " and ";
        text_append(&text, "%s%s", i > 0 ? separator : "", describe_unit(&tallies.items[i]).text);
    }
    Sentence unit = sentence_format("%.300s", text.items);
    ARRAY_FREE(text);
    ARRAY_FREE(tallies);
    return unit;
}

static Sentence describe_need_by_node(const Shortage *shortage)
{
    const JobUnits *units = &shortage->request->units;
    Sentence unit = describe_unit(shortage);
    if (units->count == 1) {
        return sentence_format("%s on one node", unit.text);
    }
    if (units->most_on_node == 1) {
        return sentence_format("%s on each of %" PRId64 " nodes", unit.text, units->count);
    }
    const char *parts = units->total.of[RESOURCE_CORES] == units->count ? "cores" : "parts";
    return sentence_format("%s on one node for each of its %" PRId64 " %s", unit.text, units->count,
                           units->total.of[RESOURCE_GPUS] == units->count ? "GPUs" : parts);
}

static Words describe_idle_nodes(const Shortage *shortage)
{
    const JobUnits *units = &shortage->request->units;
    int64_t room = shortage->room;
    const char *which = shortage->idle_count > room ? " that is large enough" : "";
    Words words = {sentence_format("%" PRId64 " idle node%s to itself", units->count,
                                   units->count == 1 ? "" : "s"),
                   sentence_format("only %" PRId64 " with room for it %s idle", room,
                                   room == 1 ? "is" : "are")};
    if (units->most_on_node > 1) {
        words.need = sentence_format("idle nodes to itself");
        words.supply = sentence_format("those that are idle hold only %" PRId64 "%% of it",
                                       amount_max(100 * room / units->count, 1));
    }
    if (room == 0) {
        which = which[0] == '\0' && is_narrowed(shortage) ? " that it may use" : which;
        words.supply = sentence_format("no node%s is idle", which);
    }
    return words;
}

static bool any_kind_has_features(const Partition *partition, const char *features)
{
    for (size_t i = 0; i < partition->kinds.count; i++) {
        if (features_match(features, partition->kinds.items[i]->spec.features)) {
            return true;
        }
    }
    return false;
}

static bool any_kind_has_resource(const Partition *partition, const char *name)
{
    for (size_t i = 0; i < partition->kinds.count; i++) {
        if (resource_list_total(&partition->kinds.items[i]->spec.capacity.named, name) > 0) {
            return true;
        }
    }
    return false;
}

/* For a request that may use no node at all. */
static Words describe_mismatch(const ResourceRequest *request)
{
    const Partition *partition = request->partition;
    const char *features = requirements_or_none(request->key.requirements)->features;
    if (partition->kinds.count == 0 || request->eligibility->kinds.count > 0) {
        return (Words){
            {"a node"},
            sentence_format("%s", partition->kinds.count == 0
                                      ? "the partition has none"
                                      : "its node list or exclusions rule out every suitable one")};
    }
    for (const char *at = features; *at != '\0'; at = text_after(at, ',')) {
        Sentence feature = sentence_format("%.*s", (int)strcspn(at, ","), at);
        if (!any_kind_has_features(partition, feature.text)) {
            return (Words){sentence_format("the feature %.300s", feature.text),
                           {"no node of the partition has it"}};
        }
    }
    ARRAY_FOREACH(const NamedAmount, wanted, request->eligibility->local) {
        if (!any_kind_has_resource(partition, wanted->name)) {
            return (Words){resource_describe_named(wanted->name, wanted->amount),
                           {"no node of the partition has any"}};
        }
    }
    return (Words){{"all of its features and types on the same node"},
                   {"no node of the partition has them together"}};
}

static Words describe_node_count(const Shortage *shortage)
{
    int64_t count = shortage->node_count;
    Words words = {
        sentence_format("%s",
                        resource_describe(RESOURCE_NODES, shortage->request->units.count).text),
        sentence_format("the partition has %" PRId64 "%s", count,
                        is_narrowed(shortage) ? " that it may use" : "")};
    if (shortage->supply == SUPPLY_UP) {
        words.supply = sentence_format("only %" PRId64 " of its nodes %s up", count,
                                       count == 1 ? "is" : "are");
    }
    return words;
}

static Words words_of(const Shortage *shortage)
{
    const JobUnits *units = &shortage->request->units;
    bool is_spread = units->most_on_node > 1;
    if (shortage->pooled != NULL ||
        (shortage->node_count > 0 && is_spread && shortage->total < shortage->needed)) {
        return (Words){resource_describe_named(shortage->resource, shortage->needed),
                       describe_total(shortage)};
    }
    if (shortage->node_count == 0) {
        return shortage->supply == SUPPLY_CONFIGURED
                   ? describe_mismatch(shortage->request)
                   : (Words){{"a node that is up"}, {"all that it may use are down or draining"}};
    }
    if (shortage->supply == SUPPLY_FREE && job_units_are_exclusive(units)) {
        return describe_idle_nodes(shortage);
    }
    if (!is_spread && shortage->node_count < units->count) {
        return describe_node_count(shortage);
    }
    bool has_none = shortage->resource != NULL && shortage->total == 0;
    return (Words){describe_need_by_node(shortage),
                   has_none ? describe_total(shortage) : describe_room(shortage)};
}

Sentence shortage_describe(const Shortage *shortage)
{
    Words words = words_of(shortage);
    return sentence_format("It needs %s, and %s.", words.need.text, words.supply.text);
}

const char *shortage_describe_when_idle(const ResourceRequest *request)
{
    if (request->shortage_text == NULL) {
        Shortage shortage = shortage_when_idle(request);
        Words words = words_of(&shortage);
        ((ResourceRequest *)request)->shortage_text = memory_copy_text(
            sentence_format("needs %s; %s", words.need.text, words.supply.text).text);
    }
    return request->shortage_text;
}
