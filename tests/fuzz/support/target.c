#include "tests/fuzz/support/target.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/common/memory.h"
#include "tests/fuzz/support/require.h"

const Target *target_find(const char *name)
{
    static const Target *const targets[] = {
        &awards_target, &config_target, &curves_target,   &histories_target,
        &http_target,   &json_target,   &requests_target, &responses_target,
        &tables_target, &trees_target,  &units_target,
    };
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (strcmp(targets[i]->name, name) == 0) {
            return targets[i];
        }
    }
    fprintf(stderr, "There is no fuzz target '%s'\n", name);
    exit(2);
}

void target_test(const Target *target, const char *folder, const uint8_t *bytes, size_t size)
{
    MemoryFile file = memory_file_create(bytes, size);
    char *text = size > 0 ? strndup((const char *)bytes, size) : strdup("");
    target->test(&(Input){bytes, size, text, file.path, folder});
    free(text);
    close(file.descriptor);
}

void input_test_lines(const Input *input, void (*test)(const char *line))
{
    const char *at = input->text;
    for (int left = 12; left > 0 && *at != '\0'; left--, at += *at == '\n') {
        /* In memory of its own, so that ASan sees a read past its end. */
        char *line = strndup(at, strcspn(at, "\n"));
        test(line);
        at += strlen(line);
        free(line);
    }
}

MemoryFile memory_file_create(const void *bytes, size_t size)
{
    MemoryFile file = {.descriptor = memfd_create("input", MFD_CLOEXEC)};
    REQUIRE(write(file.descriptor, bytes, size) == (ssize_t)size);
    snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.descriptor);
    return file;
}
