/* rdmadump-host: reads the host's state for rdmadump. See ../reader_protocol.h.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/timex.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "rdmadump/host/reader_protocol.h"
#include "rdmadump/options.h"
#include "reader.h"

static struct adapter *adapters;
static int adapter_count;

static void find_adapters(void)
{
    static struct dirent **names;
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/class/infiniband", sysfs_root());
    int folder = sysfs_folder(AT_FDCWD, path);
    adapter_count = sysfs_list(folder, &names);
    adapters = calloc((size_t)adapter_count + 1, sizeof *adapters);
    if (!adapters)
        err(EXIT_OWN_ERROR, NULL);
    for (int i = 0; i < adapter_count; i++)
        adapters[i] = (struct adapter){names[i]->d_name, sysfs_folder(folder, names[i]->d_name),
                                       .open_error = ENODEV};
    close(folder);
}

/* libibverbs lists only the adapters that have a provider and a device node. */
static void open_adapter(struct adapter *adapter, struct ibv_device **devices)
{
    for (size_t i = 0; devices && devices[i]; i++) {
        if (strcmp(ibv_get_device_name(devices[i]), adapter->name) == 0) {
            adapter->context = ibv_open_device(devices[i]);
            adapter->open_error = errno;
        }
    }
}

/* The library's file is libibverbs.so.1.14.44.0 in release 44.0. */
static void add_rdma_core(struct facts *facts)
{
    Dl_info library;
    char *path = dladdr(dlsym(RTLD_NEXT, "ibv_get_device_list"), &library)
                     ? realpath(library.dli_fname, NULL)
                     : NULL;
    const char *version = path ? strstr(basename(path), ".so.1.") : NULL;

    version = version ? strchr(version + strlen(".so.1."), '.') : NULL;
    facts_text(facts, "rdma_core", version ? version + 1 : NULL);
    free(path);
}

static void read_system(const char *moment)
{
    struct facts facts = {0};
    struct ntptimeval clock;
    struct utsname system;
    struct rlimit limit;

    facts_text(&facts, "moment", moment);
    if (uname(&system) == 0) {
        facts_text(&facts, "kernel", system.release);
        facts_text(&facts, "machine", system.machine);
    }
    add_rdma_core(&facts);
    facts_number(&facts, "adapters", (uint64_t)adapter_count);
    if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        facts_number(&facts, "memlock",
                     limit.rlim_cur == RLIM_INFINITY ? RECORD_UNLIMITED : limit.rlim_cur);

    int state = ntp_gettime(&clock);
    if (state >= 0 && state != TIME_ERROR)
        facts_number(&facts, "clock_error", (uint64_t)clock.maxerror);
    emit_begin(RECORD_SYSTEM, NULL, 0);
    emit_facts(RECORD_FACTS, 0, &facts);
    emit_end();
}

static void read_first(const char *moment)
{
    read_system(moment);

    struct ibv_device **devices = ibv_get_device_list(NULL);
    for (int i = 0; i < adapter_count; i++) {
        open_adapter(&adapters[i], devices);
        read_adapter(&adapters[i]);
        read_ports(&adapters[i]);
    }
    if (devices)
        ibv_free_device_list(devices);
}

/* Our context has no queues, so every event is of a port or of the whole adapter. False if no more
 * will come. */
static bool read_event(const struct adapter *adapter)
{
    struct ibv_async_event event;
    struct facts facts = {0};

    if (ibv_get_async_event(adapter->context, &event) != 0)
        return false;
    facts_number(&facts, "type", event.event_type);
    if (event.event_type != IBV_EVENT_DEVICE_FATAL && event.element.port_num > 0)
        facts_number(&facts, "port", (uint64_t)event.element.port_num);
    ibv_ack_async_event(&event);
    emit_begin(RECORD_PORT_EVENT, adapter->name, 0);
    emit_facts(RECORD_FACTS, 0, &facts);
    emit_end();
    return event.event_type != IBV_EVENT_DEVICE_FATAL;
}

/* Until standard input ends, and the events from before that have been read. */
static void follow_events(void)
{
    struct pollfd *waits = calloc((size_t)adapter_count + 1, sizeof *waits);
    struct pollfd *input = waits + adapter_count;

    if (!waits)
        err(EXIT_OWN_ERROR, NULL);
    for (int i = 0; i < adapter_count; i++)
        waits[i] =
            (struct pollfd){adapters[i].context ? adapters[i].context->async_fd : -1, POLLIN, 0};
    *input = (struct pollfd){STDIN_FILENO, POLLIN, 0};

    for (int ready = 0; ready != 1 || !input->revents;) {
        ready = poll(waits, (nfds_t)adapter_count + 1, -1);
        if (ready < 0 && errno != EINTR)
            break;
        for (int i = 0; i < adapter_count && ready > 0; i++) {
            if (!waits[i].revents || read_event(&adapters[i]))
                continue;
            /* An open context would keep some drivers from resetting or removing the adapter. */
            ibv_close_device(adapters[i].context);
            adapters[i].context = NULL;
            waits[i].fd = -1;
        }
    }
    free(waits);
}

int main(int argc, char **argv)
{
    const char *mode = argc == 2 ? argv[1] : "";
    bool snapshot = strcmp(mode, READ_SNAPSHOT) == 0;
    bool with_qps = snapshot || strcmp(mode, READ_AROUND_ATTACHED) == 0;

    find_adapters();
    if (strcmp(mode, ASK_CAPABILITIES) == 0)
        return ask_capabilities(adapter_count > 0);
    if (!with_qps && strcmp(mode, READ_AROUND_COMMAND) != 0)
        errx(EXIT_OWN_ERROR, "this is a part of rdmadump: use rdmadump --snapshot");

    read_first(snapshot ? "snapshot" : "start");
    if (with_qps)
        read_live_qps();
    emit_begin(0, NULL, 0);
    emit_end();
    if (snapshot)
        return EXIT_SUCCESS;

    follow_events();
    read_system("end");
    for (int i = 0; i < adapter_count; i++)
        read_ports(&adapters[i]);
    return EXIT_SUCCESS;
}
