/* rdmadump-sweep: asks a subnet for everything that the checks need. See docs/sweep.md.
 *
 * `rdmadump --sweep` runs this program and records its MADs as it does any other's. Being a
 * program of its own, it is all that needs libibnetdisc, libibmad and libibumad.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "progress.h"
#include "subnet.h"

/* Time for a subnet manager to finish writing the tables. */
#define SETTLING_SECONDS 1

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void sleep_until(double moment)
{
    struct timespec time = {(time_t)moment, (long)((moment - (double)(time_t)moment) * 1e9)};

    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
        continue;
}

/* Says what is missing before the libraries print errors of their own. */
static void check_access(const struct subnet *subnet)
{
    struct channel channel;

    channel_open(&channel, IB_SMI_DIRECT_CLASS, subnet->local, subnet->options);
    channel_close(&channel);
    umad_close_port(local_port_open(&subnet->local->gsi));
}

static void read_routes(struct subnet *subnet)
{
    if (!read_forwarding(subnet)) {
        progress_step("the routes may be changing, so they are read once more");
        sleep_until(now() + SETTLING_SECONDS);
        subnet_discover(subnet);
        read_forwarding(subnet);
    }
    if (subnet->options->lanes)
        read_lanes(subnet);
}

int main(int argc, char **argv)
{
    static char name[] = "rdmadump";

    /* Messages come from the command that the user typed. */
    program_invocation_short_name = name;

    struct sweep_options options = sweep_options_read(argv + (argc > 0));
    struct local_port local;
    struct subnet subnet = {&options, .local = &local};

    progress_init(options.quiet);
    local_port_find(&options, &local);
    if (options.check_only) {
        check_access(&subnet);
        return EXIT_SUCCESS;
    }

    subnet_discover(&subnet);
    read_managers(&subnet);
    read_routes(&subnet);
    read_partitions(&subnet);
    read_firmware(&subnet);

    double started = now();
    read_counters(&subnet, 1);
    for (unsigned reading = 2; reading <= options.readings; reading++) {
        progress_step("waiting for the next reading");
        sleep_until(started + options.interval);
        started = now();
        /* Links and LIDs may have changed, and PortInfo has counters of its own. */
        subnet_discover(&subnet);
        read_managers(&subnet);
        read_counters(&subnet, reading);
    }
    progress_clear();
    subnet_forget(&subnet);
    return EXIT_SUCCESS;
}
