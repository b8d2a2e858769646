/* Mistakes in registering memory.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "mistakes.h"

#define KIB ((size_t)1024)

static void *pages(size_t length, int protection)
{
    void *start = mmap(NULL, length, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(start != MAP_FAILED);
    return start;
}

static int register_pages(struct setup *setup, size_t length, unsigned access)
{
    return ibv_reg_mr(setup->pd, pages(length, PROT_READ | PROT_WRITE), length, access) ? 0 : errno;
}

static void limit_locked_memory(rlim_t bytes)
{
    REQUIRE(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){bytes, bytes}) == 0);
}

/* Either region would fit alone. */
static int memlock(struct setup *setup)
{
    limit_locked_memory(64 * KIB);
    REQUIRE(register_pages(setup, 48 * KIB, IBV_ACCESS_LOCAL_WRITE) == 0);
    return register_pages(setup, 32 * KIB, IBV_ACCESS_LOCAL_WRITE);
}

static int memlock_zero(struct setup *setup)
{
    limit_locked_memory(0);
    return register_pages(setup, 4 * KIB, IBV_ACCESS_LOCAL_WRITE);
}

static int read_only(struct setup *setup)
{
    void *start = pages(4 * KIB, PROT_READ);
    return ibv_reg_mr(setup->pd, start, 4 * KIB, IBV_ACCESS_LOCAL_WRITE) ? 0 : errno;
}

static int remote_write(struct setup *setup)
{
    return register_pages(setup, 4 * KIB, IBV_ACCESS_REMOTE_WRITE);
}

static int on_demand(struct setup *setup)
{
    if (setup->device.odp_caps.general_caps & IBV_ODP_SUPPORT)
        return NOT_APPLICABLE;
    return register_pages(setup, 4 * KIB, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_ON_DEMAND);
}

static int pd_busy(struct setup *setup)
{
    REQUIRE(register_pages(setup, 4 * KIB, IBV_ACCESS_LOCAL_WRITE) == 0);
    return ibv_dealloc_pd(setup->pd);
}

/* The lab takes away this one's access to the device, so that it never gets here. */
static int no_access(struct setup *setup)
{
    return register_pages(setup, 4 * KIB, IBV_ACCESS_LOCAL_WRITE);
}

static int flag_in_loop(struct setup *setup)
{
    int error = 0;
    for (size_t i = 1; i <= 20; i++)
        error = register_pages(setup, i * KIB, IBV_ACCESS_REMOTE_WRITE);
    return error;
}

static int leak(struct setup *setup)
{
    int error = 0;
    limit_locked_memory(400 * KIB);
    while (!error)
        error = register_pages(setup, 4 * KIB, IBV_ACCESS_LOCAL_WRITE);
    return error;
}

const struct mistake memory_mistakes[] = {
    {"flag_in_loop", flag_in_loop}, {"leak", leak},
    {"memlock", memlock},           {"memlock_zero", memlock_zero},
    {"read_only", read_only},       {"remote_write", remote_write},
    {"on_demand", on_demand},       {"pd_busy", pd_busy},
    {"no_access", no_access},       {NULL, NULL},
};
