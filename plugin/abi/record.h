/* The capture record, shared by rdmadump and the plugin. See docs/record-format.md.
 *
 * Captures outlive releases: numbers here are never reused, the header only grows at its end,
 * and a reader skips the sections that it does not know.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_RECORD_H
#define RDMASHARK_RECORD_H

#include <stdint.h>

/* A frame is Wireshark's upper-PDU tags, a record_header, then sections. */
#define RECORD_LINKTYPE 252
#define RECORD_PDU_UVERBS "\x00\x0c\x00\x08uverbs\0\0\0\0\0\0"
#define RECORD_PDU_UMAD "\x00\x0c\x00\x08umad\0\0\0\0\0\0\0\0"
#define RECORD_PDU_HOST "\x00\x0c\x00\x08rdmahost\0\0\0\0"
#define RECORD_PDU_KERNEL "\x00\x0c\x00\x08rdmakern\0\0\0\0"
#define RECORD_PDU_LENGTH 16

/* Wireshark refuses a longer frame. */
#define RECORD_MAX_FRAME 262144

/* Changes only when an older reader would misread a record. */
#define RECORD_VERSION 1

/* The order of every number in the record, the kernel's structures included. */
#define RECORD_LITTLE_ENDIAN 'l'
#define RECORD_BIG_ENDIAN 'B'

#define RECORD_ALIGN(length) (((length) + 7U) & ~7U)

enum record_kind {
    RECORD_IOCTL = 1,       /* RDMA_VERBS_IOCTL, INVOKE_WRITE included */
    RECORD_WRITE = 2,       /* write() to a uverbs device */
    RECORD_CM = 3,          /* write() to the rdma_cm device */
    RECORD_ASYNC_EVENT = 4, /* read() of a context's event descriptor */
    RECORD_OPEN = 5,        /* an open() of a device that failed */
    RECORD_CLOSE = 6,       /* a process closed its last descriptor of a context */
    RECORD_LOST = 7,        /* `result` records could not be written before this one */
    RECORD_UMAD_SEND = 8,
    RECORD_UMAD_RECV = 9,

    /* What passed between the program and the verbs library, and never reached the kernel. In the
     * first two, `result` is how many alike the record stands for; the sections are the first's. */
    RECORD_COMPLETION = 10,   /* a completion with an error status */
    RECORD_REFUSED_POST = 11, /* a post of a work request that failed with `error` */
    RECORD_REFUSED_CALL = 12, /* a verb that the library failed with `error` */

    /* The host's state. These are never calls, and their frames start with RECORD_PDU_HOST. */
    RECORD_SYSTEM = 16,     /* the host as a whole; it opens each reading of the state */
    RECORD_ADAPTER = 17,    /* RECORD_DEVICE */
    RECORD_PORT_STATE = 18, /* one of its ports */
    RECORD_PORT_EVENT = 19, /* an asynchronous event of an adapter or a port */
    RECORD_LIVE_QP = 20,    /* a QP that the kernel lists, with its owner in `pid` */
    RECORD_PROCESS = 21,    /* comes before a process's first call */
    RECORD_EXIT = 22,       /* a process has ended */

    /* From rdmadump -p and --all. Their frames start with RECORD_PDU_KERNEL. */
    RECORD_ATTACHED = 32,         /* from here on, calls are recorded in the kernel */
    RECORD_KERNEL_QP = 33,        /* RECORD_PROGRAM, a module, modified a QP of its own */
    RECORD_KERNEL_QP_GONE = 34,   /* or destroyed it */
    RECORD_FIRMWARE_FAILURE = 35, /* the firmware of an mlx5 adapter failed a command */
};

#define RECORD_IS_HOST_STATE(kind) ((kind) >= RECORD_SYSTEM && (kind) < RECORD_ATTACHED)
#define RECORD_IS_KERNELS(kind) ((kind) >= RECORD_ATTACHED && (kind) < 40)

enum record_flag {
    /* The call had not returned: there is no result and no output. If it does return, a second
     * record with the same `process` and `call` follows. */
    RECORD_UNFINISHED = 1 << 0,
    RECORD_REDACTED = 1 << 1, /* keys were blanked */
    RECORD_FILTERED = 1 << 2, /* the user chose to leave out some control-path calls */
    /* Further records of the SA table in the one before, which was too long for a frame. */
    RECORD_CONTINUED = 1 << 3,
    RECORD_OWN = 1 << 4,       /* rdmadump made this call itself, to learn about the host */
    RECORD_BY_KERNEL = 1 << 8, /* the kernel did this on its own, and `pid` is 0 */
};

struct record_header {
    uint8_t version;
    uint8_t byte_order;
    uint16_t header_length; /* the first section starts here */
    uint32_t length;        /* of the header and all sections */
    uint16_t kind;
    uint16_t flags;
    uint32_t driver; /* enum rdma_driver_id; 0 when not known */
    uint32_t pid;
    uint32_t tid;
    int32_t fd;
    int32_t error; /* errno; 0 after success */
    int64_t result;
    uint64_t start;    /* nanoseconds since the epoch */
    uint64_t duration; /* nanoseconds */
    uint64_t process;  /* tells apart processes that share a pid; new after fork and exec */
    uint64_t context;  /* one open of a device; follows dup and fork, and its event descriptor */
    uint64_t call;     /* unique within `process` */
};

enum record_tag {
    RECORD_HOST = 1,    /* text, without a terminator */
    RECORD_DEVICE = 2,  /* text: "mlx5_0", or the node's name when that is not known */
    RECORD_PROGRAM = 3, /* text: the process's name */
    /* From before the call: the ioctl header with its attributes, or the bytes given to write().
     * For umad_send, the ib_user_mad header. */
    RECORD_REQUEST = 4,
    /* The ioctl header with its attributes from after the call, which holds new handles and
     * VALID_OUTPUT flags. */
    RECORD_REQUEST_AFTER = 5,
    /* What attribute number `index` (its place in the request, from 0) points to, before the
     * call. For rdma_cm, index 0 is set_option's value. */
    RECORD_INPUT = 6,
    /* The same, after the call. For write() and rdma_cm, index 0 is the whole response buffer,
     * core part then driver part. For an asynchronous event, the bytes read. For umad_recv, the
     * ib_user_mad header. */
    RECORD_OUTPUT = 7,
    RECORD_MAD = 8,     /* a MAD, in network byte order; an SA answer may pass 256 bytes */
    RECORD_MEMLOCK = 9, /* struct record_memlock, with a call that failed */
    RECORD_PORT = 10,   /* uint32_t: the port of RECORD_DEVICE that a MAD went through */

    RECORD_WC = 11,           /* struct record_completion */
    RECORD_WORK_REQUEST = 12, /* struct record_work_request, then its struct record_sge */
    RECORD_ASKED = 13,        /* struct record_asked */
    RECORD_WATCHED = 14,      /* uint32_t of enum record_watched, with a call that made a QP */

    /* These hold facts: lines of text, each a name, a space, a value and a line feed. A number is
     * decimal, or hexadecimal with 0x. What is not known has no line. */
    RECORD_CALLER = 15,   /* one function of the call stack; index 0 called the RDMA libraries */
    RECORD_FACTS = 16,    /* of the subject of a record of the host's state */
    RECORD_GID = 17,      /* the entry with this index in a port's GID table */
    RECORD_PKEYS = 18,    /* a port's P_Key table; each name is an index */
    RECORD_COUNTERS = 19, /* index: an enum record_counter_group */

    RECORD_ADDRESS = 20, /* struct ib_uverbs_ah_attr, of an address that the library refused */

    RECORD_CONTAINER = 40, /* text: its ID, or "pid:[NUMBER]" for a PID namespace without one */
    RECORD_PIDS = 41,      /* uint32_t for each process that -p was given */
    RECORD_MISSING = 42,   /* text: what this kernel does not let us record, and why */
    RECORD_QP_CHANGE = 43, /* struct record_kernel_qp */
    RECORD_FIRMWARE_STATUS = 44, /* struct record_firmware_failure */
};

enum record_counter_group {
    RECORD_PORT_COUNTERS = 0,      /* the port's `counters` in sysfs */
    RECORD_DRIVER_COUNTERS = 1,    /* its `hw_counters` */
    RECORD_INTERFACE_COUNTERS = 2, /* its interface's errors and pauses, as in ethtool -S */
};

enum record_section_flag {
    RECORD_SECTION_FAULT = 1 << 0,    /* the program's pointer could not be read to the end */
    RECORD_SECTION_REDACTED = 1 << 1, /* keys in this section were blanked */
};

/* Followed by `length` bytes, then zeros up to a multiple of 8. */
struct record_section {
    uint16_t tag;
    uint16_t index;
    uint32_t flags;
    uint32_t length;
    uint32_t full_length; /* of the program's buffer: above `length` when it was cut */
};

#define RECORD_UNLIMITED UINT64_MAX
#define RECORD_NOT_KNOWN (UINT64_MAX - 1)

enum record_memlock_flag {
    RECORD_CAP_IPC_LOCK = 1 << 0, /* the limit does not bind this process */
};

struct record_memlock {
    uint64_t limit;  /* RLIMIT_MEMLOCK in bytes, or RECORD_UNLIMITED */
    uint64_t pinned; /* VmPin in bytes, or RECORD_NOT_KNOWN */
    uint32_t flags;
    uint32_t page_size;
};

/* In place of a handle or a number that the recorder could not learn. */
#define RECORD_NO_NUMBER UINT32_MAX

struct record_completion {
    uint64_t wr_id;
    uint32_t status; /* enum ibv_wc_status */
    uint32_t opcode; /* enum ibv_wc_opcode; providers need not set it in a failed completion */
    uint32_t vendor_err;
    uint32_t qp_num;
    uint32_t cq_handle;
    uint32_t reserved;
};

enum record_request_flag {
    RECORD_REQUEST_RECEIVE = 1 << 0,
    /* With --data-path: remote_addr and rkey are set, and the scatter/gather list follows. */
    RECORD_REQUEST_ADDRESSES = 1 << 1,
    /* Other requests that were outstanding had the same wr_id, and one of them may have failed. */
    RECORD_REQUEST_AMBIGUOUS = 1 << 2,
    /* ibv_wr_complete refused a batch, and does not say for which request. Only the QP is set. */
    RECORD_REQUEST_BATCH = 1 << 3,
};

struct record_work_request {
    uint64_t wr_id;
    uint64_t length; /* of all its scatter/gather entries together */
    uint64_t remote_addr;
    uint32_t rkey;
    uint32_t flags;
    uint32_t opcode;     /* enum ibv_wr_opcode, for a send */
    uint32_t send_flags; /* enum ibv_send_flags */
    uint32_t num_sge;    /* the section may hold fewer */
    uint32_t qp_num;
    uint32_t qp_handle;
    uint32_t srq_handle;
};

struct record_sge {
    uint64_t addr;
    uint32_t length;
    uint32_t lkey;
};

enum record_asked_verb {
    RECORD_CREATE_QP = 1,
    RECORD_CREATE_CQ = 2,
    RECORD_CREATE_SRQ = 3,
    RECORD_CREATE_AH = 4, /* with RECORD_ADDRESS */
};

/* The sizes that the program asked for. Providers round them up before they call the kernel. */
struct record_asked {
    uint32_t verb;
    uint32_t pd_handle;
    uint32_t qp_type;
    uint32_t max_send_wr;
    uint32_t max_recv_wr; /* of a QP or an SRQ */
    uint32_t max_send_sge;
    uint32_t max_recv_sge; /* of a QP or an SRQ */
    uint32_t max_inline_data;
    uint32_t srq_handle; /* of a QP */
    uint32_t cqe;
    uint32_t comp_vector;
    uint32_t reserved;
};

enum record_watched {
    /* Failures are recorded if the program polls and posts through the verbs library. */
    RECORD_WATCHES_COMPLETIONS = 1 << 0,
    RECORD_WATCHES_REQUESTS = 1 << 1, /* a failed completion comes with its work request */
};

#endif
