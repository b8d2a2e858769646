/* Prints how many times as long a read and a write take through whatever is preloaded as straight
 * through libc. The two take short turns in one process, which no other load can tilt.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    TURNS = 2001,
    PAIRS_IN_A_TURN = 500
};

struct route {
    ssize_t (*read)(int, void *, size_t);
    ssize_t (*write)(int, const void *, size_t);
};

static struct route route_through(void *library)
{
    struct route route;

    *(void **)&route.read = dlsym(library, "read");
    *(void **)&route.write = dlsym(library, "write");
    return route;
}

static double turn(const struct route *route, int from, int to)
{
    static char block[4096];
    struct timespec start, end;

    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < PAIRS_IN_A_TURN; i++)
        if (route->read(from, block, sizeof block) < 0 || route->write(to, block, sizeof block) < 0)
            abort();
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

int main(void)
{
    static double ratios[TURNS];
    struct route direct = route_through(dlopen("libc.so.6", RTLD_NOW));
    struct route preloaded = route_through(RTLD_DEFAULT);
    int from = open("/dev/zero", O_RDONLY), to = open("/dev/null", O_WRONLY);

    for (int i = 0; i < TURNS; i++) {
        double bare = turn(&direct, from, to);

        ratios[i] = turn(&preloaded, from, to) / bare;
    }
    qsort(ratios, TURNS, sizeof *ratios, compare);
    printf("%.4f\n", ratios[TURNS / 2]);
    return 0;
}
