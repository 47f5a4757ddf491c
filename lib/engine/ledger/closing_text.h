/* What a closing did to a project, as a sentence with its numbers. */
#pragma once

#include "lib/common/text.h"
#include "lib/engine/ledger/closing.h"

Sentence closing_explain(const Closing *closing, const ClosingProject *project);
