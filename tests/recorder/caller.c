/* A program for the recorder to record: caller SCENARIO [ARGUMENT]...
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "caller.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

int device;
static fake_arm_function *fake_arm;

void arm(const struct fake_plan *plan)
{
    if (fake_arm)
        fake_arm(plan);
}

struct marked_answer {
    uint32_t words[sizeof(struct ib_uverbs_query_port_resp) / sizeof(uint32_t)];
};

static struct marked_answer answer_for(uint32_t who, uint32_t number)
{
    struct marked_answer answer;

    for (size_t i = 0; i < sizeof answer.words / sizeof *answer.words; i++)
        answer.words[i] = i % 2 ? number : who;
    return answer;
}

void marked_call(int fd, uint32_t who, uint32_t number, long delay_ms)
{
    static const uint16_t written = UVERBS_ATTR_F_MANDATORY | UVERBS_ATTR_F_VALID_OUTPUT;
    uint32_t request[4] = {who, number, 1};
    struct marked_answer expected = answer_for(who, number), answer;
    struct ib_uverbs_attr attributes[] = {
        {UVERBS_ATTR_WRITE_CMD, 8, UVERBS_ATTR_F_MANDATORY, .data = IB_USER_VERBS_CMD_QUERY_PORT},
        {UVERBS_ATTR_CORE_IN, sizeof request, UVERBS_ATTR_F_MANDATORY, .data = (uintptr_t)request},
        {UVERBS_ATTR_CORE_OUT, sizeof answer, UVERBS_ATTR_F_MANDATORY, .data = (uintptr_t)&answer},
    };
    _Alignas(8) uint8_t bytes[sizeof(struct ib_uverbs_ioctl_hdr) + sizeof attributes];
    struct ib_uverbs_ioctl_hdr *header = (void *)bytes;
    struct fake_plan plan = {
        0,
        delay_ms,
        2,
        {{&answer, &expected, sizeof answer}, {&header->attrs[2].flags, &written, sizeof written}}};

    *header = (struct ib_uverbs_ioctl_hdr){sizeof bytes, .num_attrs = 3};
    memcpy(header->attrs, attributes, sizeof attributes);
    arm(&plan);
    errno = EDOM;
    CHECK(ioctl(fd, RDMA_VERBS_IOCTL, header) == 0 && errno == EDOM);
    CHECK(!fake_arm || memcmp(&answer, &expected, sizeof answer) == 0);
    arm(NULL);
}

void marked_write(int fd, uint32_t who, uint32_t number, long delay_ms)
{
    struct marked_answer expected = answer_for(who, number), answer;
    struct {
        struct ib_uverbs_cmd_hdr header;
        uint64_t response;
        uint32_t who, number;
    } command = {{IB_USER_VERBS_CMD_QUERY_PORT, sizeof command / 4, sizeof answer / 4},
                 (uintptr_t)&answer,
                 who,
                 number};
    struct fake_plan plan = {sizeof command, delay_ms, 1, {{&answer, &expected, sizeof answer}}};

    arm(&plan);
    errno = EDOM;
    CHECK(write(fd, &command, sizeof command) == sizeof command && errno == EDOM);
    arm(NULL);
}

long number_argument(char **arguments, int index)
{
    CHECK(arguments[index]);
    return strtol(arguments[index], NULL, 10);
}

static double seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* COUNT: makes that many calls, and prints the nanoseconds that each took. */
static void calls(char **arguments)
{
    long count = number_argument(arguments, 0);
    double start = seconds();

    for (long i = 0; i < count; i++)
        marked_call(device, 0, (uint32_t)i, 0);
    printf("%.0f\n", (seconds() - start) * 1e9 / (double)count);
}

/* COUNT: the same with ibv_query_port, from a libibverbs loaded as UCX and NCCL load it. */
static void verbs_library(char **arguments)
{
    long count = number_argument(arguments, 0);
    void *library = dlopen("libibverbs.so.1", RTLD_NOW | RTLD_LOCAL);
    void **(*list_devices)(int *);
    void *(*open_device)(void *);
    int (*query_port)(void *, uint8_t, void *);
    uint64_t port[16];

    CHECK(library);
    *(void **)&list_devices = dlsym(library, "ibv_get_device_list");
    *(void **)&open_device = dlsym(library, "ibv_open_device");
    *(void **)&query_port = dlsym(library, "ibv_query_port");
    void **list = list_devices(NULL);
    CHECK(list && *list);
    void *context = open_device(*list);
    CHECK(context);

    double start = seconds();
    for (long i = 0; i < count; i++)
        CHECK(query_port(context, 1, port) == 0);
    printf("%.0f\n", (seconds() - start) * 1e9 / (double)count);
}

static const struct {
    const char *name;
    scenario *run;
} scenarios[] = {
    {"calls", calls},
    {"verbs-library", verbs_library},
    {"bad-pointers", bad_pointers},
    {"family", family},
    {"after-exec", after_exec},
    {"vfork", vfork_closes},
    {"daemonise", daemonise},
    {"descriptors", descriptors},
    {"sandbox", sandbox},
    {"flood", flood},
    {"signals", signals},
    {"cancel", cancel},
    {"coroutine", coroutine},
    {"hang", hang},
    {"own-mad", own_mad},
    {"cold-pages", cold_pages},
    {"guarded-stack", guarded_stack},
    {"waiters", waiters},
    {"count-signals", count_signals},
};

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    *(void **)&fake_arm = dlsym(RTLD_DEFAULT, "fake_arm");
    device = open(DEVICE_PATH, O_RDWR);
    CHECK(device >= 0);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run(argv + 2);
            return 0;
        }
    }
    fprintf(stderr, "no such scenario: %s\n", argv[1]);
    return 2;
}
