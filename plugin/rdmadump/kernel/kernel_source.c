/* rdmadump -p and --all: records running processes, and the kernel itself, through eBPF.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "collect.h"
#include "family.h"
#include "rdmadump/filter.h"
#include "rdmadump/source.h"
#include "rdmadump/submit.h"

#define MAX_PIDS 1024
/* PROC_PID_INIT_INO in the kernel. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

static pid_t pids[MAX_PIDS];
static size_t pid_count;
static bool everyone;

/* A list as pidof or pgrep -d, prints it. */
static void take_pids(const char *list)
{
    for (const char *at = list; *(at += strspn(at, ", \n"));) {
        char number[24];
        int length = (int)strcspn(at, ", \n");

        if (pid_count == MAX_PIDS)
            usage_error("-p takes at most 1024 processes; use --all");
        snprintf(number, sizeof number, "%.*s", length, at);
        pids[pid_count++] = (pid_t)parse_number("--pid", number, 1, INT32_MAX);
        at += length;
    }
    if (!pid_count)
        usage_error("-p takes the ID of a process, and was given none");
}

static void take_all(const char *unused)
{
    (void)unused;
    everyone = true;
}

static bool settle(struct options *options)
{
    if (everyone && pid_count)
        usage_error("--all records every process; leave out -p");
    /* In Wireshark, the interface for the host records all of it unless it is given a process. */
    everyone |= options->host_interface && !pid_count;
    options->attached = everyone || pid_count;
    return options->attached;
}

#ifdef HAVE_PROBES

static struct probes probes;

static bool find_processes(void)
{
    if (pid_count && namespace_id("/proc/self/ns/pid") != FIRST_PID_NAMESPACE) {
        warnx("-p does not work inside a container's PID namespace; use it on the host, or use "
              "--all");
        return false;
    }
    for (size_t i = 0; i < pid_count; i++) {
        pid_t process = family_process_of(pids[i]);

        if (!process) {
            warnx("there is no process %d", (int)pids[i]);
            return false;
        }
        pids[i] = process;
    }
    return true;
}

static bool prepare(const struct recording *recording)
{
    if (!recording->options->attached)
        return true;
    if (!find_processes() || !probes_attach(&probes, everyone))
        return false;
    for (size_t i = 0; i < pid_count; i++)
        family_watch(probes.watched, pids[i]);
    collect_start(&probes, recording->options);
    /* Before the host's state is read, so that no change falls between the two. */
    probes.state->data_path = filter_wants_data_path();
    probes.state->on = true;
    return true;
}

static void announce(const struct options *options)
{
    static struct call call;
    struct record_header header = {.kind = RECORD_ATTACHED, .fd = -1};

    draft_begin(&call, &header);
    if (pid_count)
        call_add_section(&call, RECORD_PIDS, 0, pids, pid_count * sizeof *pids);
    for (unsigned i = 0; i < probes.missing_count; i++) {
        call_add_section(&call, RECORD_MISSING, i, probes.missing[i], strlen(probes.missing[i]));
        if (!options->extcap)
            warnx("not recorded: %s", probes.missing[i]);
    }
    draft_submit(&call);
    submit_flush();
    if (!options->quiet)
        warnx("recording %s; stop with Ctrl-C",
              everyone ? "the whole host" : "until the processes and their children end");
}

static int run(const struct recording *recording)
{
    announce(recording->options);
    while (!source_must_stop() && (everyone || family_lives(probes.watched))) {
        sources_poll(recording);
        collect_some();
    }
    probes.state->on = false;
    /* A port's event goes ahead of the last calls too. */
    sources_poll(recording);
    collect_finish();
    return 0;
}

#else

static bool prepare(const struct recording *recording)
{
    if (recording->options->attached)
        warnx("this rdmadump was built without -p and --all; install libbpf-dev and clang, and "
              "build it again");
    return !recording->options->attached;
}

#endif

static const struct source_option options[] = {
    {"pid", 'p', true, take_pids},
    {"all", 0, false, take_all},
    {0},
};

static const struct verb kinds[] = {
    {VERB_OTHER, RECORD_ATTACHED, "attached", .background = true},
    {VERB_OTHER, RECORD_KERNEL_QP, .name = "kernel_modify_qp"},
    {VERB_OTHER, RECORD_KERNEL_QP_GONE, .name = "kernel_destroy_qp"},
    {VERB_OTHER, RECORD_FIRMWARE_FAILURE, .name = "firmware_failure"},
    {0},
};

const struct source kernel_source = {
    .help = "In place of a command, as root, until a signal:\n"
            "  -p, --pid LIST         processes that are already running, and their children\n"
            "      --all              every process, and the kernel's own MADs and QPs\n",
    .options = options,
    .verbs = kinds,
    .tags = UINT64_C(1) << RECORD_CONTAINER | UINT64_C(1) << RECORD_PIDS |
            UINT64_C(1) << RECORD_MISSING | UINT64_C(1) << RECORD_QP_CHANGE |
            UINT64_C(1) << RECORD_FIRMWARE_STATUS,
    .settle = settle,
    .prepare = prepare,
#ifdef HAVE_PROBES
    .run = run,
#endif
};
