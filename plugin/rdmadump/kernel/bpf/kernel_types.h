/* The members of the kernel's structures that the probes read. libbpf finds each by its name in the
 * running kernel's BTF, so their order here means nothing.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_KERNEL_TYPES_H
#define RDMADUMP_KERNEL_TYPES_H

#include <linux/types.h>

enum {
    PF_EXITING = 0x4,
    RLIMIT_MEMLOCK = 8,
    CAP_IPC_LOCK = 14,
    ERESTARTSYS = 512,
    IB_UMAD_MAX_AGENTS = 32,
    IB_WC_GRH = 1 << 0,
    IB_WC_WITH_NETWORK_HDR_TYPE = 1 << 6,
    IB_AH_GRH = 1,
    IB_QPT_GSI = 1,
    IB_QP_AV = 1 << 7,
};

enum rdma_network_type {
    RDMA_NETWORK_IPV4
};

enum rdma_ah_attr_type {
    RDMA_AH_ATTR_TYPE_IB
};

/* clang-format off */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct { int counter; } atomic_t;
typedef struct { __s64 counter; } atomic64_t;
struct rlimit { unsigned long rlim_cur; };
struct signal_struct { atomic_t live; struct rlimit rlim[16]; };
struct mm_struct { atomic64_t pinned_vm; };
struct user_namespace { int level; };
typedef struct { int whole; } kernel_cap_t;
struct cred { kernel_cap_t cap_effective; struct user_namespace *user_ns; };
struct ns_common { unsigned inum; };
struct pid_namespace { struct ns_common ns; };
struct upid { struct pid_namespace *ns; };
struct pid { unsigned level; struct upid numbers[1]; };
struct kernfs_node { const char *name; __u64 id; };
struct cgroup_subsys_state { struct cgroup *cgroup; struct cgroup_subsys_state *parent; };
struct cgroup { struct cgroup_subsys_state self; struct kernfs_node *kn; int level; };
struct css_set { struct cgroup *dfl_cgrp; struct cgroup_subsys_state *subsys[1]; };
struct file { void *private_data; };
struct pt_regs___x86 { unsigned long di; };
struct pt_regs___arm64 { __u64 orig_x0; };

struct task_struct {
    unsigned flags;
    int tgid;
    struct task_struct *group_leader, *real_parent;
    struct signal_struct *signal;
    struct mm_struct *mm;
    const struct cred *cred;
    struct pid *thread_pid;
    struct css_set *cgroups;
    __u64 start_time, self_exec_id;
    char comm[16];
};

enum rdma_driver_id { RDMA_DRIVER_UNKNOWN };
struct ib_device_ops { enum rdma_driver_id driver_id; };
struct ib_device { struct ib_device_ops ops; char name[64]; };
struct ib_uverbs_device { struct ib_device *ib_dev; };
struct ib_uverbs_file { struct ib_uverbs_device *device; };
struct ib_uobject { struct ib_uverbs_file *ufile; };
struct ib_uverbs_async_event_file { struct ib_uobject uobj; };
struct ib_umad_port { struct ib_device *ib_dev; __u32 port_num; };

struct ib_umad_file {
    struct ib_umad_port *port;
    struct ib_mad_agent *agent[IB_UMAD_MAX_AGENTS];
    __u8 use_pkey_index;
};

struct ib_mad_agent { void *context; };
struct ib_mad_agent_private { struct ib_mad_agent agent; };
struct ib_mad_port_private { struct ib_device *device; int port_num; };
struct ib_mad_qp_info { struct ib_mad_port_private *port_priv; };
struct ib_mad_send_buf { void *mad; struct ib_mad_agent *mad_agent; int hdr_len, seg_count, timeout_ms, retries; };
struct ib_ud_wr { void *ah; __u32 remote_qpn, remote_qkey; __u16 pkey_index; };
struct ib_sge { __u32 length; };
struct ib_rmpp_segment { __u8 data[0]; };

struct ib_mad_send_wr_private {
    struct ib_mad_send_buf send_buf;
    struct ib_ud_wr send_wr;
    struct ib_sge sg_list[2];
    struct ib_rmpp_segment *cur_seg;
};

struct ib_wc {
    __u32 byte_len, src_qp, slid;
    int wc_flags;
    __u16 pkey_index;
    __u8 sl, dlid_path_bits, network_hdr_type;
};

union ib_gid { __u8 raw[16]; };
struct ib_gid_attr { union ib_gid gid; };
struct ib_global_route { union ib_gid dgid; __u8 sgid_index, hop_limit, traffic_class; };
struct ib_ah_attr { __u16 dlid; };

struct rdma_ah_attr {
    struct ib_global_route grh;
    __u8 sl, ah_flags;
    enum rdma_ah_attr_type type;
    struct ib_ah_attr ib;
};

enum ib_qp_type { IB_QPT_SMI };
enum ib_qp_state { IB_QPS_RESET };
enum ib_mtu { IB_MTU_256 };
struct rdma_restrack_entry { const char *kern_name; };
struct ib_pd { struct rdma_restrack_entry res; };

struct ib_qp {
    struct ib_pd *pd;
    struct ib_device *device;
    void *uobject;
    const struct ib_gid_attr *av_sgid_attr;
    __u32 qp_num, port;
    enum ib_qp_type qp_type;
    struct rdma_restrack_entry res;
};

struct ib_qp_attr {
    enum ib_qp_state qp_state;
    enum ib_mtu path_mtu;
    __u32 rq_psn, sq_psn, dest_qp_num;
    int qp_access_flags;
    struct rdma_ah_attr ah_attr;
    __u16 pkey_index;
    __u8 max_rd_atomic, max_dest_rd_atomic, min_rnr_timer, timeout, retry_cnt, rnr_retry;
};

#pragma clang attribute pop
/* clang-format on */

#endif
