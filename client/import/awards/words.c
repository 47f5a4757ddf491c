#include "client/import/awards/words.h"

#include <ctype.h>
#include <string.h>

bool words_include(const char *list, const char *word)
{
    size_t length = strlen(word);
    const char *at = list != NULL && length > 0 ? strcasestr(list, word) : NULL;
    while (at != NULL && (at == list || at[-1] != ' ' || at[length] != ' ')) {
        at = strcasestr(at + 1, word);
    }
    return at != NULL;
}

ShortText words_bare(const char *text)
{
    ShortText bare = {""};
    size_t length = 0;
    for (; strchr("([", *text) == NULL && length + 1 < sizeof(bare.text); text++) {
        if (strchr(WORD_GAPS, *text) == NULL && !isdigit((unsigned char)*text)) {
            bare.text[length++] = *text;
        }
    }
    return bare;
}

bool words_occur_in(const char *list, const char *text)
{
    for (list += strspn(list, " "); *list != '\0'; list += strspn(list, " ")) {
        ShortText word = {""};
        size_t length = strcspn(list, " ");
        memcpy(word.text, list, length);
        if (strcasestr(text, word.text) != NULL) {
            return true;
        }
        list += length;
    }
    return false;
}
