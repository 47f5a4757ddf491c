#include "client/import/slurm_billing.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <strings.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "client/import/sheet.h"
#include "lib/common/file.h"
#include "lib/common/units.h"

/* A file's first run with `billing` shows that Slurm printed `billing` then. Assume that Slurm did
 * so this long before that run too, because the first runs may have been free. */
#define BILLING_MARGIN (90 * SECONDS_PER_DAY)

/* The start of 2021. Slurm had printed `billing` for three years by then. */
#define STATED_EVERYWHERE_SINCE 1609459200

enum {
    FILE_MIB_MAX = 4,
    ROWS_MAX = 100000,
    OUTPUT_SIZE_MAX = 4 << 20,
    TIMEOUT_SECONDS = 15,
    CHECKS_PER_SECOND = 100,
};

typedef struct {
    int64_t time;
    ShortText factor;
} FactorChange;

typedef struct {
    Entity entity;
    ShortText current_factor;    /* empty for a QOS that was deleted */
    ARRAY(FactorChange) changes; /* in order */
} Qos;

static bool spawn_sacctmgr(const char *const *arguments, FILE *output, pid_t *child, Error *error)
{
    setenv("SLURM_TIME_FORMAT", "%s", true);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    signal(SIGCHLD, SIG_DFL); /* if SIGCHLD is ignored, no exit status is kept */
    int code = posix_spawnp(child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return code == 0 ||
           FAIL(error, ERROR_UNAVAILABLE, "cannot run %s: %s", arguments[0], strerror(code));
}

static bool await_success(pid_t child, Error *error)
{
    static const struct timespec pause = {.tv_nsec = 1000000000 / CHECKS_PER_SECOND};
    for (int i = 0; i < TIMEOUT_SECONDS * CHECKS_PER_SECOND; i++) {
        int status = 0;
        if (waitpid(child, &status, WNOHANG) == child) {
            return (WIFEXITED(status) && WEXITSTATUS(status) == 0) ||
                   FAIL(error, ERROR_UNAVAILABLE, "sacctmgr failed");
        }
        nanosleep(&pause, NULL);
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return FAIL(error, ERROR_UNAVAILABLE, "sacctmgr gave no answer in %d s", TIMEOUT_SECONDS);
}

static char *read_output(FILE *output, Error *error)
{
    size_t size = 0;
    bool is_at_start = fseek(output, 0, SEEK_SET) == 0;
    char *text = stream_read_all(output, OUTPUT_SIZE_MAX, &size);
    if (!is_at_start || ferror(output) || size > OUTPUT_SIZE_MAX) {
        error_set(error, ERROR_UNAVAILABLE, "cannot read all that sacctmgr printed");
        free(text);
        return NULL;
    }
    return text;
}

/* Runs the sacctmgr that is on the PATH, without a shell. Returns what it printed, which the caller
 * frees; or NULL if it cannot run, fails, prints too much or takes too long. `arguments` begin with
 * the program's name, and end with NULL. */
static char *run_sacctmgr(const char *const *arguments, Error *error)
{
    FILE *output = temp_file_open(error);
    if (output == NULL) {
        return NULL;
    }
    pid_t child = 0;
    bool has_run = spawn_sacctmgr(arguments, output, &child, error) && await_success(child, error);
    char *text = has_run ? read_output(output, error) : NULL;
    fclose(output);
    return text;
}

static Qos *ensure_qos(Registry *factors, const char *name)
{
    return registry_ensure(factors, &factors->names, ENTITY_CLASS, name, sizeof(Qos));
}

/* The position of the cell with that text, or SIZE_MAX. */
static size_t find_cell(const SheetRow *row, const char *text)
{
    for (size_t i = 0; i < row->cell_count; i++) {
        if (strcasecmp(row->cells[i], text) == 0) {
            return i;
        }
    }
    return SIZE_MAX;
}

/* Without a header, each row is a name and a factor. */
static bool add_factors(Registry *factors, const Sheet *sheet, Error *error)
{
    const SheetRow *rows = sheet->rows.items;
    size_t name = sheet->rows.count > 0 ? find_cell(rows, "Name") : SIZE_MAX;
    bool has_header = name != SIZE_MAX;
    size_t factor = has_header ? find_cell(rows, "UsageFactor") : 1;
    for (size_t i = has_header; i < sheet->rows.count; i++) {
        const SheetRow *row = &rows[i];
        if (factor >= row->cell_count || (!has_header && sheet_first_text(row, 2)[0] != '\0')) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "line %d: it is not a name and a UsageFactor; run: " USAGE_FACTORS_COMMAND,
                        row->line);
        }
        const char *qos = sheet_cell(row, has_header ? name : 0);
        Fraction value;
        if (!units_parse_fraction(row->cells[factor], &value, error)) {
            return FAIL_IN(error, "line %d: the UsageFactor of '%s'", row->line, qos);
        }
        ensure_qos(factors, qos)->current_factor = units_format_fraction(value);
    }
    return true;
}

/* Frees the text, which may be NULL after a failure. */
static bool read_factor_listing(Registry *factors, char *text, Error *error)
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

bool slurm_billing_read_factors(SlurmBilling *billing, const char *path, Error *error)
{
    return read_factor_listing(&billing->factors, sheet_read_text(path, FILE_MIB_MAX, error),
                               error) ||
           FAIL_IN(error, "%s", path);
}

/* Finds the factor in settings such as "description='a, b', usage_factor=2.000000". Modifies the
 * settings. */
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
static void add_transaction(Registry *factors, char *line)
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

/* A failure is ignored, because Slurm may show transactions only to administrators. */
static void fetch_transactions(Registry *factors)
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

/* The factor as the text of a fraction, which `factors` owns; or NULL if it is not known. */
static const char *usage_factor_at(const Registry *factors, const char *name, int64_t time)
{
    const Qos *qos = name_find(&factors->names, name);
    if (qos == NULL) {
        return NULL;
    }
    size_t count = qos->changes.count;
    while (count > 0 && qos->changes.items[count - 1].time > time) {
        count--;
    }
    if (count == qos->changes.count && qos->current_factor.text[0] != '\0') {
        return qos->current_factor.text;
    }
    if (count > 0) {
        return qos->changes.items[count - 1].factor.text;
    }
    /* The QOS "normal" exists from the start, without a transaction. */
    return strcmp(name, "normal") == 0 ? "1" : NULL;
}

static void lower_stated_since(SlurmBilling *billing, int64_t time)
{
    billing->stated_since = amount_given(amount_min(time, amount_or(billing->stated_since, time)));
}

void slurm_billing_note(SlurmBilling *billing, const Fairshare__V1__PastRun *run)
{
    bool has_billing = text_is_given(run->billing_rate);
    if (has_billing) {
        lower_stated_since(billing,
                           amount_min(run->start_time - BILLING_MARGIN, STATED_EVERYWHERE_SINCE));
    }
    billing->with_qos += text_is_given(run->qos);
    billing->billed_without_qos += has_billing && !text_is_given(run->qos);
    billing->with_only_cores += run->only_cores && !has_billing;
}

bool slurm_billing_fetch_factors(SlurmBilling *billing, const char *cluster, Error *error)
{
    static const char *const command[] = {
        "sacctmgr", "-P", "show", "qos", "format=Name,UsageFactor", NULL};
    bool has_cluster = cluster[0] != '\0';
    if ((has_cluster && !check_cluster_is_known(cluster, error)) ||
        !read_factor_listing(&billing->factors, run_sacctmgr(command, error), error)) {
        return false;
    }
    fetch_transactions(&billing->factors);
    if (has_cluster) {
        lower_stated_since(billing, STATED_EVERYWHERE_SINCE);
    }
    return true;
}

void slurm_billing_complete(SlurmBilling *billing, Fairshare__V1__PastRun *run)
{
    bool is_stated = billing->stated_since.given && run->start_time >= billing->stated_since.value;
    if (is_stated && !run->only_cores && !text_is_given(run->billing_rate)) {
        run->billing_rate = "0";
        billing->billed_as_zero++;
    }
    const char *factor = usage_factor_at(&billing->factors, run->qos, run->start_time);
    if (factor != NULL) {
        run->usage_factor = (char *)factor;
    }
}

static void release_qos(void *entity)
{
    ARRAY_FREE(((Qos *)entity)->changes);
}

void slurm_billing_free(SlurmBilling *billing)
{
    registry_free(&billing->factors, release_qos);
}
