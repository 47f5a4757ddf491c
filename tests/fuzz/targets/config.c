/* The config file, and settings as --set gives them. */
#include <arpa/inet.h>

#include "lib/common/memory.h"
#include "lib/config/config.h"
#include "lib/engine/commands/settings.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

static const char *given_text(const Config *config, size_t position)
{
    return position < SETTING_COUNT ? config->site.values[position]
                                    : config->host[position - SETTING_COUNT];
}

static void require_same(const Config *a, const Config *b)
{
    for (size_t i = 0; i < CONFIG_SETTING_COUNT; i++) {
        const char *key = config_definition(i).key;
        REQUIRE_OF(key, (given_text(a, i) == NULL) == (given_text(b, i) == NULL));
        REQUIRE_OF(key, strcmp(config_text(a, i), config_text(b, i)) == 0);
    }
}

/* What the engine divides by, indexes with or calls through. */
static void require_usable(const Config *config)
{
    Settings settings = settings_resolve(&config->site, NULL);
    REQUIRE(settings.policy != NULL);
    REQUIRE(settings.max_wait == SETTING_OFF || settings.max_wait >= 0);
    REQUIRE(settings.half_life >= 0 && settings.half_life <= DURATION_MAX);
    REQUIRE(settings.reservations >= 0 && settings.recovery_maximum > 0);
    REQUIRE(!settings.has_user_rate || settings.user_rate.denominator > 0);
    REQUIRE(settings.year_start >= 1 && settings.year_start <= 12);
    REQUIRE(settings.grace_months >= 0 && settings.grace_months <= 12);
    REQUIRE(settings.reserve_months >= 0 && settings.reserve_months <= 12);
    REQUIRE(settings.small_project >= 0 && settings.reserve >= 0);
}

static void require_safe_host(const Config *config)
{
    HostSettings host;
    Error error = {0};
    if (!explained(config_resolve(config, &host, &error), &error)) {
        return;
    }
    REQUIRE(host.endpoints.count <= ENDPOINTS_MAX);
    for (size_t i = 0; i < host.endpoints.count; i++) {
        const Endpoint *endpoint = &host.endpoints.items[i];
        REQUIRE_OF(endpoint->host, endpoint->port >= 0 && endpoint->port <= UINT16_MAX);
        struct in6_addr address;
        bool is_loopback = inet_pton(AF_INET6, endpoint->host, &address) == 1
                               ? IN6_IS_ADDR_LOOPBACK(&address)
                               : strncmp(endpoint->host, "127.", 4) == 0;
        bool has_certificate = host.certificate_path != NULL && host.key_path != NULL;
        REQUIRE_OF(endpoint->host, endpoint->scheme == SCHEME_HTTP ? is_loopback : has_certificate);
    }
}

/* The daemon stores the text of its settings, and has to take it again at the next start. */
static void require_reloadable(const Config *config)
{
    Config again = {0};
    for (size_t i = 0; i < CONFIG_SETTING_COUNT; i++) {
        TextBuffer assignment = {0};
        text_append(&assignment, "%s=%s", config_definition(i).key, config_text(config, i));
        Error error;
        REQUIRE_OF(error.message, given_text(config, i) == NULL ||
                                      config_assign(&again, assignment.items, &error));
        ARRAY_FREE(assignment);
    }
    require_same(config, &again);
    config_clear(&again);
}

static void check_outcome(bool is_taken, Config *config)
{
    if (is_taken) {
        require_usable(config);
        require_safe_host(config);
        require_reloadable(config);
    } else {
        require_same(config, &(Config){0});
    }
    config_clear(config);
}

static void test_assignment(const char *line)
{
    Config config = {0};
    Error error = {0};
    check_outcome(explained(config_assign(&config, line, &error), &error), &config);
}

static void test(const Input *input)
{
    FILE *file = fopen(input->path, "re");
    REQUIRE(file != NULL);
    Config config = {0};
    Error error = {0};
    check_outcome(explained(config_read_file(file, &config, &error), &error), &config);
    fclose(file);
    input_test_lines(input, test_assignment);
}

const Target config_target = {.name = "config", .test = test, .short_runs = 300};
