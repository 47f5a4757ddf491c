/* What would help. */
#include "daemon/explain/sentences.h"

#include "daemon/api/messages.h"

enum {
    CLAUSES_MAX = RESOURCE_COUNT + 4, /* and a hold, a not-before time, a limit and a priority */
};

typedef struct {
    ShortText items[CLAUSES_MAX];
    size_t count;
} Clauses;

static void add_clause(Clauses *clauses, ShortText clause)
{
    clauses->items[clauses->count++] = clause;
}

static Clauses clauses_of(const Fairshare__V1__Advice *advice)
{
    const Fairshare__V1__ChangeEvent *change = advice->change;
    Clauses clauses = {0};
    OptionalAmount size[RESOURCE_COUNT];
    resources_edit_of(change->size, size);
    for (Resource resource = RESOURCE_CORES; resource < RESOURCE_COUNT; resource++) {
        if (size[resource].given) {
            ShortText amount = resource_describe(resource, size[resource].value);
            add_clause(&clauses, units_format("at most %s", amount.text));
        }
    }
    if (OPTIONAL_FIELD(change, time_limit).given) {
        ShortText limit = units_format_duration(change->time_limit);
        add_clause(&clauses, units_format("a time limit of at most %s", limit.text));
    }
    if (OPTIONAL_FIELD(change, priority).given) {
        add_clause(&clauses, units_format("a job priority of %d", change->priority));
    }
    if (OPTIONAL_FIELD(change, not_before).given) {
        add_clause(&clauses, units_format("its not-before time cleared"));
    }
    if (advice->release) {
        add_clause(&clauses, units_format("its hold released"));
    }
    return clauses;
}

void say_advice(TextBuffer *text, const Fairshare__V1__Advice *advice)
{
    const Fairshare__V1__ChangeEvent *change = advice->change;
    bool moves = text_is_given(change->partition) || text_is_given(change->job_class);
    text_append(text, "It would start now");
    if (moves) {
        text_append(text, " in %s %s%s", text_is_given(change->partition) ? "partition" : "class",
                    change->partition, change->job_class);
    }
    Clauses clauses = clauses_of(advice);
    for (size_t i = 0; i < clauses.count; i++) {
        const char *link = i + 1 < clauses.count ? "," : " and";
        text_append(text, "%s %s", i == 0 ? " with" : link, clauses.items[i].text);
    }
    if (moves) {
        text_append(text, ", for a charge of %s core-hours",
                    units_format_core_hours(advice->charge).text);
    }
    text_append(text, ".%s",
                advice->shrinks ? " That gap shrinks by the second, so leave a margin." : "");
}
