/* Follows the recorded processes.
 *
 * How a process ended is learnt in one of three ways. Its parent, if that is recorded too, tells us
 * when it has waited for it. Until then /proc has the status. The launcher knows the command's.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "processes.h"

#include <err.h>
#include <errno.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "rdmadump/facts.h"
#include "rdmadump/submit.h"

#define LOOK_EVERY_NS (50 * NS_PER_MS)
/* The last calls of a process that has gone, and its parent's word, are written within this time.
 */
#define SETTLE_NS (300 * NS_PER_MS)
#define NO_STATUS (-1)

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
    STAT_STATE = 3,
    STAT_THREADS = 20,
    STAT_EXIT_CODE = 52
};

struct process {
    pid_t pid;
    uint64_t id;
    char program[64], host[HOST_SIZE];
    bool visible; /* `pid` means the same to us */
    bool written; /* its end */
    int status;
    uint64_t ended, noticed; /* since the epoch, and on the monotonic clock; 0 while it lives */
    struct process *next;
};

static void *by_id, *by_pid;
static struct process *unwritten;
static pid_t command;

static int compare_ids(const void *left, const void *right)
{
    const struct process *a = left, *b = right;

    return a->id != b->id ? (a->id > b->id) - (a->id < b->id)
                          : (a->pid > b->pid) - (a->pid < b->pid);
}

static int compare_pids(const void *left, const void *right)
{
    const struct process *a = left, *b = right;

    return (a->pid > b->pid) - (a->pid < b->pid);
}

static void write_record(const struct process *process, enum record_kind kind, uint64_t time,
                         struct facts *facts)
{
    struct record_header header = {.kind = kind,
                                   .pid = (uint32_t)process->pid,
                                   .fd = -1,
                                   .start = time,
                                   .process = process->id};
    struct call call;

    draft_begin(&call, &header);
    /* In a container a process has a host name of its own, and its calls bear that one. */
    if (*process->host) {
        call_drop_section(&call, call_section(&call, RECORD_HOST, 0).section);
        call_add_section(&call, RECORD_HOST, 0, process->host, strlen(process->host));
    }
    call_add_section(&call, RECORD_PROGRAM, 0, process->program, strlen(process->program));
    call_add_section(&call, RECORD_FACTS, 0, facts->text, facts->length);
    facts_free(facts);
    draft_submit(&call);
}

static void write_start(const struct process *process, const struct identity *identity,
                        uint64_t time)
{
    struct facts facts = {0};

    if (identity->rank != RECORD_NO_NUMBER)
        facts_number(&facts, "rank", identity->rank);
    if (identity->memlock.limit != RECORD_NOT_KNOWN)
        facts_number(&facts, "memlock", identity->memlock.limit);
    /* The page size is set only by a process that has looked at its own capabilities. */
    if (identity->memlock.page_size)
        facts_number(&facts, "cap_ipc_lock", identity->memlock.flags & RECORD_CAP_IPC_LOCK);
    write_record(process, RECORD_PROCESS, time, &facts);
}

static void write_end(struct process *process)
{
    struct facts facts = {0};

    if (process->status != NO_STATUS && WIFSIGNALED(process->status))
        facts_number(&facts, "signal", (uint64_t)WTERMSIG(process->status));
    else if (process->status != NO_STATUS)
        facts_number(&facts, "status", (uint64_t)WEXITSTATUS(process->status));
    if (process->pid == command && process->visible)
        facts_number(&facts, "command", 1);
    process->written = true;
    write_record(process, RECORD_EXIT, process->ended, &facts);
}

static FILE *open_proc(pid_t pid, const char *name)
{
    char path[48];

    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    return fopen(path, "re");
}

static uint32_t rank_from_proc(pid_t pid)
{
    static const char *const variables[] = {RANK_VARIABLES};
    size_t best = sizeof variables / sizeof *variables, size = 0;
    uint32_t rank = RECORD_NO_NUMBER;
    FILE *file = open_proc(pid, "environ");
    char *setting = NULL;

    while (file && getdelim(&setting, &size, '\0', file) > 0) {
        char *value = setting;

        strsep(&value, "=");
        for (size_t i = 0; i < best; i++) {
            if (strcmp(setting, variables[i]) == 0 && rank_from_text(value) != RECORD_NO_NUMBER) {
                rank = rank_from_text(value);
                best = i;
            }
        }
    }
    free(setting);
    if (file)
        fclose(file);
    return rank;
}

/* For a process that does not have the preloaded library to speak for it. */
static struct identity identify_from_outside(pid_t pid)
{
    struct identity identity = {{.limit = RECORD_NOT_KNOWN}, rank_from_proc(pid), true};
    struct rlimit limit;

    if (prlimit(pid, RLIMIT_MEMLOCK, NULL, &limit) == 0)
        identity.memlock.limit =
            limit.rlim_cur == RLIM_INFINITY ? RECORD_UNLIMITED : limit.rlim_cur;
    return identity;
}

static void copy_text(char *to, size_t size, struct span text)
{
    snprintf(to, size, "%.*s", (int)text.length, text.length ? (const char *)text.bytes : "");
}

static struct process *add_process(const struct process *wanted)
{
    struct process *process = malloc(sizeof *process);

    if (!process)
        err(EXIT_OWN_ERROR, NULL);
    *process = *wanted;
    process->status = NO_STATUS;
    process->next = unwritten;
    unwritten = process;

    struct process **holder = tsearch(process, &by_pid, compare_pids);
    if (!holder || !tsearch(process, &by_id, compare_ids))
        err(EXIT_OWN_ERROR, NULL);
    /* The earlier program of this ID has called exec, and so has no end of its own. */
    if (*holder != process && !(*holder)->ended)
        (*holder)->written = true;
    *holder = process;
    return process;
}

void processes_observe(struct call *call, bool attached)
{
    const struct record_header *header = call->header;
    struct span told = call_section(call, HANDOVER_IDENTITY, 0);
    struct identity identity = {{.limit = RECORD_NOT_KNOWN}, RECORD_NO_NUMBER, false};
    static struct process wanted;

    if (told.length == sizeof identity)
        memcpy(&identity, told.bytes, sizeof identity);
    call_drop_section(call, told.section);
    if (RECORD_IS_HOST_STATE(header->kind) || !header->process || (pid_t)header->pid <= 0 ||
        (wanted.id == header->process && wanted.pid == (pid_t)header->pid))
        return;

    wanted = (struct process){.pid = (pid_t)header->pid, .id = header->process};
    if (tfind(&wanted, &by_id, compare_ids))
        return;
    if (attached)
        identity = identify_from_outside(wanted.pid);
    wanted.visible = identity.visible;
    copy_text(wanted.program, sizeof wanted.program, call_section(call, RECORD_PROGRAM, 0));
    copy_text(wanted.host, sizeof wanted.host, call_section(call, RECORD_HOST, 0));
    write_start(add_process(&wanted), &identity, header->start);
}

static void note_end(struct process *process, int status, uint64_t time)
{
    if (status != NO_STATUS)
        process->status = status;
    if (!process->ended || time < process->ended)
        process->ended = time;
    if (!process->noticed)
        process->noticed = clock_ns(CLOCK_MONOTONIC);
}

bool processes_take(const struct call *call)
{
    struct span told = call->header->kind == RECORD_EXIT ? call_section(call, HANDOVER_REAPED, 0)
                                                         : (struct span){0};
    struct process child = {.pid = (pid_t)span_u32(told, offsetof(struct reaped, pid))};
    struct process **found = told.section ? tfind(&child, &by_pid, compare_pids) : NULL;

    if (found && !(*found)->written) {
        note_end(*found, (int)span_u32(told, offsetof(struct reaped, status)), call->header->start);
        write_end(*found);
    }
    return told.section != NULL;
}

/* A process whose first thread has ended looks like a zombie while its others run on. */
static void look_at(struct process *process)
{
    FILE *file = open_proc(process->pid, "stat");
    bool may_ask = kill(process->pid, 0) == 0; /* /proc shows others a status of 0 */
    bool gone = !may_ask && errno == ESRCH;
    char text[1024];
    size_t length = file ? fread(text, 1, sizeof text - 1, file) : 0;
    bool zombie = false;
    int status = NO_STATUS;

    if (file)
        fclose(file);
    text[length] = '\0';

    char *rest = strrchr(text, ')');
    for (int number = STAT_STATE - 1; rest; number++) {
        const char *field = strsep(&rest, " ");

        if (number == STAT_STATE)
            zombie = *field == 'Z';
        else if (number == STAT_THREADS)
            zombie &= strtol(field, NULL, 10) <= 1;
        else if (number == STAT_EXIT_CODE && may_ask)
            status = (int)strtol(field, NULL, 10);
    }
    if (zombie || gone)
        note_end(process, zombie ? status : NO_STATUS, clock_ns(CLOCK_REALTIME));
}

static void look_at_all(bool last_time)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);

    for (struct process **link = &unwritten, *process; (process = *link);) {
        if (!process->written && process->visible && !process->ended)
            look_at(process);
        if (!process->written && process->ended &&
            (last_time || now > process->noticed + SETTLE_NS))
            write_end(process);
        if (process->written)
            *link = process->next;
        else
            link = &process->next;
    }
}

static struct process *find_command(void)
{
    struct process **found = tfind(&(struct process){.pid = command}, &by_pid, compare_pids);

    return found && (*found)->visible ? *found : NULL;
}

void processes_poll(const struct recording *recording)
{
    static uint64_t looked;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);

    command = recording->command;
    if (now - looked < LOOK_EVERY_NS)
        return;
    looked = now;
    if (recording->ring && recording->ring->command_ended && find_command())
        note_end(find_command(), recording->ring->command_status, recording->ring->command_end);
    look_at_all(false);
}

/* It has our own environment and limit. */
static struct process *add_command(const struct recording *recording)
{
    struct process wanted = {.pid = command, .visible = true};
    struct identity identity = identify_from_outside(getpid());

    snprintf(wanted.program, sizeof wanted.program, "%s", basename(recording->options->command[0]));

    struct process *process = add_process(&wanted);
    write_start(process, &identity, recording->ring->command_end);
    return process;
}

void processes_stop(const struct recording *recording, bool host_recorded)
{
    const struct ring *ring = recording->ring;

    command = recording->command;
    if (ring && ring->command_ended && !ring->not_started &&
        (host_recorded || find_command() || (by_id && ring->command_status)))
        note_end(find_command() ? find_command() : add_command(recording), ring->command_status,
                 ring->command_end);
    look_at_all(true);
}
