#include "client/import/history/sacct_size.h"

#include <string.h>

#include "lib/site/resources.h"

/* Slurm's own number for the name "gpu", which some versions print in its place. */
#define GPU_AS_NUMBER "7696487"

/* Slurm may count the same GPUs twice: all together, and by type. */
typedef struct {
    int64_t of_any_type;
    int64_t by_type;
} GpuCounts;

static int64_t gpu_total(GpuCounts counts)
{
    return amount_max(counts.of_any_type, counts.by_type);
}

static char *after_prefix(char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* sacct writes 1,536 as 1.50K. Does nothing for empty text. */
static bool read_count(const char *title, char *text, int64_t *count, Error *error)
{
    size_t length = strlen(text);
    if (length < 2 || text[length - 1] != 'K') {
        return length == 0 || units_parse_count(text, count, error) || FAIL_IN(error, "%s", title);
    }
    text[length - 1] = 'G'; /* which is 1,024 of the unit of memory */
    return units_parse_memory(text, count, error) || FAIL_IN(error, "%s", title);
}

static bool add_gpus(GpuCounts *counts, bool has_type, char *text, Error *error)
{
    int64_t count = 0;
    int64_t *sum = has_type ? &counts->by_type : &counts->of_any_type;
    bool is_read = read_count("GPUs", text, &count, error);
    *sum = amount_add(*sum, count);
    return is_read;
}

/* Does nothing for empty text. */
static bool read_billing(char *text, Fairshare__V1__PastRun *run, ShortText *billing, Error *error)
{
    if (text[0] == '\0') {
        return true;
    }
    Fraction rate = FRACTION_ZERO;
    bool is_read = strchr(text, 'K') != NULL
                       ? read_count("billing", text, &rate.numerator, error)
                       : units_parse_fraction(text, &rate, error) || FAIL_IN(error, "billing");
    if (is_read && rate.numerator / rate.denominator > RESOURCE_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "its billing is over 10^12");
    }
    *billing =
        rate.denominator == 1 ? units_format_name("", rate.numerator) : units_format_fraction(rate);
    run->billing_rate = billing->text;
    return is_read;
}

/* Such as "billing=4,cpu=4,gres/gpu:a100=1,gres/gpu=1,mem=8G,node=1". */
static bool read_tres(char *text, Fairshare__V1__PastRun *run, ShortText *billing, Error *error)
{
    Fairshare__V1__Resources *size = run->size;
    GpuCounts gpus = {0};
    bool is_read = true;
    while (is_read && text_is_given(text)) {
        char *amount = strsep(&text, ",");
        char *key = strsep(&amount, "=");
        if (amount == NULL) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "'%.40s' in AllocTRES has no amount", key);
        }
        key += strspn(key, " ");
        const char *gpu_type = after_prefix(key, "gres/gpu");
        if (strcmp(key, "cpu") == 0) {
            is_read = read_count(key, amount, &size->cores, error);
        } else if (strcmp(key, "node") == 0) {
            is_read = read_count(key, amount, &size->nodes, error);
        } else if (strcmp(key, "billing") == 0) {
            is_read = read_billing(amount, run, billing, error);
        } else if (gpu_type != NULL && (*gpu_type == '\0' || *gpu_type == ':')) {
            is_read = add_gpus(&gpus, *gpu_type == ':', amount, error);
        } else if (strcmp(key, "mem") == 0) {
            is_read = units_parse_memory(amount, &size->memory_mib, error) || FAIL_IN(error, "mem");
        }
    }
    size->gpus = gpu_total(gpus);
    return is_read;
}

/* Such as "gpu", "gpu:2", "gpu:a100", "gpu:1g.5gb:2(IDX:0-1)" or "gres/gpu=2". */
static bool read_one_gres(char *text, GpuCounts *gpus, Error *error)
{
    *strchrnul(text, '(') = '\0';
    const char *name = strsep(&text, ":=");
    if (strcmp(name, "gres") == 0 && text != NULL) {
        name = strsep(&text, ":=");
    }
    if (strcmp(name, "gpu") != 0 && strcmp(name, "gres/gpu") != 0 &&
        strcmp(name, GPU_AS_NUMBER) != 0) {
        return true;
    }
    bool has_type = text != NULL && text[strspn(text, "0123456789")] != '\0';
    if (has_type) {
        strsep(&text, ":=");
    }
    return add_gpus(gpus, has_type, text != NULL ? text : (char[]){"1"}, error);
}

/* A site that has no TRES for its GPUs shows them only here. */
static bool read_gres(char *text, Fairshare__V1__Resources *size, Error *error)
{
    GpuCounts gpus = {0};
    while (text_is_given(text)) {
        if (!read_one_gres(strsep(&text, ","), &gpus, error)) {
            return FAIL_IN(error, "AllocGRES");
        }
    }
    size->gpus = size->gpus > 0 ? size->gpus : gpu_total(gpus);
    return true;
}

static bool refuse_truncated(SacctField field, Error *error)
{
    error_set(error, SACCT_FILE_IS_UNFIT, "%s is truncated", sacct_field_title(field));
    return sacct_advise(error);
}

/* At its default width, AllocTRES shows little more than "billing=4+". The cores stand in for that,
 * unless the digits show that Slurm billed something else. */
static bool read_truncated_tres(const SacctFields *fields, Fairshare__V1__PastRun *run,
                                ShortText *billing, Error *error)
{
    char *digits = after_prefix(fields->text[SACCT_TRES], "billing=");
    if (!fields->has[SACCT_CPUS]) {
        return refuse_truncated(SACCT_TRES, error);
    }
    if (digits == NULL) {
        return true;
    }
    size_t length = strcspn(digits, ",+");
    if (digits[length] == ',') {
        digits[length] = '\0';
        return read_billing(digits, run, billing, error);
    }
    return strncmp(digits, fields->text[SACCT_CPUS], length) == 0 ||
           refuse_truncated(SACCT_TRES, error);
}

static bool check_size(const Fairshare__V1__Resources *size, Error *error)
{
    int64_t largest =
        amount_max(amount_max(size->cores, size->gpus), amount_max(size->memory_mib, size->nodes));
    return largest <= RESOURCE_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the job has over 10^12 of a resource");
}

bool sacct_size_read(const SacctFields *fields, Fairshare__V1__PastRun *run, ShortText *billing,
                     Error *error)
{
    if (fields->is_cut[SACCT_GRES]) {
        return refuse_truncated(SACCT_GRES, error);
    }
    char *const *text = fields->text;
    bool is_cut = fields->is_cut[SACCT_TRES];
    run->only_cores = text[SACCT_TRES][0] == '\0' || is_cut;
    return read_count("AllocCPUS", text[SACCT_CPUS], &run->size->cores, error) &&
           read_count("NNodes", text[SACCT_NODES], &run->size->nodes, error) &&
           read_billing(text[SACCT_BILLING], run, billing, error) &&
           (is_cut ? read_truncated_tres(fields, run, billing, error)
                   : read_tres(text[SACCT_TRES], run, billing, error)) &&
           read_gres(text[SACCT_GRES], run->size, error) && check_size(run->size, error);
}
