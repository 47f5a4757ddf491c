/* Looks for known words in the titles and cells of a sheet. */
#pragma once

#include "lib/common/units.h"

#define WORD_GAPS " \n\t-_()[],.:/*?"

/* The list has its words in lower case, each between blanks. It may be NULL. */
bool words_include(const char *list, const char *word);

/* Without gaps, digits and what is in brackets: "Member 2 (login)" gives "Member". */
ShortText words_bare(const char *text);

/* Whether any word of the list is part of the text, in any letter case. */
bool words_occur_in(const char *list, const char *text);
