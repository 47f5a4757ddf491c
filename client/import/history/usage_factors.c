#include "client/import/history/usage_factors.h"

#include <strings.h>

#include "client/import/history/program_output.h"
#include "client/sheets/sheet.h"
#include "client/sheets/text_file.h"
#include "lib/common/units.h"

enum {
    FILE_MIB_MAX = 4,
    ROWS_MAX = 100000,
    ANSWER_SECONDS = 15,
};

typedef struct {
    int64_t time;
    ShortText factor;
} FactorChange;

typedef struct {
    Entity entity;
    ShortText present;           /* empty for one that was deleted */
    ARRAY(FactorChange) changes; /* in order */
} Qos;

static Qos *ensure_qos(UsageFactors *factors, const char *name)
{
    return registry_ensure(factors, &factors->names, ENTITY_CLASS, name, sizeof(Qos));
}

/* SIZE_MAX if the row has no such cell. */
static size_t find_cell(const SheetRow *row, const char *text)
{
    for (size_t i = 0; i < row->cell_count; i++) {
        if (strcasecmp(row->cells[i], text) == 0) {
            return i;
        }
    }
    return SIZE_MAX;
}

static bool add_factor(UsageFactors *factors, const char *name, const char *text, Error *error)
{
    Fraction factor;
    if (!units_parse_fraction(text, &factor, error)) {
        return FAIL_IN(error, "the UsageFactor of '%s'", name);
    }
    ensure_qos(factors, name)->present = units_format_fraction(factor);
    return true;
}

/* Without a header, each row is a name and a factor. */
static bool add_factors(UsageFactors *factors, const Sheet *sheet, Error *error)
{
    const SheetRow *rows = sheet->rows.items;
    size_t name = sheet->rows.count > 0 ? find_cell(rows, "Name") : SIZE_MAX;
    bool has_header = name != SIZE_MAX;
    size_t factor = has_header ? find_cell(rows, "UsageFactor") : 1;
    for (size_t i = has_header; i < sheet->rows.count; i++) {
        const SheetRow *row = &rows[i];
        if (factor >= row->cell_count || (!has_header && sheet_row_goes_past(row, 2))) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "line %d: it is not a name and a UsageFactor; run: " USAGE_FACTORS_COMMAND,
                        row->line);
        }
        if (!add_factor(factors, sheet_cell(row, has_header ? name : 0), row->cells[factor],
                        error)) {
            return FAIL_IN(error, "line %d", row->line);
        }
    }
    return true;
}

/* Frees the text, which may be NULL after a failure. */
static bool take_listing(UsageFactors *factors, char *text, Error *error)
{
    if (text == NULL) {
        return false;
    }
    sheet_tidy_text(text);
    Sheet sheet = sheet_parse(text, '|', ROWS_MAX);
    bool is_read = add_factors(factors, &sheet, error);
    sheet_free(&sheet);
    free(text);
    return is_read;
}

bool usage_factors_read(UsageFactors *factors, const char *path, Error *error)
{
    return take_listing(factors, text_file_read(path, FILE_MIB_MAX, error), error) ||
           FAIL_IN(error, "%s", path);
}

static char *run_sacctmgr(const char *const *command, Error *error)
{
    return program_output(command, "SLURM_TIME_FORMAT=%s", ANSWER_SECONDS, error);
}

/* In settings such as "description='a, b', usage_factor=2.000000". Cuts them up. */
static bool find_factor(char *settings, Fraction *factor)
{
    static const char key[] = "usage_factor=";
    for (bool is_quoted = false; settings != NULL; is_quoted = !is_quoted) {
        char *found = strstr(strsep(&settings, "'"), key);
        if (found != NULL && !is_quoted) {
            Error unused;
            *strchrnul(found, ',') = '\0';
            return units_parse_fraction(found + strlen(key), factor, &unused);
        }
    }
    return false;
}

/* The line is "TIME|low|SETTINGS" or "TIME|(name='low' || name='idle')|SETTINGS". */
static void add_transaction(UsageFactors *factors, char *line)
{
    FactorChange change;
    Fraction factor;
    Error unused;
    if (!units_parse_count(strsep(&line, "|"), &change.time, &unused) || line == NULL) {
        return;
    }
    bool is_condition = line[0] == '(';
    char *names = strsep(&line, is_condition ? ")" : "|");
    if (!find_factor(line, &factor)) {
        return;
    }
    change.factor = units_format_fraction(factor);
    for (bool is_name = !is_condition; names != NULL; is_name = !is_name) {
        const char *part = strsep(&names, "'");
        if (is_name) {
            Qos *qos = ensure_qos(factors, part);
            ARRAY_PUSH(qos->changes, change);
        }
    }
}

/* Slurm may show them to administrators only. */
static void ask_for_transactions(UsageFactors *factors)
{
    static const char *const command[] = {"sacctmgr",
                                          "-nP",
                                          "show",
                                          "transactions",
                                          "Action=Add QOS,Modify QOS",
                                          "format=Time,Where,Info",
                                          NULL};
    Error unused;
    char *text = run_sacctmgr(command, &unused);
    for (char *rest = text; rest != NULL;) {
        add_transaction(factors, strsep(&rest, "\n"));
    }
    free(text);
}

static bool check_cluster_is_known(const char *cluster, Error *error)
{
    static const char *const command[] = {"sacctmgr",       "-nP", "show", "cluster",
                                          "format=Cluster", NULL};
    char *text = run_sacctmgr(command, error);
    if (text == NULL) {
        return false;
    }
    bool is_known = false;
    for (char *rest = text; rest != NULL && !is_known;) {
        is_known = strcasecmp(strsep(&rest, "\n"), cluster) == 0;
    }
    free(text);
    return is_known ||
           FAIL(error, ERROR_NOT_FOUND, "sacctmgr does not know the cluster '%s'", cluster);
}

bool usage_factors_ask(UsageFactors *factors, const char *cluster, Error *error)
{
    static const char *const command[] = {
        "sacctmgr", "-P", "show", "qos", "format=Name,UsageFactor", NULL};
    if ((cluster[0] != '\0' && !check_cluster_is_known(cluster, error)) ||
        !take_listing(factors, run_sacctmgr(command, error), error)) {
        return false;
    }
    ask_for_transactions(factors);
    return true;
}

const char *usage_factor_at(const UsageFactors *factors, const char *name, int64_t time)
{
    const Qos *qos = name_find(&factors->names, name);
    if (qos == NULL) {
        return NULL;
    }
    size_t count = qos->changes.count;
    while (count > 0 && qos->changes.items[count - 1].time > time) {
        count--;
    }
    if (count == qos->changes.count && qos->present.text[0] != '\0') {
        return qos->present.text;
    }
    if (count > 0) {
        return qos->changes.items[count - 1].factor.text;
    }
    /* "normal" is there from the start, without a transaction. */
    return strcmp(name, "normal") == 0 ? "1" : NULL;
}

static void release_qos(void *entity)
{
    ARRAY_FREE(((Qos *)entity)->changes);
}

void usage_factors_free(UsageFactors *factors)
{
    registry_free(factors, release_qos);
}
