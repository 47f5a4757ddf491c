/* The short form of fuzzing, which needs no libFuzzer: fuzz-short TARGET SEEDS
 *
 * It tests each file in the folder SEEDS, and then mutations of them that are the same on every
 * run. After a failure, the input is left in the folder that it names. */
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/common/memory.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

typedef struct {
    size_t size;
    uint8_t bytes[INPUT_SIZE_MAX];
} Sample;

typedef ARRAY(Sample) Samples;

static Samples read_seeds(const char *folder)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof(pattern), "%s/*", folder);
    glob_t paths;
    REQUIRE_OF(pattern, glob(pattern, 0, NULL, &paths) == 0);
    Samples seeds = {0};
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        FILE *file = fopen(paths.gl_pathv[i], "re");
        REQUIRE_OF(paths.gl_pathv[i], file != NULL);
        Sample seed;
        seed.size = fread(seed.bytes, 1, sizeof(seed.bytes), file);
        fclose(file);
        ARRAY_PUSH(seeds, seed);
    }
    globfree(&paths);
    return seeds;
}

/* Replaces a few bytes by a byte, by a number at a limit, by a piece of `donor`, or by nothing. */
static void splice(Sample *sample, const Sample *donor, Random *random)
{
    static const char *const numbers[] = {"0", "-1", "2147483648", "9223372036854775807", "1e308"};
    const char *number = RANDOM_ITEM(random, numbers);
    uint8_t byte = (uint8_t)random_between(random, 0, UINT8_MAX);
    size_t from = random_index(random, donor->size + 1);
    const struct {
        const void *bytes;
        size_t size;
    } pieces[] = {
        {&byte, 1},
        {number, strlen(number)},
        {donor->bytes + from, random_index(random, donor->size - from + 1) % 64},
        {"", 0},
    };
    size_t choice = random_index(random, COUNT_OF(pieces));
    size_t added = pieces[choice].size;
    size_t at = random_index(random, sample->size + 1);
    size_t removed = random_index(random, sample->size - at + 1) % 4;
    if (sample->size - removed + added <= INPUT_SIZE_MAX) {
        uint8_t *place = sample->bytes + at;
        memmove(place + added, place + removed, sample->size - at - removed);
        memcpy(place, pieces[choice].bytes, added);
        sample->size += added - removed;
    }
}

static void mutate(const Target *target, Sample *sample, const Samples *seeds, Random *random)
{
    bool keeps_structure = target->mutate != NULL && !random_one_in(random, 4);
    for (int64_t left = random_between(random, 1, keeps_structure ? 32 : 4); left > 0; left--) {
        if (keeps_structure) {
            sample->size = target->mutate(sample->bytes, sample->size, INPUT_SIZE_MAX, random);
        } else {
            splice(sample, &seeds->items[random_index(random, seeds->count)], random);
        }
    }
}

static void keep_and_test(const Target *target, const char *folder, const Sample *sample)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/input", folder);
    FILE *file = fopen(path, "we");
    REQUIRE_OF(path, file != NULL);
    fwrite(sample->bytes, 1, sample->size, file);
    fclose(file);
    target_test(target, folder, sample->bytes, sample->size);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("Usage: fuzz-short TARGET SEEDS\n", stderr);
        return 2;
    }
    const Target *target = target_find(argv[1]);
    Samples seeds = read_seeds(argv[2]);
    /* In memory if possible, where syncing costs nothing. */
    char folder[32];
    snprintf(folder, sizeof(folder), "%s/fuzz-XXXXXX",
             access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    REQUIRE(seeds.count > 0 && mkdtemp(folder) != NULL);
    fprintf(stderr, "The latest input is %s/input\n", folder);

    for (size_t i = 0; i < seeds.count; i++) {
        keep_and_test(target, folder, &seeds.items[i]);
    }
    Random random = {1};
    for (int run = 0; run < target->short_runs; run++) {
        Sample sample = seeds.items[random_index(&random, seeds.count)];
        mutate(target, &sample, &seeds, &random);
        keep_and_test(target, folder, &sample);
    }
    ARRAY_FREE(seeds);
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) != 0;
}
