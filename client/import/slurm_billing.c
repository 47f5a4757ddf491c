#include "client/import/slurm_billing.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <strings.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "client/import/sheet.h"
#include "client/import/temp_file.h"
#include "client/import/text_file.h"
#include "lib/common/error.h"
#include "lib/common/file.h"
#include "lib/common/memory.h"
#include "lib/common/units.h"

enum {
    OUTPUT_SIZE_MAX = 4 << 20,
    CHECKS_PER_SECOND = 100,
};

static bool start(const char *const *arguments, const char *variable, FILE *output, pid_t *child,
                  Error *error)
{
    ARRAY(char *) variables = {0};
    ARRAY_PUSH(variables, (char *)variable);
    size_t name_size = strcspn(variable, "=") + 1;
    for (char **other = environ; *other != NULL; other++) {
        if (strncmp(*other, variable, name_size) != 0) {
            ARRAY_PUSH(variables, *other);
        }
    }
    ARRAY_PUSH(variables, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, no exit status is kept */
    int code = posix_spawnp(child, arguments[0], &actions, NULL, (char *const *)arguments,
                            variables.items);
    ARRAY_FREE(variables);
    posix_spawn_file_actions_destroy(&actions);
    return code == 0 ||
           FAIL(error, ERROR_UNAVAILABLE, "cannot run %s: %s", arguments[0], strerror(code));
}

static bool await_success(const char *name, pid_t child, int seconds, Error *error)
{
    static const struct timespec pause = {.tv_nsec = 1000000000 / CHECKS_PER_SECOND};
    for (int i = 0; i < seconds * CHECKS_PER_SECOND; i++) {
        int status = 0;
        if (waitpid(child, &status, WNOHANG) == child) {
            return (WIFEXITED(status) && WEXITSTATUS(status) == 0) ||
                   FAIL(error, ERROR_UNAVAILABLE, "%s failed", name);
        }
        nanosleep(&pause, NULL);
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return FAIL(error, ERROR_UNAVAILABLE, "%s gave no answer in %d s", name, seconds);
}

static char *read_output(const char *name, FILE *output, Error *error)
{
    size_t size = 0;
    bool is_at_start = fseek(output, 0, SEEK_SET) == 0;
    char *text = stream_read_all(output, OUTPUT_SIZE_MAX, &size);
    if (!is_at_start || ferror(output) || size > OUTPUT_SIZE_MAX) {
        error_set(error, ERROR_UNAVAILABLE, "cannot read all that %s printed", name);
        free(text);
        return NULL;
    }
    return text;
}

/* The caller frees the text. NULL if the program cannot run, fails, prints over 4 MiB or takes
 * longer than `seconds`. `arguments` begin with its name, and end with NULL. `variable`, as
 * "NAME=value", is set in its environment. */
static char *program_output(const char *const *arguments, const char *variable, int seconds,
                            Error *error)
{
    FILE *output = scratch_open(error);
    if (output == NULL) {
        return NULL;
    }
    pid_t child = 0;
    bool has_run = start(arguments, variable, output, &child, error) &&
                   await_success(arguments[0], child, seconds, error);
    char *text = has_run ? read_output(arguments[0], output, error) : NULL;
    fclose(output);
    return text;
}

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

/* A free job may come some time before the first that is not. */
#define MARGIN (90 * SECONDS_PER_DAY)

/* The start of 2021. Slurm had stated `billing` for three years by then. */
#define STATED_EVERYWHERE_SINCE 1609459200

static void note_stated_at(SlurmBills *bills, int64_t time)
{
    bills->stated_since = amount_given(amount_min(time, amount_or(bills->stated_since, time)));
}

void slurm_bills_note(SlurmBills *bills, const Fairshare__V1__PastRun *run)
{
    bool has_billing = text_is_given(run->billing_rate);
    if (has_billing) {
        note_stated_at(bills, amount_min(run->start_time - MARGIN, STATED_EVERYWHERE_SINCE));
    }
    bills->with_qos += text_is_given(run->qos);
    bills->billed_without_qos += has_billing && !text_is_given(run->qos);
    bills->with_only_cores += run->only_cores && !has_billing;
}

bool slurm_bills_ask(SlurmBills *bills, const char *cluster, Error *error)
{
    bool has_answered = usage_factors_ask(&bills->factors, cluster, error);
    if (has_answered && cluster[0] != '\0') {
        note_stated_at(bills, STATED_EVERYWHERE_SINCE);
    }
    return has_answered;
}

void slurm_bills_complete(SlurmBills *bills, Fairshare__V1__PastRun *run)
{
    bool is_stated = bills->stated_since.given && run->start_time >= bills->stated_since.value;
    if (is_stated && !run->only_cores && !text_is_given(run->billing_rate)) {
        run->billing_rate = "0";
        bills->made_free++;
    }
    const char *factor = usage_factor_at(&bills->factors, run->qos, run->start_time);
    if (factor != NULL) {
        run->usage_factor = (char *)factor;
    }
}

void slurm_bills_free(SlurmBills *bills)
{
    usage_factors_free(&bills->factors);
}
