/* What the plan does with the job, and what keeps it from starting. */
#include "daemon/explain/sentences.h"

#include "daemon/api/messages.h"
#include "lib/engine/model/limits.h"
#include "lib/engine/plan/plan.h"

typedef Fairshare__V1__Explanation Message;
typedef Fairshare__V1__QueuedJob QueuedJob;

#define NEVER " As it is, it will never start."

static void say_shortage(TextBuffer *text, const Message *message)
{
    Resource lacking = RESOURCE_CORES;
    while (strcmp(resource_name(lacking), message->lacking) != 0) {
        lacking++;
    }
    int64_t room = resources_of(message->free).of[lacking];
    text_append(text, "It needs %s, but the partition has ",
                resource_describe(lacking, resources_of(message->job->size).of[lacking]).text);
    if (room > 0) {
        text_append(text, "only %s left for it.", resource_describe(lacking, room).text);
    } else {
        text_append(text, "none left for it.");
    }
}

static void say_obstacle(TextBuffer *text, const QueuedJob *obstacle)
{
    if (obstacle == NULL) {
        text_append(text, "a job of another project");
        return;
    }
    text_append(text, "job %s (%s of %s, %s)", obstacle->id, obstacle->user, obstacle->project,
                resource_describe(RESOURCE_CORES, obstacle->size->cores).text);
}

/* The reason for a booking or a suspension may be a sentence of its own. */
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
    bool is_ahead = booking->start_time > message->time;
    if (is_ahead) {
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
    text_append(text, ", which %s ", is_ahead ? "begins" : "ends");
    say_when(text, is_ahead ? booking->start_time : booking->end_time, message->time);
    text_append(text, "%s", booking->reason[0] != '\0' ? ": " : "");
    say_with_full_stop(text, booking->reason);
}

static ShortText describe_amount(LimitKind kind, int64_t amount)
{
    switch (kind) {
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

static void say_excess(TextBuffer *text, const Fairshare__V1__Excess *excess)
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
                describe_amount(kind, excess->most).text,
                kind < LIMIT_TOTAL_COUNT ? "at a time" : "per job", excess->scope);
    if (excess->asked > excess->most) {
        text_append(text, ", since it asks for %s." NEVER,
                    describe_amount(kind, excess->asked).text);
    } else {
        text_append(text, ", with %s in use. It must wait for other jobs to end.",
                    units_format_count(excess->used).text);
    }
}

/* What ends a block. */
static const char *way_out(Reason reason)
{
    switch (reason) {
    case REASON_TIME_LIMIT:
    case REASON_TOO_LARGE:
        return NEVER;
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
        say_obstacle(text, message->obstacle);
        text_append(text, ", which is reserved to start ");
        say_when(text, message->obstacle_time, message->time);
        text_append(text, ".");
        break;
    case REASON_BACKFILL_OFF:
        text_append(text, "Enough is free, but backfill is off, so it may not pass ");
        say_obstacle(text, message->obstacle);
        text_append(text, ".");
        break;
    case REASON_BOOKING:
        say_booking(text, message);
        break;
    case REASON_LIMIT:
        say_excess(text, message->excess);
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
    text_append(text, "%s", way_out(reason));
}

void say_action(TextBuffer *text, const Message *message)
{
    Action action = (Action)message->job->action;
    if (action_starts(action)) {
        text_append(text, "It can start now%s.%s",
                    action == ACTION_BACKFILL ? ", by backfill: it delays no reserved job" : "",
                    text_is_given(message->job->id) ? " It waits only for the resource manager."
                                                    : "");
        return;
    }
    say_cause(text, message);
    if (action == ACTION_RESERVED) {
        text_append(text, " It is reserved to start ");
        say_when(text, message->job->start_time, message->time);
        text_append(text, ": sooner if jobs end early, and later if others go ahead of it.");
    }
}
