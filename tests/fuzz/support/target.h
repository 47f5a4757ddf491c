/* A fuzz target: it feeds any bytes to a parser, and aborts if a property does not hold.
 *
 * To add one, write targets/NAME.c, list it here and in target.c, and give it a folder seeds/NAME.
 * Inputs that once failed are kept there too. dictionaries/NAME.dict is optional. */
#pragma once

#include "tests/unit/support/random.h"

/* The same bytes, in each form that a parser may want. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    const char *text;   /* up to the first NUL */
    const char *path;   /* of a file in memory */
    const char *folder; /* for the target's own files, and the same for the whole run */
} Input;

enum {
    INPUT_SIZE_MAX = 16384
};

typedef struct {
    const char *name;
    void (*test)(const Input *input);
    /* Optional: changes an input by its structure, and returns the new size. */
    size_t (*mutate)(uint8_t *bytes, size_t size, size_t size_max, Random *random);
    int short_runs; /* the mutations of the short form, which should take well under a second */
} Target;

extern const Target awards_target, config_target, curves_target, histories_target, http_target,
    json_target, requests_target, responses_target, tables_target, trees_target, units_target;

/* Ends the process if there is none of that name. */
const Target *target_find(const char *name);

void target_test(const Target *target, const char *folder, const uint8_t *bytes, size_t size);

/* For parsers of one value, so that one seed can hold several. It takes a dozen lines at most:
 * more would slow every run, and a mutation changes only one. */
void input_test_lines(const Input *input, void (*test)(const char *line));

/* A file that lasts until its descriptor is closed. */
typedef struct {
    int descriptor;
    char path[32];
} MemoryFile;

MemoryFile memory_file_create(const void *bytes, size_t size);
