#include "tests/benchmark/nodes/journal.h"

void node_planner_free(NodePlanner *planner)
{
    if (planner != NULL) {
        samples_free(&planner->plans);
        samples_free(&planner->drains);
        planner->free(planner);
    }
}

void node_planner_note_bytes(NodePlanner *planner, double bytes)
{
    planner->bytes[0] = planner->bytes[1];
    planner->bytes[1] = bytes;
}

static bool repeat_plan(NodePlanner *planner, int64_t digest, double *seconds)
{
    Offers offers = {0};
    bool is_right = planner->plan(planner, &offers);
    if (is_right && !planner->is_over) {
        size_t count = planner->plans.seconds.count;
        *seconds += planner->plans.seconds.items[count - 1];
        is_right = offers_digest(&offers) == digest ||
                   FAIL(planner->error, ERROR_INTERNAL,
                        "the %zu offers of plan %zu differ from the engine's in process",
                        offers.all.count, count);
    }
    offers_free(&offers);
    return is_right;
}

bool journal_repeat(const Journal *journal, NodePlanner *planner, int time_limit)
{
    double seconds = 0;
    ARRAY_FOREACH(const NodeStep, step, journal->steps) {
        if (!(step->kind == NODE_STEP_PLAN ? repeat_plan(planner, step->value, &seconds)
                                           : planner->apply(planner, *step))) {
            return false;
        }
        if (planner->is_over || seconds > time_limit) {
            break;
        }
    }
    return true;
}

void journal_free(Journal *journal)
{
    machine_free(&journal->machine);
    ARRAY_FREE(journal->shapes);
    ARRAY_FREE(journal->jobs);
    ARRAY_FREE(journal->pieces);
    ARRAY_FREE(journal->steps);
}

size_t journal_project_of(const Journal *journal, size_t user)
{
    return user % journal->project_count;
}

Fraction journal_recovery_rate(const Journal *journal)
{
    const int64_t *capacity = journal->machine.capacity.of;
    int64_t width = capacity[RESOURCE_CORES] + GPU_WEIGHT * capacity[RESOURCE_GPUS];
    return fraction_make((uint64_t)width, journal->project_count);
}

ShortText journal_job_id(size_t job)
{
    return units_format_name("", (int64_t)job);
}

ShortText journal_user_name(size_t user)
{
    return units_format_name("u", (int64_t)user);
}

ShortText journal_project_name(size_t project)
{
    return units_format_name("p", (int64_t)project);
}

void offers_add(Offers *offers, size_t job, int64_t start_time)
{
    ARRAY_PUSH(offers->all, ((Offer){job, start_time, .first_piece = offers->pieces.count}));
}

void offers_add_piece(Offers *offers, size_t node, Resources size)
{
    size.of[RESOURCE_NODES] = 0;
    ARRAY_PUSH(offers->pieces, ((Piece){node, size}));
    offers->all.items[offers->all.count - 1].piece_count++;
}

static void mix(uint64_t *digest, uint64_t number)
{
    *digest = (*digest ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    *digest ^= *digest >> 29;
}

int64_t offers_digest(const Offers *offers)
{
    uint64_t digest = 1;
    ARRAY_FOREACH(const Offer, offer, offers->all) {
        mix(&digest, offer->job);
        mix(&digest, (uint64_t)offer->start_time);
        mix(&digest, offer->piece_count);
    }
    ARRAY_FOREACH(const Piece, piece, offers->pieces) {
        mix(&digest, piece->node);
        for (int i = 0; i < RESOURCE_COUNT; i++) {
            mix(&digest, (uint64_t)piece->size.of[i]);
        }
    }
    return (int64_t)digest;
}

void offers_clear(Offers *offers)
{
    offers->all.count = 0;
    offers->pieces.count = 0;
}

void offers_free(Offers *offers)
{
    ARRAY_FREE(offers->all);
    ARRAY_FREE(offers->pieces);
}
