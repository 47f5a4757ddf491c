#include "client/import/sacct_fields.h"

#include <ctype.h>
#include <strings.h>

#include "lib/common/memory.h"
#include "lib/common/units.h"

/* Each field's usual title, and then another that is accepted. In a table of fixed width, sacct
 * shortens TimelimitRaw to TimelimitR. */
static const char *const titles[SACCT_FIELD_COUNT][2] = {
    [SACCT_ID] = {"JobID"},
    [SACCT_RAW_ID] = {"JobIDRaw"},
    [SACCT_USER] = {"User"},
    [SACCT_ACCOUNT] = {"Account"},
    [SACCT_PARTITION] = {"Partition"},
    [SACCT_QOS] = {"QOS"},
    [SACCT_CLUSTER] = {"Cluster"},
    [SACCT_SUBMIT] = {"Submit"},
    [SACCT_ELIGIBLE] = {"Eligible"},
    [SACCT_START] = {"Start"},
    [SACCT_END] = {"End"},
    [SACCT_ELAPSED] = {"Elapsed"},
    [SACCT_RAW_ELAPSED] = {"ElapsedRaw"},
    [SACCT_SUSPENDED] = {"Suspended"},
    [SACCT_LIMIT] = {"Timelimit"},
    [SACCT_RAW_LIMIT] = {"TimelimitRaw", "TimelimitR"},
    [SACCT_CPUS] = {"AllocCPUS", "NCPUS"},
    [SACCT_NODES] = {"NNodes", "AllocNodes"},
    [SACCT_TRES] = {"AllocTRES"},
    [SACCT_GRES] = {"AllocGRES"},
    [SACCT_BILLING] = {"Billing"},
    [SACCT_STATE] = {"State"},
    [SACCT_NODE_LIST] = {"NodeList"},
};

const char *sacct_field_title(SacctField field)
{
    return titles[field][0];
}

bool sacct_suggest_command(Error *error)
{
    Error cause = *error;
    return FAIL(error, cause.code, "%s; run: %s", cause.message, SACCT_COMMAND);
}

static bool starts_with_any(const char *title, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strncasecmp(title, starts[i], strlen(starts[i])) == 0) {
            return true;
        }
    }
    return false;
}

static SacctField kind_of_ignored_column(const char *title)
{
    static const char *const numbers[] = {
        "AssocID",   "ConsumedEnergy", "CPUTime",  "DBIndex",  "DerivedExitCode", "ExitCode",
        "GID",       "NTasks",         "Planned",  "Priority", "QOSRAW",          "ReqCPUS",
        "ReqMem",    "ReqNodes",       "Reserved", "Restarts", "ReservationId",   "ResvCPU",
        "SystemCPU", "TotalCPU",       "UID",      "UserCPU",  "WCKeyID",
    };
    static const char *const words[] = {
        "Ave", "BlockID", "FailedNode", "Flags",   "Group",   "Layout", "Max",
        "Min", "Reason",  "ReqCPUFreq", "ReqGRES", "ReqTRES", "SLUID",  "TRESUsage",
    };
    if (starts_with_any(title, numbers, COUNT_OF(numbers))) {
        return SACCT_OTHER_NUMBER;
    }
    return starts_with_any(title, words, COUNT_OF(words)) ? SACCT_OTHER_WORD : SACCT_FREE_TEXT;
}

SacctField sacct_field_of(const char *title, size_t length)
{
    for (; length > 0 && (title[0] == ' ' || title[0] == '"'); length--) {
        title++;
    }
    ShortText bare = units_format("%.*s", (int)length, title);
    length = strcspn(bare.text, "%\"");
    while (length > 0 && bare.text[length - 1] == ' ') {
        length--;
    }
    bare.text[length] = '\0';
    for (SacctField field = SACCT_ID; field < SACCT_FIELD_COUNT; field++) {
        for (size_t i = 0; i < COUNT_OF(titles[field]) && titles[field][i] != NULL; i++) {
            if (strcasecmp(bare.text, titles[field][i]) == 0) {
                return field;
            }
        }
    }
    return length > 0 ? kind_of_ignored_column(bare.text) : SACCT_OTHER_WORD;
}

bool sacct_time_is_known(const char *text)
{
    return text[0] != '\0' && strcasecmp(text, "Unknown") != 0 && strcasecmp(text, "None") != 0;
}

static bool is_placeholder_word(const char *text)
{
    static const char *const words[] = {"INVALID", "UNLIMITED", "Partition_Limit", "Unknown"};
    return starts_with_any(text, words, COUNT_OF(words));
}

bool sacct_field_may_hold(SacctField field, const char *text)
{
    bool is_empty = text[0] == '\0';
    bool is_number = isdigit((unsigned char)text[0]);
    switch (field) {
    case SACCT_ID:
    case SACCT_RAW_ID:
        return is_number;
    case SACCT_USER:
    case SACCT_ACCOUNT:
    case SACCT_PARTITION:
    case SACCT_QOS:
    case SACCT_CLUSTER:
        return strchr(text, '/') == NULL;
    case SACCT_SUBMIT:
    case SACCT_ELIGIBLE:
    case SACCT_START:
    case SACCT_END:
        return !sacct_time_is_known(text) ||
               (strlen(text) >= strlen("999999999") && text_has_only(text, DIGITS "-+:.TZ "));
    case SACCT_ELAPSED:
    case SACCT_RAW_ELAPSED:
    case SACCT_SUSPENDED:
    case SACCT_LIMIT:
    case SACCT_RAW_LIMIT:
        return text_has_only(text, DIGITS "-:.") || is_placeholder_word(text);
    case SACCT_CPUS:
        return is_number && text_has_only(text, DIGITS ".K");
    case SACCT_NODES:
    case SACCT_BILLING:
        return text_has_only(text, DIGITS ".K");
    case SACCT_TRES:
        return is_empty || strchr(text, '=') != NULL;
    case SACCT_STATE:
        return isalpha((unsigned char)text[0]);
    case SACCT_OTHER_NUMBER:
        return is_empty || is_number || is_placeholder_word(text);
    default:
        return true;
    }
}
