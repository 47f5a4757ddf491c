#include "lib/plan/reason.h"

#include <stdarg.h>
#include <stdio.h>

static ReasonText say(const char *format, ...) __attribute__((format(printf, 1, 2)));

static ReasonText say(const char *format, ...)
{
    ReasonText result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof(result.text), format, arguments);
    va_end(arguments);
    return result;
}

static ReasonText describe_shortfall(const Job *job, Resources room, const char *holder)
{
    Resource lacking = resources_lacking(&job->shape.size, &room);
    return say("needs %s; %s %s", resource_describe(lacking, job->shape.size.of[lacking]).text,
               holder, resource_describe(lacking, room.of[lacking]).text);
}

static ReasonText describe_time_limit(const Job *job)
{
    int64_t longest = job_longest_limit(job);
    return say("asks for %s; its %s allows %s", units_format_duration(job->shape.time_limit).text,
               longest == job->job_class->spec.max_time ? "class" : "partition",
               units_format_duration(longest).text);
}

ReasonText reason_describe(const Decision *decision)
{
    const Job *job = decision->job;
    switch (decision->reason) {
    case REASON_NONE:
        break;
    case REASON_HELD:
        return say("held");
    case REASON_NOT_BEFORE:
        return say("not before %s", units_format_time(job->not_before).text);
    case REASON_TIME_LIMIT:
        return describe_time_limit(job);
    case REASON_TOO_LARGE:
        return describe_shortfall(job, partition_configured_room(job->partition),
                                  "the partition has");
    case REASON_UNAVAILABLE:
        return describe_shortfall(job, partition_available_room(job->partition),
                                  "the partition is down to");
    case REASON_RESOURCES:
        return say("waits for %s", resource_name(decision->lacking));
    case REASON_RESERVATION:
        return say("would delay a reserved job");
    case REASON_BACKFILL_OFF:
        return say("backfill is off");
    case REASON_EXHAUSTED:
        return say("no allocation is left");
    }
    return (ReasonText){""};
}
