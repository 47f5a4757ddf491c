#include "lib/common/name.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_COMPARED = 64,
    WORK_MAX = 200000, /* pairs of letters */
};

bool name_check(const char *what, const char *name, Error *error)
{
    size_t length = strlen(name);
    if (length == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "no %s is named; give one", what);
    }
    if (length > NAME_LENGTH_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "a %s of %zu bytes is too long; the limit for names is %d", what, length,
                    NAME_LENGTH_MAX);
    }
    if (name[0] == ' ' || name[length - 1] == ' ') {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s '%s' begins or ends with a space; trim it",
                    what, name);
    }
    return true;
}

static int lower_case(unsigned char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool name_equals_ignoring_case(const char *a, const char *b)
{
    for (; *a == *b || lower_case((unsigned char)*a) == lower_case((unsigned char)*b); a++, b++) {
        if (*a == '\0') {
            return true;
        }
    }
    return false;
}

const char *name_choose_spelling(const char *name, const char *best, const char *candidate)
{
    bool is_better =
        best == NULL ? name_equals_ignoring_case(name, candidate) : strcmp(name, candidate) == 0;
    return is_better ? candidate : best;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t replace = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            cost[i][j] = smaller(replace, smaller(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1])) {
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[a_length][b_length];
}

void suggestion_consider(Suggestion *suggestion, const char *name)
{
    if (suggestion->work >= WORK_MAX) {
        return;
    }
    size_t typed_length = strlen(suggestion->typed);
    size_t name_length = strlen(name);
    size_t tolerance = smaller(typed_length / 3, 3);
    if (typed_length > LONGEST_COMPARED || name_length > LONGEST_COMPARED ||
        typed_length > name_length + tolerance || name_length > typed_length + tolerance) {
        return;
    }
    suggestion->work += typed_length * name_length;
    size_t distance = edit_distance(suggestion->typed, typed_length, name, name_length);
    if (distance <= tolerance && (suggestion->best == NULL || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

void suggestion_explain(const Suggestion *suggestion, const char *remedy, Error *error)
{
    Error cause = *error;
    if (suggestion->best != NULL) {
        error_set(error, cause.code, "%s; did you mean '%s'?", cause.message, suggestion->best);
    } else {
        error_set(error, cause.code, "%s; %s", cause.message, remedy);
    }
}
