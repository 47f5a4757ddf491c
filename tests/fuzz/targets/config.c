/* The config file, and settings as --set gives them. */
#include <arpa/inet.h>

#include "lib/common/memory.h"
#include "lib/config/config_file.h"
#include "lib/config/host_settings.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

static void require_same(const Overrides *a, const Overrides *b)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *key = setting_definitions[i].key;
        REQUIRE_OF(key, (a->values[i] == NULL) == (b->values[i] == NULL));
        REQUIRE_OF(key, a->values[i] == NULL || strcmp(a->values[i], b->values[i]) == 0);
    }
}

/* What the engine divides by, indexes with or calls through. */
static void require_usable(const Overrides *overrides)
{
    Settings settings = settings_resolve(overrides, NULL);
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

static void require_safe_host(const Overrides *overrides)
{
    HostSettings host;
    Error error = {0};
    if (!explained(host_settings_resolve(overrides, &host, &error), &error)) {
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
static void require_reloadable(const Overrides *overrides)
{
    Overrides again = {0};
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        SettingEdit edit = {setting_definitions[i].key, overrides->values[i]};
        Error error;
        REQUIRE_OF(error.message,
                   edit.value == NULL || overrides_edit(&again, SCOPE_SITE, &edit, 1, &error));
    }
    require_same(overrides, &again);
    overrides_clear(&again);
}

static void check_outcome(bool is_taken, Overrides *overrides)
{
    if (is_taken) {
        require_usable(overrides);
        require_safe_host(overrides);
        require_reloadable(overrides);
    } else {
        require_same(overrides, &(Overrides){0});
    }
    overrides_clear(overrides);
}

static void test_assignment(const char *line)
{
    Overrides overrides = {0};
    Error error = {0};
    check_outcome(explained(overrides_assign(&overrides, line, &error), &error), &overrides);
}

static void test(const Input *input)
{
    FILE *file = fopen(input->path, "re");
    REQUIRE(file != NULL);
    Overrides overrides = {0};
    Error error = {0};
    check_outcome(explained(config_file_read(file, &overrides, &error), &error), &overrides);
    fclose(file);
    input_test_lines(input, test_assignment);
}

const Target config_target = {.name = "config", .test = test, .short_runs = 300};
