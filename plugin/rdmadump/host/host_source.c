/* The source of the host's state: its adapters and ports, and its processes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <dirent.h>
#include <err.h>
#include <stdio.h>

#include "processes.h"
#include "rdmadump/program.h"
#include "reader_link.h"
#include "reader_protocol.h"

static bool wanted = true, snapshot, follows_processes, attached, host_recorded;
static char *reader;

static void take_snapshot(const char *argument)
{
    (void)argument;
    snapshot = true;
}

static void take_no_host_state(const char *argument)
{
    (void)argument;
    wanted = false;
}

/* A snapshot's command asks each adapter for its capabilities, and is recorded like any other. */
static bool settle(struct options *options)
{
    static char *command[] = {NULL, (char *)ASK_CAPABILITIES, NULL};

    reader = program_private_file(READER_PROGRAM);
    if (!snapshot)
        return false;
    if (!wanted)
        usage_error("--snapshot and --no-host-state contradict each other");
    if (options->command)
        usage_error("--snapshot takes no command, and nothing else to record");
    if (!reader)
        errx(EXIT_OWN_ERROR, "this rdmadump cannot take a snapshot: " READER_PROGRAM " is missing. "
                             "It is built where the headers of libibverbs, libibumad and libnl are "
                             "installed");
    command[0] = reader;
    options->command = command;
    options->own_command = true;
    return false;
}

static bool prepare(const struct recording *recording)
{
    if (snapshot && !recording->options->own_command)
        usage_error("--snapshot takes no command, and nothing else to record");
    attached = recording->options->attached;
    follows_processes = wanted && !recording->options->own_command;
    if (follows_processes && recording->ring)
        recording->ring->switches |= WATCH_PROCESSES;
    return true;
}

static bool has_adapters(void)
{
    char path[PATH_MAX];
    bool found = false;

    snprintf(path, sizeof path, "%s/class/infiniband", sysfs_root());

    DIR *folder = fdopendir(openat(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder)
        return false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));)
        found = *entry->d_name != '.';
    closedir(folder);
    return found;
}

static void start(const struct recording *recording)
{
    (void)recording;
    host_recorded = wanted && reader && has_adapters();
    if (host_recorded)
        reader_start(reader, snapshot   ? READ_SNAPSHOT
                             : attached ? READ_AROUND_ATTACHED
                                        : READ_AROUND_COMMAND);
}

static void poll_host(const struct recording *recording)
{
    reader_poll();
    if (follows_processes)
        processes_poll(recording);
}

static void observe(struct call *call)
{
    if (snapshot && !RECORD_IS_HOST_STATE(call->header->kind))
        call->header->flags |= RECORD_OWN;
    if (follows_processes)
        processes_observe(call, attached);
}

static void stop(const struct recording *recording)
{
    if (follows_processes)
        processes_stop(recording, host_recorded);
    reader_stop();
}

#define STATE(kind, name)                                                                          \
    {                                                                                              \
        VERB_OTHER, kind, name, .background = true                                                 \
    }

const struct source host_source = {
    .help = "      --snapshot         record this host as it is now, with its live QPs and its\n"
            "                         adapters' capabilities, and run no command\n"
            "      --no-host-state    do not record adapters, ports, ranks and exits\n",
    .options = (const struct source_option[]){{"snapshot", 0, false, take_snapshot},
                                              {"no-host-state", 0, false, take_no_host_state},
                                              {0}},
    .verbs = (const struct verb[]){STATE(RECORD_SYSTEM, "host_system"),
                                   STATE(RECORD_ADAPTER, "host_adapter"),
                                   STATE(RECORD_PORT_STATE, "host_port"),
                                   STATE(RECORD_PORT_EVENT, "host_event"),
                                   STATE(RECORD_LIVE_QP, "host_live"),
                                   STATE(RECORD_PROCESS, "host_process"),
                                   STATE(RECORD_EXIT, "host_exit"),
                                   {0}},
    .tags = 1 << RECORD_FACTS | 1 << RECORD_GID | 1 << RECORD_PKEYS | 1 << RECORD_COUNTERS,
    .settle = settle,
    .prepare = prepare,
    .start = start,
    .poll = poll_host,
    .observe = observe,
    .take = processes_take,
    .stop = stop,
};
