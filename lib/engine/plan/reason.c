#include <inttypes.h>

#include "lib/engine/plan/plan.h"
#include "lib/engine/plan/shortage.h"

/* Most jobs of a long queue have these simple reasons, and printf would take a tenth of a listing's
 * time. */
static Sentence join(const char *first, const char *second)
{
    Sentence result;
    stpcpy(stpcpy(result.text, first), second);
    return result;
}

static Sentence describe_shortfall(const Job *job, Resources bound, const char *holder)
{
    Resource lacking = resources_lacking(&job->shape.size, &bound);
    if (partition_has_nodes(job->partition) || lacking == RESOURCE_COUNT) {
        return join(shortage_describe_when_idle(job_request(job)), "");
    }
    return sentence_format("needs %s; %s %s",
                           resource_describe(lacking, job->shape.size.of[lacking]).text, holder,
                           resource_describe(lacking, bound.of[lacking]).text);
}

static Sentence describe_time_limit(const Job *job)
{
    int64_t longest = job_longest_limit(job);
    return sentence_format("asks for %s; its %s allows %s",
                           units_format_duration(job->shape.time_limit).text,
                           longest == job->job_class->spec.max_time ? "class" : "partition",
                           units_format_duration(longest).text);
}

static Sentence describe_limit(const Job *job, const LimitCheck *check)
{
    LimitKind kind = check->kind;
    ScopeText scope = limit_scope_describe(&check->limits->scope);
    ShortText most = limit_format_amount(kind, check->limits->most[kind].value);
    if (kind < LIMIT_KINDS_ON_TOTALS) {
        return sentence_format("%s: %s of %s used (limit of %s)", limit_kind_name(kind),
                               units_format_count(check->used).text, most.text, scope.text);
    }
    int64_t asked = limit_check_asked(job, kind);
    return sentence_format("%s: %s is over %s (limit of %s)", limit_kind_name(kind),
                           limit_format_amount(kind, asked).text, most.text, scope.text);
}

static Sentence describe_closed_scope(const LimitCheck *check)
{
    const Limits *limits = check->limits;
    ScopeText scope = limit_scope_describe(&limits->scope);
    if (check->reason == REASON_PROJECT_NOT_STARTED) {
        return sentence_format("%s starts at %s", scope.text,
                               units_format_time(limits->dates.from).text);
    }
    if (check->reason == REASON_PROJECT_ENDED) {
        return sentence_format("%s ended at %s", scope.text,
                               units_format_time(limits->dates.until).text);
    }
    return sentence_format("%s is suspended", scope.text);
}

static Sentence describe_booking(const Booking *booking)
{
    return sentence_format("booking %" PRId64 ": %s%s, %s to %s", booking->id,
                           booking->project != NULL ? "for " : "downtime",
                           booking->project != NULL ? booking->project->entity.name : "",
                           units_format_time(booking->span.from).text,
                           units_format_time(booking->span.until).text);
}

static Sentence describe_manager_wait(const ManagerWait *wait)
{
    if (wait->expected_start == 0) {
        return join(wait->reason, "");
    }
    return sentence_format("%s (expected to start at %s)", wait->reason,
                           units_format_time(wait->expected_start).text);
}

Sentence reason_describe(const Decision *decision)
{
    const Job *job = decision->job;
    switch (decision->reason) {
    case REASON_NONE:
        break;
    case REASON_HELD:
        return join("held", "");
    case REASON_NOT_BEFORE:
        return sentence_format("not before %s", units_format_time(job->not_before).text);
    case REASON_TIME_LIMIT:
        return describe_time_limit(job);
    case REASON_TOO_LARGE:
        return describe_shortfall(job, partition_configured(job->partition), "the partition has");
    case REASON_UNAVAILABLE:
        return describe_shortfall(job, partition_available(job->partition),
                                  "the partition is down to");
    case REASON_RESOURCES:
        return join("waits for ", decision->lacking);
    case REASON_RESERVATION:
        return join("would delay a reserved job", "");
    case REASON_BACKFILL_OFF:
        return join("backfill is off", "");
    case REASON_EXHAUSTED:
        return join("no allocation is left", "");
    case REASON_LIMIT:
        return describe_limit(job, &decision->limit_check);
    case REASON_SUSPENDED:
    case REASON_PROJECT_NOT_STARTED:
    case REASON_PROJECT_ENDED:
        return describe_closed_scope(&decision->limit_check);
    case REASON_MANAGER:
        return describe_manager_wait(job->manager_wait);
    case REASON_BOOKING:
        return describe_booking(decision->booking);
    }
    return (Sentence){""};
}
