#include "client/bridges/slurm/libslurm/fields.h"

#include <ctype.h>
#include <math.h>
#include <pwd.h>

#include "client/bridges/slurm/libslurm/versions.h"
#include "lib/common/amount.h"
#include "lib/common/units.h"

enum {
    MILLION = 1000000,
};

static const char *next_item(const char *item)
{
    const char *comma = strchr(item, ',');
    return comma != NULL ? comma + 1 : NULL;
}

static int64_t amount_of(const char *text)
{
    static const char units[] = "MGTP";
    char *end = NULL;
    double amount = strtod(text, &end);
    const char *unit = *end != '\0' ? strchr(units, *end) : NULL;
    for (; unit != NULL && unit > units; unit--) {
        amount *= 1024;
    }
    /* Slurm marks unset amounts with numbers near 2^64. */
    return amount > 0 && amount < 1e12 ? (int64_t)amount : 0;
}

int64_t field_tres(const char *list, const char *key)
{
    size_t length = strlen(key);
    for (const char *item = list; item != NULL; item = next_item(item)) {
        if (text_starts_with(item, key) && item[length] == '=') {
            return amount_of(item + length + 1);
        }
    }
    return 0;
}

int64_t field_tres_gpus(const char *list)
{
    int64_t typed = 0;
    for (const char *item = list; item != NULL; item = next_item(item)) {
        const char *sign = strchr(item, '=');
        if (sign != NULL && text_starts_with(item, "gres/gpu:")) {
            typed += amount_of(sign + 1);
        }
    }
    return amount_max(field_tres(list, "gres/gpu"), typed);
}

int64_t field_billing(const char *list)
{
    /* Slurm leaves an amount of 0 out of the list. */
    return field_tres(list, "cpu") > 0 ? field_tres(list, "billing") : BILLING_UNKNOWN;
}

static int64_t gpus_of_item(const char *item)
{
    if (text_starts_with(item, "gres:") || text_starts_with(item, "gres/")) {
        item += 5;
    }
    if (strcspn(item, ":=(,") != 3 || !text_starts_with(item, "gpu")) {
        return 0;
    }
    const char *end = item + strcspn(item, "(,");
    const char *count = end;
    while (isdigit((unsigned char)count[-1])) {
        count--;
    }
    bool has_count = count < end && (count[-1] == ':' || count[-1] == '=');
    return has_count ? strtoll(count, NULL, 10) : 1;
}

int64_t field_gpus(const char *list)
{
    int64_t gpus = 0;
    for (const char *item = list; item != NULL; item = next_item(item)) {
        gpus += gpus_of_item(item);
    }
    return gpus;
}

int64_t field_time_limit(uint32_t minutes)
{
    return minutes == INFINITE || minutes == NO_VAL ? 0 : (int64_t)minutes * 60;
}

Fraction field_usage_factor(double factor)
{
    /* Slurm marks a factor that is unset or cleared with a number near 2^32. */
    if (factor >= 0 && factor < NO_VAL) {
        return fraction_make((uint64_t)llround(factor * MILLION), MILLION);
    }
    return FRACTION_ONE;
}

Phase field_phase(uint32_t job_state)
{
    switch (job_state & JOB_STATE_BASE) {
    case JOB_PENDING:
        return PHASE_PENDING;
    case JOB_RUNNING:
        return PHASE_RUNNING;
    case JOB_SUSPENDED:
        return PHASE_SUSPENDED;
    case JOB_CANCELLED:
        return PHASE_CANCELLED;
    default:
        return PHASE_FINISHED;
    }
}

const char *field_first(Arena *arena, const char *list)
{
    char *first = arena_copy_text(arena, list != NULL ? list : "");
    first[strcspn(first, ",")] = '\0';
    return first;
}

const char *field_account(Arena *arena, const char *account)
{
    return account != NULL && account[0] != '\0' ? arena_copy_text(arena, account) : "default";
}

const char *field_user(Arena *arena, const char *name, uint32_t uid)
{
    if (name != NULL && name[0] != '\0') {
        return arena_copy_text(arena, name);
    }
    const struct passwd *entry = getpwuid(uid);
    return arena_copy_text(arena, entry != NULL ? entry->pw_name : units_format("%u", uid).text);
}

const char *field_job_id(Arena *arena, JobNumbers numbers)
{
    ShortText id = units_format("%u", numbers.number);
    if (numbers.array != 0 && numbers.task != NO_VAL) {
        id = units_format("%u_%u", numbers.array, numbers.task);
    } else if (numbers.leader != 0 && numbers.leader != NO_VAL) {
        id = units_format("%u+%u", numbers.leader, numbers.offset);
    }
    return arena_copy_text(arena, id.text);
}
