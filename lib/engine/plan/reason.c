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

static Sentence describe_limit(const LimitCheck *check)
{
    LimitKind kind = check->kind;
    ScopeText scope = limit_scope_describe(&check->limits->scope);
    bool is_memory = check->resource != NULL && strcmp(check->resource, "memory") == 0;
    LimitKind unit = is_memory ? LIMIT_JOB_MEMORY : kind;
    ShortText most = limit_format_amount(unit, check->most);
    ShortText asked = limit_format_amount(unit, check->asked);
    const char *name = check->resource != NULL ? check->resource : limit_kind_name(kind);
    if (limit_kind_is_on_total(kind)) {
        return sentence_format("%s: %s of %s used%s%s (limit of %s)", name,
                               limit_format_amount(unit, check->used).text, most.text,
                               check->is_placed ? ", and it would hold " : "",
                               check->is_placed ? asked.text : "", scope.text);
    }
    return sentence_format("%s%s: %s is over %s (limit of %s)", name,
                           check->resource != NULL ? " per job" : "", asked.text, most.text,
                           scope.text);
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
        return describe_limit(&decision->limit_check);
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
