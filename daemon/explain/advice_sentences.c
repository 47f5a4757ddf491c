/* What would help. */
#include "daemon/explain/sentences.h"

#include "daemon/messages.h"

static const char *next_link(int *clauses)
{
    return (*clauses)++ == 0 ? " " : " and ";
}

/* Those that change the job's shape. */
static void say_cuts(Paragraph *text, const Fairshare__V1__ChangeEvent *change, int *clauses)
{
    OptionalAmount size[RESOURCE_COUNT];
    resources_edit_of(change->size, size);
    for (Resource resource = RESOURCE_CORES; resource < RESOURCE_COUNT; resource++) {
        if (size[resource].given) {
            paragraph_add(text, "%swith at most %s", next_link(clauses),
                          resource_describe(resource, size[resource].value).text);
        }
    }
    if (OPTIONAL_FIELD(change, time_limit).given) {
        paragraph_add(text, "%swith a time limit of at most %s", next_link(clauses),
                      units_format_duration(change->time_limit).text);
    }
}

void say_advice(Paragraph *text, const Fairshare__V1__Explanation *explanation,
                const Fairshare__V1__Advice *advice)
{
    const Fairshare__V1__ChangeEvent *change = advice->change;
    int clauses = 0;
    paragraph_add(text, "It would start now");
    if (advice->release) {
        paragraph_add(text, "%sif it were released", next_link(&clauses));
    }
    if (OPTIONAL_FIELD(change, not_before).given) {
        paragraph_add(text, "%swithout its not-before time", next_link(&clauses));
    }
    say_cuts(text, change, &clauses);
    if (OPTIONAL_FIELD(change, priority).given) {
        paragraph_add(text, "%swith a job priority of %d", next_link(&clauses), change->priority);
    }
    if (text_is_given(change->partition) || text_is_given(change->job_class)) {
        paragraph_add(text, "%sin %s %s%s, for a charge of %s core-hours", next_link(&clauses),
                      text_is_given(change->partition) ? "partition" : "class", change->partition,
                      change->job_class, units_format_core_hours(advice->charge).text);
    }
    paragraph_add(text, ".");
    bool ends_at_obstacle = OPTIONAL_FIELD(change, time_limit).given &&
                            explanation->time + change->time_limit == explanation->obstacle_time;
    if (ends_at_obstacle) {
        paragraph_add(text, " That gap shrinks by the second, so leave a margin.");
    }
}
