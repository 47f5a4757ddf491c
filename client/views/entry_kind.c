#include "client/views/entry_kind.h"

#include <inttypes.h>

#include "lib/common/amount.h"

static const char *display_entry_kind(Fairshare__V1__EntryKind kind)
{
    static const char *const names[] = {"?",        "award",    "supplement", "withdrawal",
                                        "transfer", "transfer", "reward",     "penalty",
                                        "expiry",   "reversal"};
    return (size_t)kind < COUNT_OF(names) ? names[kind] : "?";
}

void paragraph_add_entry_kind(TextBuffer *paragraph, const Fairshare__V1__Entry *entry)
{
    text_append(paragraph, "%s", display_entry_kind(entry->kind));
    if (entry->reverses != 0) {
        text_append(paragraph, " of %" PRId64, entry->reverses);
    } else if (text_is_given(entry->other_project)) {
        text_append(paragraph, " %s %s", entry->amount < 0 ? "to" : "from", entry->other_project);
    }
    if (entry->reversed_by != 0) {
        text_append(paragraph, " (reversed by %" PRId64 ")", entry->reversed_by);
    }
}
