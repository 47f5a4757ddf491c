#include "lib/common/name.h"

#include <string.h>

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
