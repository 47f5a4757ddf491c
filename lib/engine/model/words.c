#include "lib/engine/model/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/common/units.h"

#define NUMBER_MAX 1e15

bool words_check_length(const char *text, Error *error)
{
    return strlen(text) <= WORDS_LENGTH_MAX ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED, "it is over the limit of %d bytes; shorten it",
                WORDS_LENGTH_MAX);
}

char *words_trim(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' '; length--) {
        text[length - 1] = '\0';
    }
    return text;
}

char *words_next(char **rest)
{
    return words_trim(strsep(rest, ","));
}

bool words_parse_time(char *text, int64_t *seconds, Error *error)
{
    return units_parse_duration(words_trim(text), seconds, error);
}

bool words_parse_times(char *text, int64_t *seconds, int count, const char *form, Error *error)
{
    int found = 0;
    for (; found < count && text != NULL; found++) {
        if (!words_parse_time(words_next(&text), &seconds[found], error)) {
            return false;
        }
    }
    return (found == count && text == NULL) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "it has too %s parts; write %s",
                found < count ? "few" : "many", form);
}

bool words_parse_number(char *text, double *number, Error *error)
{
    text = words_trim(text);
    char *end = NULL;
    *number = strtod(text, &end);
    if (end == text || *end != '\0' || isnan(*number)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not a number", text);
    }
    return fabs(*number) <= NUMBER_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is out of range; stay within 10^15 of 0",
                text);
}
