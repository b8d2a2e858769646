/* Programs that each make one mistake against a real kernel. cases.tsv lists those in the sample
 * capture, and lone_cases.tsv those that are recorded each on its own.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef MISTAKES_H
#define MISTAKES_H

#include <infiniband/verbs.h>
#include <stdbool.h>

/* What nearly every verbs program starts with. */
struct setup {
    struct ibv_context *context;
    struct ibv_device_attr_ex device;
    struct ibv_port_attr port;
    struct ibv_pd *pd;
    struct ibv_cq *cq;
};

/* Returns the errno that the program saw, or 0. */
typedef int mistake_fn(struct setup *setup);

struct mistake {
    const char *name;
    mistake_fn *make;
};

/* Each list ends with a null name. */
extern const struct mistake memory_mistakes[], queue_mistakes[], connection_mistakes[];

/* The device cannot be made to show this mistake. */
#define NOT_APPLICABLE (-1)

/* Exits when a step that should have worked did not. */
void require(bool worked, const char *step);
#define REQUIRE(step) require(step, #step)

#endif
