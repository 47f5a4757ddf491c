/* How entries of the ledger are worded, there and in statements. */
#pragma once

#include <fairshare/v1/ledger.pb-c.h>

#include "client/output/paragraph.h"

/* Adds such as "award", "transfer to biology", "reversal of 3" or "award (reversed by 7)". */
void paragraph_add_entry_kind(TextBuffer *paragraph, const Fairshare__V1__Entry *entry);
