/* Preloaded into a daemon, this shifts its clocks and no others. The file that SHIFTED_CLOCK names
 * has two numbers of 64 bits: the seconds to add to the date, and to the time since boot. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *shifts;

__attribute__((constructor)) static void map_shifts(void)
{
    const char *path = getenv("SHIFTED_CLOCK");
    int file = path != NULL ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    void *mapped = mmap(NULL, 2 * sizeof(*shifts), PROT_READ, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) {
        abort();
    }
    shifts = mapped;
    close(file);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
int clock_gettime(clockid_t which, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, which, now);
    if (shifts != NULL && (which == CLOCK_REALTIME || which == CLOCK_BOOTTIME)) {
        now->tv_sec += shifts[which == CLOCK_BOOTTIME];
    }
    return result;
}
