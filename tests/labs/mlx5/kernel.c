/* A preloaded library that plays the kernel's part for the real libibverbs and libmlx5.
 *
 * With STANDIN_WRITE_ONLY set it plays a kernel from before the ioctl interface. With
 * STANDIN_IRDMA set it plays enough of irdma for libirdma to make a QP.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "adapters.h"

#include <errno.h>
#include <fcntl.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NODE "/dev/infiniband/uverbs"
#define BACKING "/dev/zero" /* a character device that can be mapped, for the doorbells */
#define MAX_FD 1024
#define METHOD(object, method) ((uint32_t)(object) << 16 | (method))

struct buffer {
    void *data;
    size_t length;
};

static int adapter_plus_one[MAX_FD];
static uint32_t next_handle;

static int adapter_of(int fd)
{
    return fd >= 0 && fd < MAX_FD ? adapter_plus_one[fd] - 1 : -1;
}

static void *pointer(uint64_t address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): the uAPI's way */
}

static void fill(struct buffer to, const void *from, size_t length)
{
    if (to.data) {
        memset(to.data, 0, to.length);
        memcpy(to.data, from, length < to.length ? length : to.length);
    }
}

static uint32_t fitting(uint32_t length, struct buffer buffer)
{
    return length < buffer.length ? length : (uint32_t)buffer.length;
}

static int new_event_fd(void)
{
    return (int)syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY | O_CLOEXEC);
}

static void fill_context(struct buffer driver)
{
    struct mlx5_ib_alloc_ucontext_resp context = adapter_context();
    struct irdma_alloc_ucontext_resp irdma = adapter_irdma_context();

    if (getenv("STANDIN_IRDMA"))
        fill(driver, &irdma, sizeof irdma);
    else
        fill(driver, &context, sizeof context);
}

/* The commands of the write() interface, by either way in. Returns an errno. */
static int command(int adapter, uint32_t number, struct buffer core, struct buffer driver)
{
    struct ib_uverbs_ex_query_device_resp device = adapter_device(adapter);
    struct mlx5_ib_query_device_resp mlx5 = adapter_mlx5_device(adapter);
    struct ib_uverbs_query_port_resp_ex port = adapter_port(adapter);

    switch (number) {
    case IB_USER_VERBS_CMD_GET_CONTEXT:
        fill(core, (uint32_t[]){(uint32_t)new_event_fd(), 63}, 8);
        fill_context(driver);
        return 0;
    case IB_USER_VERBS_CMD_QUERY_DEVICE:
        fill(core, &device.base, sizeof device.base);
        return core.length < sizeof device.base ? ENOSPC : 0;
    case IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_QUERY_DEVICE:
        device.response_length = fitting(device.response_length, core);
        mlx5.response_length = fitting(mlx5.response_length, driver);
        fill(core, &device, sizeof device);
        fill(driver, &mlx5, sizeof mlx5);
        return 0;
    case IB_USER_VERBS_CMD_QUERY_PORT:
        fill(core, &port.legacy_resp, sizeof port.legacy_resp);
        return 0;
    case IB_USER_VERBS_CMD_ALLOC_PD:
        fill(core, &(uint32_t){next_handle++}, 4);
        fill(driver, &(uint32_t){21}, 4);
        return 0;
    case IB_USER_VERBS_CMD_REG_MR:
        fill(core, &(uint32_t){next_handle++}, 4);
        return 0;
    case IB_USER_VERBS_CMD_DEALLOC_PD:
    case IB_USER_VERBS_CMD_MODIFY_QP:
        return 0;
    default:
        return EOPNOTSUPP;
    }
}

static struct ib_uverbs_attr *find(struct ib_uverbs_ioctl_hdr *call, unsigned id)
{
    static struct ib_uverbs_attr absent;

    for (unsigned i = 0; i < call->num_attrs; i++)
        if (call->attrs[i].attr_id == id)
            return &call->attrs[i];
    absent = (struct ib_uverbs_attr){0};
    return &absent;
}

static struct buffer output(struct ib_uverbs_ioctl_hdr *call, unsigned id)
{
    struct ib_uverbs_attr *attr = find(call, id);

    attr->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
    return (struct buffer){pointer(attr->data), attr->len};
}

static void put(struct ib_uverbs_ioctl_hdr *call, unsigned id, uint32_t value)
{
    fill(output(call, id), &value, sizeof value);
}

static int query_gid(int adapter, struct ib_uverbs_ioctl_hdr *call)
{
    struct ib_uverbs_gid_entry entry = {.port_num = 1};

    if (find(call, UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX)->data != 0)
        return ENODATA;
    memcpy(entry.gid, "\xfe\x80", 2);
    entry.gid[1] = adapter_device(adapter).base.node_guid;
    fill(output(call, UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY), &entry, sizeof entry);
    return 0;
}

static int firmware(int adapter, struct ib_uverbs_ioctl_hdr *call)
{
    const uint8_t *in = pointer(find(call, MLX5_IB_ATTR_DEVX_OTHER_CMD_IN)->data);
    struct buffer out = output(call, MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT);

    if (!in || !out.data)
        return EINVAL;
    return adapter_command(adapter, in, out.data, out.length) ? EREMOTEIO : 0;
}

/* Every queue gets the size that it asked for. */
static void echo(struct ib_uverbs_ioctl_hdr *call, unsigned from, unsigned to)
{
    struct ib_uverbs_attr *in = find(call, from);

    fill(output(call, to), in->len > sizeof in->data ? pointer(in->data) : &in->data, in->len);
}

static int queue_method(struct ib_uverbs_ioctl_hdr *call)
{
    switch (METHOD(call->object_id, call->method_id)) {
    case METHOD(UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE):
        echo(call, UVERBS_ATTR_CREATE_CQ_CQE, UVERBS_ATTR_CREATE_CQ_RESP_CQE);
        put(call, UVERBS_ATTR_UHW_OUT, 0x40 + next_handle);
        break;
    case METHOD(UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE):
        echo(call, UVERBS_ATTR_CREATE_SRQ_MAX_WR, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR);
        echo(call, UVERBS_ATTR_CREATE_SRQ_MAX_SGE, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE);
        put(call, UVERBS_ATTR_UHW_OUT, 0x80 + next_handle);
        break;
    case METHOD(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE):
        echo(call, UVERBS_ATTR_CREATE_QP_CAP, UVERBS_ATTR_CREATE_QP_RESP_CAP);
        put(call, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, 0x100 + next_handle);
        put(call, UVERBS_ATTR_UHW_OUT, 0);
        break;
    case METHOD(UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_DESTROY):
    case METHOD(UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_DESTROY):
    case METHOD(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_DESTROY):
        put(call, UVERBS_ATTR_DESTROY_QP_RESP, 0); /* all three have the same number */
        return 0;
    default:
        return EPROTONOSUPPORT;
    }
    find(call, UVERBS_ATTR_CREATE_QP_HANDLE)->data = next_handle++; /* likewise */
    return 0;
}

static int invoke_write(int adapter, struct ib_uverbs_ioctl_hdr *call)
{
    return command(adapter, (uint32_t)find(call, UVERBS_ATTR_WRITE_CMD)->data,
                   output(call, UVERBS_ATTR_CORE_OUT), output(call, UVERBS_ATTR_UHW_OUT));
}

static int method(int adapter, struct ib_uverbs_ioctl_hdr *call)
{
    struct ib_uverbs_query_port_resp_ex port = adapter_port(adapter);

    switch (METHOD(call->object_id, call->method_id)) {
    case METHOD(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE):
        return invoke_write(adapter, call);
    case METHOD(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT):
        put(call, UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, 63);
        put(call, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, 1);
        fill_context(output(call, UVERBS_ATTR_UHW_OUT));
        next_handle = 0;
        return 0;
    case METHOD(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT):
        fill(output(call, UVERBS_ATTR_QUERY_PORT_RESP), &port, sizeof port);
        return 0;
    case METHOD(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_ENTRY):
        return query_gid(adapter, call);
    case METHOD(UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC):
        find(call, UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE)->data_s64 = new_event_fd();
        return 0;
    case METHOD(MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_OTHER):
        return firmware(adapter, call);
    case METHOD(MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_ALLOC):
        find(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE)->data = next_handle++;
        put(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, 0);
        put(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, (uint32_t)getpagesize());
        put(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, next_handle);
        return 0;
    case METHOD(MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_DESTROY):
    case METHOD(UVERBS_OBJECT_PD, UVERBS_METHOD_PD_DESTROY):
        return 0;
    default:
        return queue_method(call);
    }
}

static int written_command(int adapter, const struct ib_uverbs_cmd_hdr *header)
{
    /* A legacy command starts with its response's address, as the extended header does. */
    const struct ib_uverbs_ex_cmd_hdr *ex = (const void *)(header + 1);
    bool extended = header->command & IB_USER_VERBS_CMD_FLAG_EXTENDED;
    size_t core = (size_t)header->out_words * (extended ? 8 : 4);
    size_t driver = extended ? (size_t)ex->provider_out_words * 8 : 0;
    char *response = core ? pointer(ex->response) : NULL;

    if (header->command == IB_USER_VERBS_CMD_GET_CONTEXT) {
        driver = core - sizeof(struct ib_uverbs_get_context_resp);
        core -= driver;
    }
    return command(adapter, header->command, (struct buffer){response, core},
                   (struct buffer){driver && response ? response + core : NULL, driver});
}

static int outcome(int error, int success)
{
    if (error == 0)
        return success;
    errno = error;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;

    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (adapter_of(fd) < 0 || request != RDMA_VERBS_IOCTL)
        return (int)syscall(SYS_ioctl, fd, request, argument);
    return outcome(getenv("STANDIN_WRITE_ONLY") ? ENOTTY : method(adapter_of(fd), argument), 0);
}

ssize_t write(int fd, const void *data, size_t length)
{
    if (adapter_of(fd) < 0)
        return syscall(SYS_write, fd, data, length);
    return outcome(written_command(adapter_of(fd), data), (int)length);
}

int close(int fd)
{
    if (adapter_of(fd) >= 0)
        adapter_plus_one[fd] = 0;
    return (int)syscall(SYS_close, fd);
}

static bool is_node(const char *path)
{
    return strncmp(path, NODE, strlen(NODE)) == 0;
}

int open(const char *path, int flags, ...)
{
    va_list arguments;

    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    int fd = (int)syscall(SYS_openat, AT_FDCWD, is_node(path) ? BACKING : path, flags, mode);
    if (is_node(path) && fd >= 0 && fd < MAX_FD)
        adapter_plus_one[fd] = 1 + (path[strlen(NODE)] - '0') % ADAPTERS;
    return fd;
}

int stat(const char *path, struct stat *status)
{
    return fstatat(AT_FDCWD, is_node(path) ? BACKING : path, status, 0);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

int stat64(const char *path, struct stat64 *status)
{
    return fstatat64(AT_FDCWD, is_node(path) ? BACKING : path, status, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
