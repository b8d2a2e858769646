/* Makes the mistake that the program is named after, and prints the errno that it saw.
 * Run it through a link, so that a capture shows each case under its own name.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mistakes.h"

void require(bool worked, const char *step)
{
    if (!worked) {
        perror(step);
        exit(EXIT_FAILURE);
    }
}

static int with_setup(mistake_fn *make, bool queries)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    REQUIRE(devices && devices[0]);
    struct setup setup = {.context = ibv_open_device(devices[0])};
    if (!setup.context)
        return errno;
    REQUIRE(!queries || ibv_query_device_ex(setup.context, NULL, &setup.device) == 0);
    REQUIRE(!queries || ibv_query_port(setup.context, 1, &setup.port) == 0);
    setup.pd = ibv_alloc_pd(setup.context);
    setup.cq = ibv_create_cq(setup.context, 1, NULL, NULL, 0);
    REQUIRE(setup.pd && setup.cq);
    return make(&setup);
}

int main(int argc, char **argv)
{
    static const struct mistake *const lists[] = {memory_mistakes, queue_mistakes,
                                                  connection_mistakes, NULL};
    const char *name = argc > 0 ? basename(argv[0]) : "";

    for (const struct mistake *const *list = lists; *list; list++) {
        for (const struct mistake *mistake = *list; mistake->name; mistake++) {
            if (strcmp(mistake->name, name) == 0) {
                /* A name that starts so asks the adapter nothing before its mistake. */
                bool blind = strncmp(name, "blind_", strlen("blind_")) == 0;
                printf("%s\t%d\n", name, with_setup(mistake->make, !blind));
                return EXIT_SUCCESS;
            }
        }
    }
    fprintf(stderr, "no mistake is called %s\n", name);
    return EXIT_FAILURE;
}
