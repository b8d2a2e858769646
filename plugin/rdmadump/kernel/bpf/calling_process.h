/* Which processes are recorded, who they are, and the call that each of their threads is making.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_CALLING_PROCESS_H
#define RDMADUMP_CALLING_PROCESS_H

#include "event_stream.h"
#include "kernel_types.h"
#include "rdmadump/buffers.h"

#define MAX_PROCESSES 65536
#define MAX_CALLING 32768
#define CGROUP_LEVELS 4

#define ADDRESS_OF(pointer, member)                                                                \
    ((const char *)(pointer) + bpf_core_field_offset((pointer)->member))

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_PROCESSES);
    __type(key, uint32_t);
    __type(value, bool);
} watched SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_CALLING);
    __type(key, uint32_t);
    __type(value, struct call_state);
} calling SEC(".maps");

SEC("tp_btf/sched_process_fork")
int BPF_PROG(forked, struct task_struct *parent, struct task_struct *child)
{
    uint32_t from = parent->tgid, pid = child->tgid;

    if (pid != from && from != state.recorder && bpf_map_lookup_elem(&watched, &from))
        bpf_map_update_elem(&watched, &pid, &(bool){true}, BPF_ANY);
    return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(exited, struct task_struct *task)
{
    uint32_t pid = task->tgid;

    if (task->signal->live.counter == 0)
        bpf_map_delete_elem(&watched, &pid);
    return 0;
}

static __always_inline bool is_recorded(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    uint32_t pid = task->tgid;

    return pid != state.recorder && (uint32_t)task->real_parent->tgid != state.recorder &&
           (state.everyone || bpf_map_lookup_elem(&watched, &pid));
}

/* The first argument of the system call in progress. */
static __always_inline int descriptor(struct task_struct *task)
{
    if (!bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs))
        return -1;

    struct pt_regs___x86 *x86 = (void *)bpf_task_pt_regs(task);
    struct pt_regs___arm64 *arm64 = (void *)x86;
    if (bpf_core_field_exists(x86->di))
        return (int)BPF_CORE_READ(x86, di);
    if (bpf_core_field_exists(arm64->orig_x0))
        return (int)BPF_CORE_READ(arm64, orig_x0);
    return -1;
}

static __always_inline uint32_t pid_namespace(struct task_struct *task)
{
    unsigned level = task->thread_pid->level;

    if (!level)
        return 0;

    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    struct upid *innermost =
        (void *)(ADDRESS_OF(pid, numbers) + level * bpf_core_type_size(struct upid));
    return BPF_CORE_READ(innermost, ns, ns.inum);
}

/* A container's runtime names a cgroup after it. With only the older hierarchies mounted, that of
 * the first controller serves. */
static __always_inline void name_cgroup(struct draft *draft, struct task_struct *task)
{
    struct cgroup *cgroup = task->cgroups->dfl_cgrp;

    if (!cgroup->level)
        cgroup = task->cgroups->subsys[0]->cgroup;
    draft->event.cgroup = cgroup->kn->id;
    draft->names_cgroup = state.cgroups[draft->event.cgroup % MAX_CGROUPS] != draft->event.cgroup;
    if (!draft->names_cgroup)
        return;
    for (unsigned i = 0; i < CGROUP_LEVELS && cgroup; i++) {
        add_text(draft, PIECE_CGROUP, BPF_CORE_READ(cgroup, kn, name));
        cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
    }
}

static __always_inline void note_cgroup_sent(const struct draft *draft)
{
    if (draft->names_cgroup && !draft->lost)
        state.cgroups[draft->event.cgroup % MAX_CGROUPS] = draft->event.cgroup;
}

/* Starts a record of this process's, on a device that may be NULL. */
static __always_inline struct draft *start_record(uint32_t slot, enum record_kind kind,
                                                  const void *file, struct ib_device *device)
{
    struct draft *draft = start_event(slot, kind, EVENT_FIRST);
    struct task_struct *task = bpf_get_current_task_btf();
    struct task_struct *leader = task->group_leader;

    if (!draft)
        return NULL;
    draft->event.pid = task->tgid;
    draft->event.fd = descriptor(task);
    draft->event.pid_namespace = pid_namespace(task);
    draft->event.process =
        leader->start_time ^ (uint64_t)task->tgid << 40 ^ leader->self_exec_id << 24;
    draft->event.file = (uint64_t)file;
    if (device) {
        draft->event.driver = BPF_CORE_READ(device, ops.driver_id);
        add_text(draft, RECORD_DEVICE, ADDRESS_OF(device, name));
    }
    add_text(draft, RECORD_PROGRAM, ADDRESS_OF(leader, comm));
    name_cgroup(draft, task);
    return draft;
}

/* Sends the request. A call that the map has no room for is counted when it returns. */
static __always_inline void make_call(struct draft *draft)
{
    uint32_t tid = draft->event.tid;

    send(draft, EVENT_CALLING);
    note_cgroup_sent(draft);
    bpf_map_update_elem(
        &calling, &tid,
        &(struct call_state){draft->event.begun, false, draft->lost, draft->faulted}, BPF_ANY);
}

static __always_inline void leave_out_call(void)
{
    uint32_t tid = (uint32_t)bpf_get_current_pid_tgid();

    bpf_map_update_elem(&calling, &tid, &(struct call_state){.left_out = true}, BPF_ANY);
}

/* Goes on with this thread's record, now that its call has returned. NULL if it has none. Then
 * `expected` says whether it should have had one. `faulted` is left as the request had it. */
static __always_inline struct draft *resume_record(uint32_t slot, int64_t result, bool expected)
{
    uint32_t tid = (uint32_t)bpf_get_current_pid_tgid();
    struct call_state *call = bpf_map_lookup_elem(&calling, &tid);

    if (!call || call->left_out) {
        if (call)
            bpf_map_delete_elem(&calling, &tid);
        else if (expected && state.on && is_recorded())
            count_lost();
        return NULL;
    }

    struct draft *draft = start_event(slot, 0, 0);
    if (draft) {
        draft->event.ended = draft->event.begun;
        draft->event.begun = call->begun;
        draft->event.result = result == -ERESTARTSYS ? -EINTR : result;
        draft->lost = call->lost;
        draft->faulted = call->faulted;
    }
    return draft;
}

/* In this order, since rdmadump takes a call that is in neither the map nor the ring for lost. */
static __always_inline int end_call(struct draft *draft, unsigned flags)
{
    uint32_t tid = draft->event.tid;

    end_record(draft, flags);
    bpf_map_delete_elem(&calling, &tid);
    return 0;
}

static __always_inline void add_memlock(struct draft *draft)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const struct cred *cred = task->cred;
    uint64_t capabilities = 0;

    if (!may_be_memlock((int)-draft->event.result))
        return;
    bpf_probe_read_kernel(&capabilities, sizeof capabilities, ADDRESS_OF(cred, cap_effective));

    /* In pages, since only rdmadump knows their size. */
    struct record_memlock memlock = {
        task->signal->rlim[RLIMIT_MEMLOCK].rlim_cur, task->mm->pinned_vm.counter,
        (capabilities >> CAP_IPC_LOCK & 1) && !cred->user_ns->level ? RECORD_CAP_IPC_LOCK : 0, 0};
    add_value(draft, RECORD_MEMLOCK, &memlock, sizeof memlock);
}

#endif
