/* The job index answers as a scan of a sorted array does, while it grows and drains. */
#include "lib/engine/model/job.h"
#include "lib/engine/queue/job_index.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/random.h"

enum {
    SIZE_MAX_OF_JOB = 40,
    LIMIT_MAX_OF_JOB = 100,
};

typedef enum {
    ARRIVAL_IN_ORDER,
    ARRIVAL_REVERSED,
    ARRIVAL_SCATTERED,
} Arrival;

typedef struct {
    IndexKey key;
    Job *job;
} Item;

typedef struct {
    int seed;
    Random random;
    int64_t serial;
    JobIndex index;
    ARRAY(Item) sorted;
} Trial;

static bool comes_after(IndexKey a, IndexKey b)
{
    if (a.major != b.major) {
        return a.major > b.major;
    }
    return a.submit_time != b.submit_time ? a.submit_time > b.submit_time : a.serial > b.serial;
}

/* Wide jobs are mostly short, so that a page has more extremes than it has corners. */
static Shape pick_shape(Random *random)
{
    Shape shape = {0};
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        shape.size.of[i] = random_between(random, i == RESOURCE_CORES, SIZE_MAX_OF_JOB);
    }
    int64_t longest = LIMIT_MAX_OF_JOB - 2 * shape.size.of[RESOURCE_CORES];
    shape.time_limit = random_between(random, longest / 2, longest);
    return shape;
}

static void insert_one(Trial *trial, Arrival arrival)
{
    Item item = {.key.serial = ++trial->serial, .job = job_create("job")};
    item.key.submit_time = arrival == ARRIVAL_REVERSED ? -trial->serial : trial->serial / 3;
    if (arrival == ARRIVAL_SCATTERED) {
        item.key.major = random_between(&trial->random, -1, 1);
        item.key.submit_time = random_between(&trial->random, -trial->serial, trial->serial);
    }
    item.job->shape = pick_shape(&trial->random);
    job_index_insert(&trial->index, item.key, item.job);

    size_t position = trial->sorted.count;
    while (position > 0 && comes_after(trial->sorted.items[position - 1].key, item.key)) {
        position--;
    }
    ARRAY_INSERT(trial->sorted, position, item);
}

static void remove_one(Trial *trial, bool from_front)
{
    size_t position = from_front ? 0 : random_index(&trial->random, trial->sorted.count);
    job_index_remove(&trial->index, trial->sorted.items[position].key);
    job_free(trial->sorted.items[position].job);
    ARRAY_REMOVE(trial->sorted, position);
}

static Fit pick_fit(Random *random)
{
    Fit fit = {0};
    FitStep step = {0};
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        step.bound.of[i] = random_between(random, 4, SIZE_MAX_OF_JOB);
    }
    for (int64_t steps = random_between(random, 1, 5); steps > 0; steps--) {
        ARRAY_PUSH(fit, step);
        step.after += random_between(random, 1, 25);
        step.bound.of[random_index(random, RESOURCE_COUNT)] -= random_between(random, 1, 10);
    }
    return fit;
}

static bool is_admitted(const Fit *fit, const Shape *shape)
{
    for (size_t i = 0; fit != NULL && i < fit->count; i++) {
        const FitStep *step = &fit->items[i];
        for (int j = 0; shape->time_limit > step->after && j < RESOURCE_COUNT; j++) {
            if (shape->size.of[j] > 0 && shape->size.of[j] > step->bound.of[j]) {
                return false;
            }
        }
    }
    return true;
}

static void compare_search(Trial *trial, IndexKey after, const Fit *fit)
{
    IndexKey cursor = after;
    size_t steps = 0;
    for (size_t i = 0; i < trial->sorted.count; i++) {
        const Item *item = &trial->sorted.items[i];
        if (comes_after(item->key, after) && is_admitted(fit, &item->job->shape) &&
            job_index_next(&trial->index, &cursor, fit, &steps) != item->job) {
            ck_abort_msg("seed %d: the index misses the job at place %zu", trial->seed, i);
        }
    }
    ck_assert_msg(job_index_next(&trial->index, &cursor, fit, &steps) == NULL,
                  "seed %d: the index has a job too many", trial->seed);
}

static void compare_searches(Trial *trial)
{
    compare_search(trial, INDEX_KEY_FIRST, NULL);
    for (int i = 0; i < 4; i++) {
        Fit fit = pick_fit(&trial->random);
        int64_t time = random_between(&trial->random, -trial->serial, trial->serial / 3);
        compare_search(trial, i % 2 == 0 ? INDEX_KEY_FIRST : (IndexKey){.submit_time = time}, &fit);
        ARRAY_FREE(fit);
    }
}

START_TEST(index_matches_a_sorted_array)
{
    static const int64_t batch_sizes[] = {3, 40, 200, 900};
    Trial trial = {.seed = _i, .random = {(uint64_t)_i}};
    Random *random = &trial.random;
    int64_t batch_size = batch_sizes[(size_t)_i % COUNT_OF(batch_sizes)];
    for (int round = 0; round < 16; round++) {
        Arrival arrival = (Arrival)random_between(random, ARRIVAL_IN_ORDER, ARRIVAL_SCATTERED);
        for (int64_t left = random_between(random, 1, batch_size); left > 0; left--) {
            insert_one(&trial, arrival);
        }
        compare_searches(&trial);

        bool from_front = random_one_in(random, 2);
        size_t most = round % 8 == 7 ? trial.sorted.count : trial.sorted.count / 3 + 1;
        for (size_t left = random_index(random, most + 1); left > 0; left--) {
            remove_one(&trial, from_front);
        }
        compare_searches(&trial);
    }
    while (trial.sorted.count > 0) {
        remove_one(&trial, false);
    }
    ck_assert_msg(trial.index.root == NULL, "seed %d: an empty index keeps pages", trial.seed);
    ARRAY_FREE(trial.sorted);
}

Suite *index_property_suite(void)
{
    Suite *suite = suite_create("index_property");
    suite_add_seeded(suite, index_matches_a_sorted_array, 16);
    return suite;
}
