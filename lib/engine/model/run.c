#include "lib/engine/model/run.h"

Run *run_copy(const Run *run)
{
    Run *copy = memory_new(1, sizeof(*copy));
    *copy = *run;
    copy->lineage = lineage_copy(&run->lineage);
    copy->placement = placement_copy(run->placement);
    copy->resources = resource_list_copy(&run->resources);
    copy->saved_suspensions = 0;
    memset(&copy->suspensions, 0, sizeof(copy->suspensions));
    for (size_t i = 0; i < run->suspensions.count; i++) {
        ARRAY_PUSH(copy->suspensions, run->suspensions.items[i]);
    }
    copy->posted = (MonthUsages){0};
    for (size_t i = 0; i < run->posted.count; i++) {
        ARRAY_PUSH(copy->posted, run->posted.items[i]);
    }
    return copy;
}

void run_free(Run *run)
{
    if (run != NULL) {
        lineage_free(&run->lineage);
        placement_free(run->placement);
        resource_list_free(&run->resources);
        ARRAY_FREE(run->suspensions);
        ARRAY_FREE(run->posted);
        free(run);
    }
}

Span run_active_span(const Run *run, size_t index, int64_t time)
{
    int64_t from = run->start_time;
    if (index > 0) {
        from = amount_max(from, run->suspensions.items[index - 1].until);
    }
    int64_t until = index < run->suspensions.count ? run->suspensions.items[index].from : time;
    return (Span){amount_min(from, time), amount_min(amount_max(until, from), time)};
}

int64_t run_seconds(const Run *run, int64_t time)
{
    int64_t seconds = 0;
    for (size_t i = 0; i <= run->suspensions.count; i++) {
        Span span = run_active_span(run, i, time);
        seconds += span.until - span.from;
    }
    return seconds;
}

int64_t run_usage(const Run *run, int64_t time)
{
    return width_usage(run->width, run_seconds(run, time));
}

int64_t run_usage_within(const Run *run, Span span)
{
    return width_usage_between(run->width, run_seconds(run, span.from),
                               run_seconds(run, span.until));
}

/* The time of the start, or of the latest suspension or resumption. */
static int64_t last_change(const Run *run)
{
    if (run->suspensions.count == 0) {
        return run->start_time;
    }
    const Span *last = &run->suspensions.items[run->suspensions.count - 1];
    return amount_max(run->start_time, last->until != TIME_NEVER ? last->until : last->from);
}

int64_t run_time_of_limit(const Run *run, int64_t time_limit)
{
    int64_t resumed = last_change(run);
    return resumed + time_limit - run_seconds(run, resumed);
}

bool run_is_suspended(const Run *run)
{
    size_t count = run->suspensions.count;
    return count > 0 && run->suspensions.items[count - 1].until == TIME_NEVER;
}

/* Returns the suspension for editing, and notes that the store must write it again. */
static Span *edit_suspension(Run *run, size_t index)
{
    if (index < run->saved_suspensions) {
        run->saved_suspensions = index;
    }
    return &run->suspensions.items[index];
}

static void insert_suspension(Run *run, size_t index, Span span)
{
    ARRAY_INSERT(run->suspensions, index, span);
    edit_suspension(run, index);
}

/* How many suspensions begin at or before `time`. Usually all of them do. */
static size_t count_begun(const Run *run, int64_t time)
{
    size_t count = run->suspensions.count;
    while (count > 0 && run->suspensions.items[count - 1].from > time) {
        count--;
    }
    return count;
}

static bool is_summed(const Run *run, int64_t time)
{
    return time >= run->summed.from && time < run->summed.until;
}

/* A suspension whose resumption is not known yet lasts until the next known suspension. */
static bool suspend_at(Run *run, int64_t time)
{
    size_t next = count_begun(run, time);
    Span previous = next > 0 ? run->suspensions.items[next - 1] : (Span){-1, -1};
    if (previous.from == time || is_summed(run, time)) {
        return false;
    }
    if (time < previous.until) {
        edit_suspension(run, next - 1)->until = time;
        insert_suspension(run, next, (Span){time, previous.until});
    } else if (next == run->suspensions.count) {
        insert_suspension(run, next, (Span){time, TIME_NEVER});
    } else if (run->suspensions.items[next].from == run->suspensions.items[next].until) {
        edit_suspension(run, next)->from = time;
    } else {
        insert_suspension(run, next, (Span){time, run->suspensions.items[next].from});
    }
    return true;
}

static bool resume_at(Run *run, int64_t time)
{
    bool is_within_sum = is_summed(run, time - 1);
    if (is_within_sum) {
        /* Such a resumption can only end a suspension that began before the summed span. */
        time = run->summed.from;
    }
    size_t next = count_begun(run, is_within_sum ? time - 1 : time);
    Span previous = next > 0 ? run->suspensions.items[next - 1] : (Span){-1, -1};
    if (previous.until == time ||
        (next > 1 && run->suspensions.items[next - 2].until == time && previous.from == time)) {
        return false;
    }
    if (time > previous.until) {
        if (!is_within_sum) {
            insert_suspension(run, next, (Span){time, time});
        }
        return !is_within_sum;
    }
    edit_suspension(run, next - 1)->until = time;
    int64_t following =
        next < run->suspensions.count ? run->suspensions.items[next].from : TIME_NEVER;
    if (previous.until != following) {
        insert_suspension(run, next, (Span){previous.until, previous.until});
    }
    return true;
}

static bool set_suspended(Run *run, bool is_suspended, int64_t now)
{
    if (is_suspended == run_is_suspended(run)) {
        return false;
    }
    int64_t time = amount_max(now, last_change(run));
    if (is_suspended) {
        insert_suspension(run, run->suspensions.count, (Span){time, TIME_NEVER});
    } else {
        edit_suspension(run, run->suspensions.count - 1)->until = time;
    }
    return true;
}

bool run_pause(Run *run, bool suspends, int64_t time, bool is_dated)
{
    if (!is_dated) {
        return set_suspended(run, suspends, time);
    }
    return suspends ? suspend_at(run, time) : resume_at(run, time);
}

void run_copy_pauses(Run *run, const Run *other)
{
    for (size_t i = 0; i < other->suspensions.count; i++) {
        Span span = other->suspensions.items[i];
        if (span.from >= run->start_time && span.from < span.until) {
            suspend_at(run, span.from);
        }
        bool is_last = i + 1 == other->suspensions.count;
        int64_t following = is_last ? TIME_NEVER : other->suspensions.items[i + 1].from;
        if (span.until > run->start_time && span.until != following) {
            resume_at(run, span.until);
        }
    }
    if (other->summed.until > run->start_time) {
        run->summed = (Span){amount_max(other->summed.from, run->start_time), other->summed.until};
    }
}

int64_t run_suspended_within(const Run *run, Span window)
{
    int64_t active = run_seconds(run, window.until) - run_seconds(run, window.from);
    return window.until - window.from - active;
}

/* Removes the suspensions within the window. Returns the position of the window in the list. */
static size_t clear_suspensions(Run *run, Span window)
{
    Run old = *run;
    memset(&run->suspensions, 0, sizeof(run->suspensions));
    run->saved_suspensions = 0;
    size_t position = 0;
    for (size_t i = 0; i < old.suspensions.count; i++) {
        Span span = old.suspensions.items[i];
        if (span.from < window.from) {
            ARRAY_PUSH(run->suspensions, ((Span){span.from, amount_min(span.until, window.from)}));
            position++;
        }
        if (span.from >= window.until || (span.until > window.until && span.until != TIME_NEVER)) {
            ARRAY_PUSH(run->suspensions, ((Span){amount_max(span.from, window.until), span.until}));
        }
    }
    ARRAY_FREE(old.suspensions);
    return position;
}

void run_sum_suspensions(Run *run, Span window, int64_t seconds)
{
    if (run_suspended_within(run, window) != seconds) {
        size_t position = clear_suspensions(run, window);
        insert_suspension(run, position, (Span){window.until - seconds, window.until});
    }
    if (run->summed.from < run->summed.until) {
        window.from = amount_min(window.from, run->summed.from);
        window.until = amount_max(window.until, run->summed.until);
    }
    run->summed = window;
}

void run_absorb(Run *run, const Run *part)
{
    run->start_time = amount_min(run->start_time, part->start_time);
    if (run_has_stated_end(part) && (part->end_time > run->end_time || !run_has_stated_end(run))) {
        run->end_time = part->end_time;
        run->outcome = part->outcome;
        run_set_assumed(run, ASSUMED_END, false);
        run_set_assumed(run, ASSUMED_UNCUT_END, run_assumes(part, ASSUMED_UNCUT_END));
    }
    for (size_t i = 0; i < part->suspensions.count; i++) {
        Span span = part->suspensions.items[i];
        if (span.from < span.until && !is_summed(part, span.from)) {
            suspend_at(run, span.from);
        }
        if (span.until != TIME_NEVER && !is_summed(part, span.until - 1)) {
            resume_at(run, span.until);
        }
    }
    Span window = part->summed;
    if (window.from < window.until) {
        run_sum_suspensions(run, window, run_suspended_within(part, window));
    }
}

void run_shift(Run *run, int64_t seconds)
{
    run->start_time += seconds;
    run->end_time += seconds;
    run->submit_time.value += run->submit_time.given ? seconds : 0;
    if (run->summed.from < run->summed.until) {
        run->summed = (Span){run->summed.from + seconds, run->summed.until + seconds};
    }
    for (size_t i = 0; i < run->suspensions.count; i++) {
        Span *span = edit_suspension(run, i);
        span->from += seconds;
        span->until += span->until != TIME_NEVER ? seconds : 0;
    }
}

ResourceList held_resources_list(const Placement *placement, const Resources *size,
                                 const ResourceList *asked)
{
    static const char *const names[RESOURCE_COUNT] = {"cores", GPU_NAME, "memory", "nodes"};
    ResourceSet held = placement != NULL ? placement_total(placement) : (ResourceSet){0};
    for (size_t i = 0; placement == NULL && i < asked->count; i++) {
        /* Of alternatives it is not known which one the run had. */
        const NamedAmount *item = &asked->items[i];
        if (strchr(item->name, '|') == NULL) {
            resource_list_add(&held.named, item->name, item->amount);
        } else if (!resource_name_is_gpu(item->name)) {
            Sentence resource = sentence_format("%.*s", (int)strcspn(item->name, ":"), item->name);
            resource_list_add(&held.named, resource.text, item->amount);
        }
    }
    size = held.size.of[RESOURCE_NODES] > 0 ? &held.size : size;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        if (size->of[i] > 0) {
            resource_list_add(&held.named, names[i], size->of[i]);
        }
    }
    return held.named;
}

ResourceList run_held(const Run *run)
{
    return run->is_uncounted
               ? (ResourceList){0}
               : held_resources_list(run->placement, &run->shape.size, &run->resources);
}

bool run_is_billed_alike(const Run *run, const Run *other)
{
    size_t count = run->suspensions.count;
    return run->start_time == other->start_time && run->end_time == other->end_time &&
           run->outcome == other->outcome && run->width.millionths == other->width.millionths &&
           placement_equal(run->placement, other->placement) &&
           run->partition == other->partition && lineage_equal(&run->lineage, &other->lineage) &&
           count == other->suspensions.count &&
           (count == 0 ||
            memcmp(run->suspensions.items, other->suspensions.items, count * sizeof(Span)) == 0);
}

bool run_only_grows(const Run *run, const Run *other)
{
    Run cut = *other;
    cut.end_time = amount_min(cut.end_time, run->end_time);
    cut.outcome = run->outcome;
    return run_is_billed_alike(run, &cut);
}

const char *outcome_name(Outcome outcome)
{
    static const char *const names[] = {
        [OUTCOME_NONE] = "",
        [OUTCOME_FINISHED] = "finished",
        [OUTCOME_CANCELLED] = "cancelled",
        [OUTCOME_REQUEUED] = "requeued",
        [OUTCOME_LOST] = "lost",
        [OUTCOME_MERGED] = "merged",
    };
    return names[outcome];
}

int64_t refund_limit(const Run *run, Span window)
{
    return run_usage_within(run, (Span){window.from, amount_min(window.until, run->end_time)});
}

bool refund_fits(const Run *run, const Run *corrected)
{
    return run->refund <= refund_limit(corrected, (Span){0, run->refund_until});
}

bool day_walk_next(DayWalk *walk, DayUsage *piece)
{
    for (; walk->span_index <= walk->run->suspensions.count; walk->span_index++) {
        Span span = run_active_span(walk->run, walk->span_index, walk->window.until);
        int64_t from = amount_max(span.from, walk->window.from);
        if (from < span.until) {
            piece->day = calendar_day(walk->calendar, from);
            int64_t day_end =
                amount_max(calendar_day_start(walk->calendar, piece->day + 1), from + 1);
            walk->window.from = amount_min(span.until, day_end);
            int64_t seconds = walk->seconds_before + from - span.from;
            walk->piece_seconds = walk->window.from - from;
            piece->usage =
                width_usage_between(walk->run->width, seconds, seconds + walk->piece_seconds);
            return true;
        }
        walk->seconds_before += span.until - span.from;
    }
    return false;
}
