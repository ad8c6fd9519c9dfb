/* A workload with known answers, for the tests that record and for the benchmarks.
 *
 * workload spin ROUNDS [PERCENT]   parse takes 3 parts of the time and render 1; PERCENT lengthens parse
 * workload write DEVICE COUNT      spins, then makes COUNT synchronous direct writes of 64 KiB. Overwrites DEVICE
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each step needs the one before and no memory, so that its time hardly depends on what else the machine does. */
static inline __attribute__((always_inline)) void work(long steps) {
    for (unsigned long value = 1; steps > 0; steps--) {
        value = value * value + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

__attribute__((noipa)) void parse(long steps) { work(steps); }
__attribute__((noipa)) void render(long steps) { work(steps); }

__attribute__((noipa)) void save(const char *device, int count) {
    static char block[65536] __attribute__((aligned(4096)));
    int file = open(device, O_WRONLY | O_DIRECT);
    while (count-- > 0)
        if (write(file, block, sizeof block) != sizeof block) err(1, "%s", device);
}

int main(int count, char **words) {
    if (count >= 3 && strcmp(words[1], "spin") == 0) {
        for (long round = atol(words[2]); round > 0; round--) {
            parse(60000 * (100 + (count > 3 ? atol(words[3]) : 0)));
            render(2000000);
        }
    } else if (count == 4 && strcmp(words[1], "write") == 0) {
        parse(2000000);
        save(words[2], atoi(words[3]));
    } else {
        errx(2, "see the top of workload.c");
    }
    return 0;
}
