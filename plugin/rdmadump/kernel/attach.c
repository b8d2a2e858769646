/* Finds which of the probes' hooks this kernel has, loads those probes and attaches them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "attach.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rdmadump/options.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define MAX_PROBES 6

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "probes_start: .incbin \"" PROBES_FILE "\"\n"
        "probes_end:\n"
        ".popsection");
extern const char probes_start[] __attribute__((visibility("hidden")));
extern const char probes_end[] __attribute__((visibility("hidden")));

enum scope {
    ALWAYS,
    SOME_PROCESSES,
    WHOLE_HOST,
    IF_LOADED /* the same, and without its module there is nothing to miss */
};

/* Probes that are of use only together. A call's end is listed first, so that it is attached before
 * any call can be seen to begin. */
static struct group {
    const char *subject;
    const char *module;
    enum scope scope;
    bool usable;
    const char *probes[MAX_PROBES];
} groups[] = {
    {"verbs", "ib_uverbs", ALWAYS,
     .probes = {"ioctl_ends", "ioctl_begins", "write_ends", "write_begins", "close_ends",
                "close_begins"}},
    {"asynchronous events", "ib_uverbs", ALWAYS, .probes = {"event_read"}},
    {"rdma_cm calls", "rdma_ucm", ALWAYS,
     .probes = {"cm_ends", "cm_begins", "cm_close_ends", "cm_close_begins"}},
    {"programs' MADs", "ib_umad", ALWAYS,
     .probes = {"umad_ends", "umad_begins", "umad_read", "umad_closes"}},
    {"the kernel's MADs", "ib_core", WHOLE_HOST,
     .probes = {"mad_unclaimed", "mad_claimed", "mad_arrived", "mad_sent", "mad_dequeued"}},
    {"the destinations of the kernel's MADs", "ib_core", WHOLE_HOST, .probes = {"address_made"}},
    {"the kernel's QPs", "ib_core", WHOLE_HOST, .probes = {"qp_modified", "qp_destroyed"}},
    {"failed firmware commands", "mlx5_core", IF_LOADED, .probes = {"firmware_failed"}},
    {"new children", NULL, SOME_PROCESSES, .probes = {"exited", "forked"}},
};

#define GROUPS_END (groups + sizeof groups / sizeof *groups)

static struct bpf_object *object;

/* Such as "fentry/ucma_write". */
static const char *hook_of(const struct bpf_program *program)
{
    return strchr(bpf_program__section_name(program), '/') + 1;
}

static struct bpf_program *member(const struct group *group, size_t index)
{
    return index < MAX_PROBES && group->probes[index]
               ? bpf_object__find_program_by_name(object, group->probes[index])
               : NULL;
}

static bool is_loaded(const char *module)
{
    char path[64];

    snprintf(path, sizeof path, "/sys/module/%s", module ? module : "");
    return access(path, F_OK) == 0;
}

__attribute__((format(printf, 3, 4))) static void
do_without(struct probes *probes, struct group *group, const char *format, ...)
{
    char why[160];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    if (asprintf(&probes->missing[probes->missing_count++], "%s (%s)", group->subject, why) < 0)
        err(EXIT_OWN_ERROR, NULL);
    group->usable = false;
}

static void choose(struct probes *probes, struct group *group, bool everyone)
{
    struct bpf_program *program;

    group->usable = group->scope == ALWAYS || (group->scope == SOME_PROCESSES) != everyone;
    for (size_t i = 0; group->usable && (program = member(group, i)); i++) {
        if (bpf_program__set_attach_target(program, 0, hook_of(program)) == 0)
            continue;
        if (is_loaded(group->module))
            do_without(probes, group, "this kernel's BTF has no %s", hook_of(program));
        else if (group->scope != IF_LOADED)
            do_without(probes, group, "the module %s is not loaded", group->module);
        group->usable = false;
    }
}

static void open_object(void)
{
    bpf_object__close(object);
    object = bpf_object__open_mem(probes_start, (size_t)(probes_end - probes_start), NULL);
    if (!object)
        err(EXIT_OWN_ERROR, "cannot read the eBPF programs");
}

/* Loads one group, or with NULL all that are usable. */
static bool load(const struct group *only)
{
    struct bpf_program *program;

    for (const struct group *group = groups; group < GROUPS_END; group++)
        for (size_t i = 0; (program = member(group, i)); i++)
            bpf_program__set_autoload(program, only ? group == only : group->usable);
    return bpf_object__load(object) == 0;
}

/* One probe that the verifier refuses fails them all, so each group is then tried alone. */
static bool load_what_is_accepted(struct probes *probes)
{
    if (load(NULL))
        return true;
    for (struct group *group = groups; group < GROUPS_END; group++) {
        open_object();
        if (group->usable && !load(group))
            do_without(probes, group, "the kernel refused the probes: %s", strerror(errno));
    }
    open_object();
    return load(NULL);
}

/* The links are never destroyed: they last as long as our descriptors do. */
static void attach(struct probes *probes, struct group *group)
{
    struct bpf_link *links[MAX_PROBES];
    struct bpf_program *program;

    for (size_t i = 0; group->usable && (program = member(group, i)); i++) {
        links[i] = bpf_program__attach(program);
        if (links[i])
            continue;
        do_without(probes, group, "cannot attach to %s: %s", hook_of(program), strerror(errno));
        while (i > 0)
            bpf_link__destroy(links[--i]);
    }
}

static bool any_usable(const struct probes *probes)
{
    for (const struct group *group = groups; group < GROUPS_END; group++)
        if (group->usable && group->module)
            return true;
    warnx("nothing can be recorded, starting with %s", probes->missing[0]);
    return false;
}

/* Listing the modules' BTF is the first thing that needs the privilege. */
static bool may_attach(void)
{
    uint32_t id;

    if (bpf_btf_get_next_id(0, &id) != 0 && errno != ENOENT) {
        if (errno == EPERM)
            warnx("-p and --all need root, outside any user namespace");
        else
            warn("-p and --all need eBPF, which this kernel does not offer");
        return false;
    }
    if (access(KERNEL_BTF, R_OK) != 0) {
        warnx("-p and --all need a kernel with BTF, and there is no " KERNEL_BTF);
        return false;
    }
    return true;
}

static int map_fd(const char *name)
{
    return bpf_map__fd(bpf_object__find_map_by_name(object, name));
}

bool probes_attach(struct probes *probes, bool everyone)
{
    if (!getenv("RDMADUMP_DEBUG"))
        libbpf_set_print(NULL);
    if (!may_attach())
        return false;
    open_object();
    for (struct group *group = groups; group < GROUPS_END; group++)
        choose(probes, group, everyone);
    if (!any_usable(probes))
        return false;
    if (!load_what_is_accepted(probes)) {
        warn("the kernel refused the eBPF programs (RDMADUMP_DEBUG=1 shows why)");
        return false;
    }

    probes->state =
        mmap(NULL, sizeof *probes->state, PROT_READ | PROT_WRITE, MAP_SHARED, map_fd(".bss"), 0);
    if (probes->state == MAP_FAILED)
        err(EXIT_OWN_ERROR, "cannot share memory with the eBPF programs");
    probes->state->recorder = (uint32_t)getpid();
    probes->state->everyone = everyone;
    probes->events = map_fd("events");
    probes->watched = map_fd("watched");
    probes->calling = map_fd("calling");
    for (struct group *group = groups; group < GROUPS_END; group++)
        attach(probes, group);
    return any_usable(probes);
}

uint64_t probes_lost(const struct probes *probes)
{
    uint64_t lost = probes->state->lost;
    struct bpf_program *program;

    /* A call whose beginning was skipped is counted by the probe of its end. */
    bpf_object__for_each_program(program, object)
    {
        struct bpf_prog_info info = {0};
        uint32_t length = sizeof info;

        if (bpf_program__autoload(program) && !strstr(bpf_program__name(program), "_begins") &&
            bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &length) == 0)
            lost += info.recursion_misses;
    }
    return lost;
}
