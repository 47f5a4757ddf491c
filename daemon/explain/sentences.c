/* Writes an explanation as English sentences. Each say_ function appends to `text`, or does nothing
 * if its subject does not apply to the job. */
#include "daemon/explain/explanation.h"

#include "daemon/api/fields.h"
#include "daemon/api/messages.h"
#include "lib/common/host_list.h"
#include "lib/engine/fairshare/account.h"

enum {
    HOST_LIST_SHOWN_MAX = 70 /* characters */
};

typedef Fairshare__V1__Explanation Message;
typedef Fairshare__V1__QueuedJob QueuedJob;

/* Such as "in 3h20m, at 2026-07-01T12:20:00Z". */
static void say_when(TextBuffer *text, int64_t time, int64_t now)
{
    text_append(text, "in %s, at %s", units_format_rough_duration(time - now).text,
                units_format_time(time).text);
}

/* A long list is cut at a comma. The message has all of it. */
static void say_host_list(TextBuffer *text, const char *list)
{
    const char *comma =
        strlen(list) > HOST_LIST_SHOWN_MAX ? memrchr(list, ',', HOST_LIST_SHOWN_MAX) : NULL;
    text_append(text, "%.*s%s", comma != NULL ? (int)(comma - list) : (int)strlen(list), list,
                comma != NULL ? ",..." : "");
}

/* Such as " on c[1-4]", or " on 900 nodes" where their list is long. */
static void say_nodes(TextBuffer *text, const QueuedJob *job)
{
    if (job == NULL || job->n_placement == 0) {
        return;
    }
    const char **names = memory_new(job->n_placement, sizeof(*names));
    for (size_t i = 0; i < job->n_placement; i++) {
        names[i] = job->placement[i]->node;
    }
    TextBuffer list = {0};
    host_list_format(names, job->n_placement, &list);
    text_append(text, " on ");
    if (list.count > HOST_LIST_SHOWN_MAX) {
        text_append(text, "%s nodes", units_format_count((int64_t)job->n_placement).text);
    } else {
        text_append(text, "%s", list.items);
    }
    ARRAY_FREE(list);
    free(names);
}

/* --- What the plan does with the job, and what keeps it from starting --- */

#define WILL_NEVER_START " As it is, it will never start."

static void say_shortage(TextBuffer *text, const Message *message)
{
    if (message->shortage != NULL) {
        text_append(text, "%s", message->shortage->text);
        return;
    }
    Resource lacking = RESOURCE_CORES;
    while (lacking < RESOURCE_COUNT && strcmp(resource_name(lacking), message->lacking) != 0) {
        lacking++;
    }
    if (lacking == RESOURCE_COUNT) {
        text_append(text, "It %s.", message->job->reason_text);
        return;
    }
    int64_t available = resources_of(message->free).of[lacking];
    text_append(text, "It needs %s, but the partition has ",
                resource_describe(lacking, resources_of(message->job->size).of[lacking]).text);
    if (available > 0) {
        text_append(text, "only %s left for it.", resource_describe(lacking, available).text);
    } else {
        text_append(text, "none left for it.");
    }
}

static void say_unavailable_nodes(TextBuffer *text, const char *nodes)
{
    if (text_is_given(nodes)) {
        text_append(text, " Of the nodes that it could use, ");
        say_host_list(text, nodes);
        text_append(text, " %s down or draining.", strpbrk(nodes, "[,") ? "are" : "is");
    }
}

static void say_obstacle(TextBuffer *text, const Message *message)
{
    const QueuedJob *obstacle = message->obstacle;
    if (obstacle == NULL) {
        text_append(text, "a job of another project");
        return;
    }
    text_append(text, "job %s (%s of %s, %s)", obstacle->id, obstacle->user, obstacle->project,
                resource_describe(RESOURCE_CORES, obstacle->size->cores).text);
    if (strcmp(obstacle->partition, message->job->partition) != 0) {
        text_append(text, " of partition %s", obstacle->partition);
    }
}

/* The reason that was given for a booking or a suspension may already end with a full stop. */
static void say_with_full_stop(TextBuffer *text, const char *words)
{
    text_append(text, "%s", words);
    if (strchr(".!?", text->items[text->count - 1]) == NULL) {
        text_append(text, ".");
    }
}

static void say_booking(TextBuffer *text, const Message *message)
{
    const Fairshare__V1__Booking *booking = message->booking;
    bool is_in_future = booking->start_time > message->time;
    if (is_in_future) {
        text_append(text, "Enough is free, but with its time limit of %s it could run into ",
                    units_format_duration(message->job->time_limit).text);
    } else {
        text_append(text, "It does not fit beside ");
    }
    if (text_is_given(booking->project)) {
        text_append(text, "a booking for %s", booking->project);
    } else {
        text_append(text, "downtime");
    }
    text_append(text, ", which %s ", is_in_future ? "begins" : "ends");
    say_when(text, is_in_future ? booking->start_time : booking->end_time, message->time);
    text_append(text, "%s", booking->reason[0] != '\0' ? ": " : "");
    say_with_full_stop(text, booking->reason);
}

static ShortText describe_amount(LimitKind kind, const char *resource, int64_t amount)
{
    switch (kind) {
    case LIMIT_RESOURCE:
    case LIMIT_JOB_RESOURCE:
        return resource_name_common(resource) != RESOURCE_COUNT
                   ? resource_describe(resource_name_common(resource), amount)
                   : units_format("%s %s", units_format_count(amount).text, resource);
    case LIMIT_RUNNING_JOBS:
        return units_format("%s running job%s", units_format_count(amount).text,
                            amount == 1 ? "" : "s");
    case LIMIT_CORES:
    case LIMIT_GPUS:
        return resource_describe(kind == LIMIT_CORES ? RESOURCE_CORES : RESOURCE_GPUS, amount);
    case LIMIT_JOB_TIME:
        return units_format_duration(amount);
    default:
        return resource_describe((Resource)(kind - LIMIT_JOB_CORES), amount);
    }
}

static void say_exceeded_limit(TextBuffer *text, const Fairshare__V1__Excess *excess)
{
    if (excess == NULL) {
        text_append(text, "It is blocked by a limit on its user.");
        return;
    }
    LimitKind kind = LIMIT_RUNNING_JOBS;
    while (strcmp(limit_kind_name(kind), excess->limit) != 0) {
        kind++;
    }
    text_append(text, "It is blocked by the limit of %s %s for %s",
                describe_amount(kind, excess->resource, excess->most).text,
                limit_kind_is_on_total(kind) ? "at a time" : "per job", excess->scope);
    if (excess->by_placement) {
        text_append(text, ", since the nodes chosen for it would give it %s",
                    describe_amount(kind, excess->resource, excess->asked).text);
        text_append(text, excess->used > 0 ? ", with %s in use." : ".",
                    units_format_count(excess->used).text);
    } else if (excess->asked > excess->most) {
        text_append(text, ", since it asks for %s." WILL_NEVER_START,
                    describe_amount(kind, excess->resource, excess->asked).text);
    } else {
        text_append(text, ", with %s in use. It must wait for other jobs to end.",
                    units_format_count(excess->used).text);
    }
}

static void say_manager_wait(TextBuffer *text, const Message *message)
{
    const Fairshare__V1__ManagerWait *wait = message->job->manager_wait;
    text_append(text, "The resource manager keeps it waiting: ");
    say_with_full_stop(text, wait->reason);
    if (wait->expected_start_time > message->time) {
        text_append(text, " The resource manager expects it to start ");
        say_when(text, wait->expected_start_time, message->time);
        text_append(text, ".");
    }
}

static const char *describe_remedy(Reason reason)
{
    switch (reason) {
    case REASON_TIME_LIMIT:
    case REASON_TOO_LARGE:
        return WILL_NEVER_START;
    case REASON_UNAVAILABLE:
        return " It can start once more of the partition is back.";
    case REASON_EXHAUSTED:
        return " It can start once the project is granted more time.";
    case REASON_SUSPENDED:
    case REASON_PROJECT_ENDED:
        return " Only an administrator can change that.";
    default:
        return "";
    }
}

static void say_cause(TextBuffer *text, const Message *message)
{
    const QueuedJob *job = message->job;
    Reason reason = (Reason)job->reason;
    switch (reason) {
    case REASON_RESOURCES:
        say_shortage(text, message);
        break;
    case REASON_RESERVATION:
        text_append(text, "Enough is free, but with its time limit of %s it could delay ",
                    units_format_duration(job->time_limit).text);
        say_obstacle(text, message);
        text_append(text, ", which is reserved to start");
        say_nodes(text, message->obstacle);
        text_append(text, " ");
        say_when(text, message->obstacle_time, message->time);
        text_append(text, ".");
        break;
    case REASON_BACKFILL_OFF:
        text_append(text, "Enough is free, but backfill is off, so it may not pass ");
        say_obstacle(text, message);
        text_append(text, ".");
        break;
    case REASON_BOOKING:
        say_booking(text, message);
        break;
    case REASON_LIMIT:
        say_exceeded_limit(text, message->excess);
        break;
    case REASON_MANAGER:
        say_manager_wait(text, message);
        break;
    case REASON_HELD:
        text_append(text, "It is held, and cannot start until it is released.");
        break;
    case REASON_NOT_BEFORE:
        text_append(text, "It is set to start %s.", job->reason_text);
        break;
    case REASON_TIME_LIMIT:
    case REASON_TOO_LARGE:
    case REASON_UNAVAILABLE:
        text_append(text, "It %s.", job->reason_text);
        break;
    default:
        text_append(text, "It is blocked, because ");
        say_with_full_stop(text, job->reason_text);
    }
    say_unavailable_nodes(text, message->unavailable_nodes);
    text_append(text, "%s", describe_remedy(reason));
}

static void say_action(TextBuffer *text, const Message *message)
{
    Action action = (Action)message->job->action;
    if (action_starts(action)) {
        text_append(text, "It can start now");
        say_nodes(text, message->job);
        text_append(text, "%s.%s",
                    action == ACTION_BACKFILL ? ", by backfill: it delays no reserved job" : "",
                    text_is_given(message->job->id) ? " It waits only for the resource manager."
                                                    : "");
        return;
    }
    say_cause(text, message);
    if (action == ACTION_RESERVED) {
        text_append(text, " It is reserved to start");
        say_nodes(text, message->job);
        text_append(text, " ");
        say_when(text, message->job->start_time, message->time);
        text_append(text, ": sooner if jobs end early, and later if others go ahead of it.");
    }
}

/* --- Why other jobs are ahead --- */

typedef Fairshare__V1__Standing NodeStanding;

static void say_node(TextBuffer *text, const NodeStanding *node)
{
    if (text_is_given(node->user)) {
        text_append(text, "user %s in %s", node->user, node->project);
    } else {
        text_append(text, "project %s", node->project);
    }
}

static const char *name_of(const NodeStanding *node)
{
    return text_is_given(node->user) ? node->user : node->project;
}

/* A small margin is given in core-seconds, because it could round to 0.00 core-hours. */
static ShortText describe_margin(int64_t core_seconds)
{
    return core_seconds < SECONDS_PER_HOUR
               ? units_format("%s core-seconds", units_format_count(core_seconds).text)
               : units_format("%s core-hours", units_format_core_hours(core_seconds).text);
}

static void say_value_comparison(TextBuffer *text, const Fairshare__V1__Lead *lead, int64_t now)
{
    text_append(text, "the fairshare value of %s is %s above that of ", name_of(lead->rival),
                describe_margin(lead->rival->value - lead->own->value).text);
    say_node(text, lead->own);
    text_append(text, "%s. ", lead->counts_starts ? ", counting the jobs that start now" : "");
    if (lead->turn_time != 0) {
        text_append(text, "Recovery closes the gap ");
        say_when(text, lead->turn_time, now);
    } else if (lead->horizon >= now + OUTLOOK_MAX) {
        text_append(text, "Recovery alone will not close the gap within a year");
    } else if (lead->horizon != 0) {
        text_append(
            text, "Recovery alone will not close the gap before rates change or values are reset ");
        say_when(text, lead->horizon, now);
    } else {
        text_append(text, "Recovery alone will not close the gap");
    }
    text_append(text, ", %s each job that %s starts narrows it.",
                lead->turn_time != 0 ? "and" : "but", name_of(lead->rival));
}

/* %g alone would give a tiny share an exponent. */
static ShortText describe_share(double share)
{
    return share > 0 && share < 1e-5 ? units_format("under 0.001%%")
                                     : units_format("%.3g%%", 100 * share);
}

static void say_share_comparison(TextBuffer *text, const Fairshare__V1__Lead *lead)
{
    text_append(text, "%s is entitled to %s and has had %s of recent usage, while ",
                name_of(lead->rival), describe_share(lead->rival->target_share).text,
                describe_share(lead->rival->actual_share).text);
    say_node(text, lead->own);
    text_append(text, " is entitled to %s and has had %s%s.",
                describe_share(lead->own->target_share).text,
                describe_share(lead->own->actual_share).text,
                lead->counts_starts ? ", counting the jobs that start now" : "");
    if (lead->margin != 0) {
        text_append(text, " That lead ends once %s has started %s more.", name_of(lead->rival),
                    describe_margin(lead->margin).text);
    }
}

static const char *describe_order_key(OrderKey key, bool is_one_job)
{
    /* The text for one job, and then the text for several jobs if that differs. */
    static const char *const causes[KEY_COUNT][2] = {
        [KEY_EXPEDITED] = {"an administrator has expedited it",
                           "an administrator has expedited them"},
        [KEY_LENGTH] = {"backfill takes shorter or smaller jobs first"},
        [KEY_ALLOCATION] = {"this job's allocation is used up or has expired"},
        [KEY_TIER] = {"its class has a higher tier", "their classes have a higher tier"},
        [KEY_MAX_WAIT] = {"it has reached the longest wait that the site aims for",
                          "they have reached the longest wait that the site aims for"},
        [KEY_VALUE] = {"its project or user has a larger fairshare value",
                       "their projects or users have larger fairshare values"},
        [KEY_SHARE] = {"its project or user has had less of its share",
                       "their projects or users have had less of their shares"},
        [KEY_NET_LOST_VALUE] = {"that order loses less of the value of the jobs' results"},
        [KEY_PRIORITY] = {"its job priority is higher", "their job priorities are higher"},
        [KEY_SUBMISSION] = {"it was submitted earlier", "they were submitted earlier"},
        [KEY_NO_SHARES] = {"this job's project or user has 0 shares, and so goes last"},
        [KEY_PARTITION_TIER] = {"that partition has a higher tier"},
        [KEY_PARTITION_TURN] = {"no policy compares the two partitions, so they take turns by the "
                                "submission of their first jobs"},
    };
    return is_one_job || causes[key][1] == NULL ? causes[key][0] : causes[key][1];
}

static void say_lead(TextBuffer *text, const Message *explanation, size_t index)
{
    const Fairshare__V1__Lead *lead = explanation->leads[index];
    bool continues_key = index > 0 && explanation->leads[index - 1]->key == lead->key;
    OrderKey key = (OrderKey)lead->key;
    const char *noun = lead->jobs == 1 ? "job" : "jobs";
    const char *verb = lead->jobs == 1 ? "is" : "are";
    ShortText count = units_format_count(lead->jobs);
    if (lead->rival == NULL) {
        text_append(text, "%s %s%s %s ahead because %s", count.text, continues_key ? "more " : "",
                    noun, verb, describe_order_key(key, lead->jobs == 1));
        if (key == KEY_NET_LOST_VALUE) {
            text_append(text, ". This job's net lost value is %.6g, and the lowest goes first",
                        explanation->job->net_lost_value);
        }
        text_append(text, ".");
        return;
    }
    text_append(text, "%s %s of ", count.text, noun);
    say_node(text, lead->rival);
    text_append(text, " %s ahead: ", verb);
    if (key == KEY_VALUE) {
        say_value_comparison(text, lead, explanation->time);
    } else {
        say_share_comparison(text, lead);
    }
}

static void say_partition_lead(TextBuffer *text, const Fairshare__V1__PartitionLead *lead)
{
    bool is_one = lead->jobs == 1;
    text_append(text,
                "%s %s of partition %s %s resources that it could use, and %s first because %s.",
                units_format_count(lead->jobs).text, is_one ? "job" : "jobs", lead->partition,
                is_one ? "takes" : "take", is_one ? "goes" : "go",
                describe_order_key((OrderKey)lead->key, is_one));
}

/* --- What would help --- */

/* Clauses in a row that have the same preposition say it once. */
typedef struct {
    const char *preposition;
    Sentence text;
} Clause;

typedef ARRAY(Clause) Clauses;

static void add_with(Clauses *clauses, Sentence text)
{
    ARRAY_PUSH(*clauses, ((Clause){"with", text}));
}

static void add_without(Clauses *clauses, Sentence text)
{
    ARRAY_PUSH(*clauses, ((Clause){"without", text}));
}

static void add_gpu_type(Clauses *clauses, const Fairshare__V1__NamedAmount *gpus)
{
    const char *type = text_after(gpus->name, ':');
    const char *article = strchr("aefhilmnorsxAEFHILMNORSX", type[0]) != NULL ? "an" : "a";
    ARRAY_PUSH(*clauses, ((Clause){"on", gpus->amount == 1
                                             ? sentence_format("%s %s", article, type)
                                             : resource_describe_named(gpus->name, gpus->amount)}));
}

static void add_size_clauses(Clauses *clauses, const Fairshare__V1__Advice *advice,
                             const QueuedJob *job)
{
    const Fairshare__V1__ResourcesEdit *edit = advice->change->size;
    OptionalAmount size[RESOURCE_COUNT];
    resources_edit_of(edit, size);
    for (Resource resource = RESOURCE_CORES; resource < RESOURCE_COUNT; resource++) {
        int64_t amount = size[resource].value;
        bool has_type = resource == RESOURCE_GPUS && edit->n_named > 0;
        if (has_type && amount == job->size->gpus) {
            add_gpu_type(clauses, edit->named[0]);
        } else if (size[resource].given && amount == 0) {
            add_without(clauses, sentence_format("its node count, on any number of nodes"));
        } else if (size[resource].given && resource == RESOURCE_NODES && job->size->nodes == 0) {
            add_with(clauses,
                     sentence_format("a node count of %s", units_format_count(amount).text));
        } else if (size[resource].given && amount > resources_of(job->size).of[resource]) {
            ARRAY_PUSH(*clauses,
                       ((Clause){"if spread over", resource_describe_named("nodes", amount)}));
        } else if (size[resource].given) {
            add_with(clauses,
                     sentence_format(
                         "%s%s", advice->exact ? "" : "at most ",
                         has_type ? resource_describe_named(edit->named[0]->name, amount).text
                                  : resource_describe(resource, amount).text));
        }
    }
}

static bool has_feature(const Fairshare__V1__Constraints *constraints, const char *feature)
{
    size_t i = 0;
    while (i < constraints->n_features && strcmp(constraints->features[i], feature) != 0) {
        i++;
    }
    return i < constraints->n_features;
}

static void add_constraint_clauses(Clauses *clauses, const Fairshare__V1__Constraints *changed,
                                   const Fairshare__V1__Constraints *asked)
{
    for (size_t i = 0; changed->n_features > 0 && i < asked->n_features; i++) {
        if (!has_feature(changed, asked->features[i])) {
            add_without(clauses, sentence_format("the feature %s", asked->features[i]));
        }
    }
    if (text_is_given(changed->nodes)) {
        add_without(clauses, sentence_format("its list of nodes"));
    }
    if (text_is_given(changed->excluded_nodes)) {
        add_without(clauses, sentence_format("its list of excluded nodes"));
    }
    if (OPTIONAL_FIELD(changed, exclusive).given) {
        add_without(clauses, sentence_format("exclusive use of its nodes"));
    }
}

static Clauses clauses_of(const Fairshare__V1__Advice *advice, const QueuedJob *job)
{
    const Fairshare__V1__ChangeEvent *change = advice->change;
    Clauses clauses = {0};
    add_size_clauses(&clauses, advice, job);
    if (change->constraints != NULL) {
        add_constraint_clauses(&clauses, change->constraints, job->constraints);
    }
    if (OPTIONAL_FIELD(change, time_limit).given) {
        ShortText limit = units_format_duration(change->time_limit);
        add_with(&clauses, sentence_format("a time limit of at most %s", limit.text));
    }
    if (OPTIONAL_FIELD(change, priority).given) {
        add_with(&clauses, sentence_format("a job priority of %d", change->priority));
    }
    if (OPTIONAL_FIELD(change, not_before).given) {
        add_with(&clauses, sentence_format("its not-before time cleared"));
    }
    if (advice->release) {
        add_with(&clauses, sentence_format("its hold released"));
    }
    return clauses;
}

static void say_clauses(TextBuffer *text, const Clauses *clauses)
{
    for (size_t i = 0; i < clauses->count; i++) {
        const Clause *clause = &clauses->items[i];
        if (i > 0) {
            text_append(text, i + 1 < clauses->count ? "," : " and");
        }
        if (i == 0 || strcmp(clause->preposition, clause[-1].preposition) != 0) {
            text_append(text, " %s", clause->preposition);
        }
        text_append(text, " %s", clause->text.text);
    }
}

static void say_advice(TextBuffer *text, const Fairshare__V1__Advice *advice, const QueuedJob *job)
{
    const Fairshare__V1__ChangeEvent *change = advice->change;
    bool moves = text_is_given(change->partition) || text_is_given(change->job_class);
    text_append(text, "It would start now");
    if (moves) {
        text_append(text, " in %s %s%s", text_is_given(change->partition) ? "partition" : "class",
                    change->partition, change->job_class);
    }
    Clauses clauses = clauses_of(advice, job);
    say_clauses(text, &clauses);
    ARRAY_FREE(clauses);
    if (moves) {
        text_append(text, ", for a charge of %s core-hours",
                    units_format_core_hours(advice->charge).text);
    }
    text_append(text, ".%s",
                advice->shrinks ? " That gap shrinks by the second, so leave a margin." : "");
}

/* --- The whole explanation --- */

static void say_position(TextBuffer *text, const Message *message)
{
    const QueuedJob *job = message->job;
    if (text_is_given(job->id)) {
        text_append(text, "Job %s is", job->id);
    } else {
        text_append(text, "The job would be");
    }
    text_append(text, " number %s of %s pending in partition %s.",
                units_format_count(job->position).text,
                units_format_count(message->pending_jobs).text, job->partition);
    if (message->blocked_ahead > 0 && (Action)job->action != ACTION_BLOCKED) {
        text_append(text, " Of those before it, %s %s blocked and can be ignored.",
                    units_format_count(message->blocked_ahead).text,
                    message->blocked_ahead == 1 ? "is" : "are");
    }
}

/* A job that reaches order.max_wait passes only the jobs that the policy has put ahead of it. */
static void say_max_wait(TextBuffer *text, const Message *message)
{
    bool passes_any = false;
    for (size_t i = 0; i < message->n_leads; i++) {
        OrderKey key = (OrderKey)message->leads[i]->key;
        passes_any = passes_any || (key > KEY_MAX_WAIT && key != KEY_SUBMISSION);
    }
    if (message->overdue_time != 0 && passes_any && !action_starts((Action)message->job->action)) {
        text_append(text, "If it still waits ");
        say_when(text, message->overdue_time, message->time);
        text_append(text, ", it goes ahead of jobs that have waited less.");
    }
}

static void say_forecast(TextBuffer *text, const Message *message)
{
    const Fairshare__V1__StartForecast *forecast = message->job->forecast;
    int64_t now = message->time;
    if (forecast == NULL || action_starts((Action)message->job->action) ||
        (Reason)message->job->reason == REASON_MANAGER ||
        (forecast->expected_time == 0 && forecast->horizon <= now)) {
        return;
    }
    if (forecast->expected_time == 0) {
        text_append(
            text, "It is not expected to start within %s, which is as far as the forecast looked.",
            units_format_rough_duration(forecast->horizon - now).text);
    } else if (forecast->expected_time <= now) {
        text_append(text, "It is expected to start at any moment.");
    } else {
        text_append(text, "It is expected to start ");
        say_when(text, forecast->expected_time, now);
        text_append(text, ".");
    }
    if (forecast->late_time > forecast->early_time) {
        text_append(text, " The wait is likely to be between %s and %s.",
                    units_format_rough_duration(forecast->early_time - now).text,
                    units_format_rough_duration(forecast->late_time - now).text);
    }
    if (forecast->time == now) {
        text_append(text, " This forecast is new.");
    } else {
        text_append(text, " This forecast is %s old.",
                    units_format_rough_duration(now - forecast->time).text);
    }
}

static void add_sentence(Arena *arena, Message *message, TextBuffer *text)
{
    if (text->count > 0) {
        MESSAGE_APPEND_TEXT(arena, message, sentences, text->items);
        text->count = 0;
    }
}

void sentences_write(Arena *arena, Message *message)
{
    TextBuffer text = {0};
    say_position(&text, message);
    add_sentence(arena, message, &text);
    say_action(&text, message);
    add_sentence(arena, message, &text);
    for (size_t i = 0; i < message->n_leads && !action_starts((Action)message->job->action); i++) {
        say_lead(&text, message, i);
        add_sentence(arena, message, &text);
    }
    for (size_t i = 0;
         i < message->n_partition_leads && !action_starts((Action)message->job->action); i++) {
        say_partition_lead(&text, message->partition_leads[i]);
        add_sentence(arena, message, &text);
    }
    say_max_wait(&text, message);
    add_sentence(arena, message, &text);
    say_forecast(&text, message);
    add_sentence(arena, message, &text);
    for (size_t i = 0; i < message->n_advice; i++) {
        say_advice(&text, message->advice[i], message->job);
        add_sentence(arena, message, &text);
    }
    Action action = (Action)message->job->action;
    if (message->n_advice == 0 && (action == ACTION_RESERVED || action == ACTION_WAITING)) {
        MESSAGE_APPEND(arena, message, sentences,
                       message->job->size->n_named > 0
                           ? "No change that was tried would start it now."
                           : "No shorter time limit or smaller size would start it now.");
    }
    ARRAY_FREE(text);
}
