/* Finds and opens the port of this host that a sweep goes through, and explains a failure.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "local_port.h"

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "advertised.h"

#define DEFAULT_PKEY_FULL 0xffff
#define DEFAULT_PKEY_LIMITED 0x7fff

static bool is_infiniband(const umad_port_t *port)
{
    return strcmp(port->link_layer, "InfiniBand") == 0 || strcmp(port->link_layer, "IB") == 0;
}

static bool takes_smps(const umad_port_t *port)
{
    return !(be32toh(port->capmask) & PORT_IS_SM_DISABLED);
}

static struct port_name name_of(const umad_port_t *port)
{
    struct port_name name = {.number = port->portnum};

    memcpy(name.ca, port->ca_name, sizeof name.ca);
    return name;
}

static int default_pkey_index(const umad_port_t *port)
{
    int limited = 0;

    for (unsigned i = 0; i < port->pkeys_size; i++) {
        if (port->pkeys[i] == DEFAULT_PKEY_FULL)
            return (int)i;
        if (port->pkeys[i] == DEFAULT_PKEY_LIMITED)
            limited = (int)i;
    }
    return limited;
}

static void use_for_gsi(struct local_port *local, const umad_port_t *port)
{
    local->gsi = name_of(port);
    local->pkey_index = default_pkey_index(port);
}

/* The two devices of an adapter with planes share a port GUID, and one of them refuses SMPs. The
 * libibumad of older distributions has no call that pairs them. */
static void find_twin(struct local_port *local, const umad_port_t *chosen)
{
    char names[UMAD_MAX_DEVICES][UMAD_CA_NAME_LEN];
    int count = umad_get_cas_names(names, UMAD_MAX_DEVICES);

    for (int i = 0; i < count; i++) {
        umad_port_t other;

        if (umad_get_port(names[i], 0, &other) < 0)
            continue;
        if (other.port_guid == chosen->port_guid && takes_smps(&other) != takes_smps(chosen)) {
            if (takes_smps(&other))
                local->smi = name_of(&other);
            else
                use_for_gsi(local, &other);
        }
        umad_release_port(&other);
    }
}

static _Noreturn void explain_no_port(const struct sweep_options *options)
{
    if (options->ca && options->port)
        errx(EXIT_OWN_ERROR, "%s port %d is no InfiniBand port of this host; ibstat lists them",
             options->ca, options->port);
    if (options->ca)
        errx(EXIT_OWN_ERROR, "%s is no InfiniBand adapter of this host; ibstat lists them",
             options->ca);
    if (options->port)
        errx(EXIT_OWN_ERROR,
             "no adapter of this host has an InfiniBand port %d; ibstat lists "
             "the ports",
             options->port);
    errx(EXIT_OWN_ERROR, "this host has no InfiniBand port to sweep from (RoCE has no subnet "
                         "to sweep); ibstat lists the ports");
}

void local_port_find(const struct sweep_options *options, struct local_port *local)
{
    umad_port_t port;

    if (umad_init() < 0 || umad_get_port(options->ca, options->port, &port) < 0 ||
        !is_infiniband(&port))
        explain_no_port(options);
    local->smi = name_of(&port);
    use_for_gsi(local, &port);
    find_twin(local, &port);
    umad_release_port(&port);
}

static bool umad_says(int id, const char *file, const char *expected)
{
    char path[PATH_MAX], text[UMAD_CA_NAME_LEN + 1] = "";

    snprintf(path, sizeof path, SYS_INFINIBAND_MAD "/umad%d/%s", id, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool has_text = read(fd, text, sizeof text - 1) > 0;
    close(fd);
    text[strcspn(text, "\n")] = '\0';
    return has_text && strcmp(text, expected) == 0;
}

/* libibumad does not say which device file it tried, nor why that failed. */
static bool find_device_file(const struct port_name *name, char *path, size_t size)
{
    char number[16];

    snprintf(number, sizeof number, "%d", name->number);
    for (int id = 0; id < UMAD_MAX_PORTS; id++) {
        snprintf(path, size, "/dev/infiniband/umad%d", id);
        if (umad_says(id, "ibdev", name->ca) && umad_says(id, "port", number))
            return true;
    }
    return false;
}

static _Noreturn void explain_permission(const char *path, const struct stat *file)
{
    const struct passwd *owner = getpwuid(file->st_uid);
    const struct group *group = getgrgid(file->st_gid);
    bool group_may = group && (file->st_mode & (S_IRGRP | S_IWGRP)) == (S_IRGRP | S_IWGRP);

    errx(
        EXIT_OWN_ERROR,
        "a sweep needs permission to read and write %s (owner %s, mode %03o). Run it with sudo%s%s",
        path, owner ? owner->pw_name : "unknown", file->st_mode & 0777,
        group_may ? ", or join the group " : "", group_may ? group->gr_name : "");
}

static _Noreturn void explain_not_open(const struct port_name *name)
{
    char path[PATH_MAX];
    struct stat file;

    if (!find_device_file(name, path, sizeof path))
        errx(EXIT_OWN_ERROR,
             "%s port %d has no umad device. Load its module: sudo modprobe "
             "ib_umad",
             name->ca, name->number);
    if (stat(path, &file) != 0)
        err(EXIT_OWN_ERROR, "a sweep needs %s, which a container must be given (--device)", path);

    int error = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC) < 0 ? errno : EIO;
    if (error == EACCES)
        explain_permission(path, &file);
    if (error == EPERM)
        errx(EXIT_OWN_ERROR,
             "this container, job or network namespace is not permitted to "
             "open %s. Sweep from the host itself",
             path);
    errx(EXIT_OWN_ERROR, "cannot open %s: %s", path, strerror(error));
}

int local_port_open(const struct port_name *name)
{
    int fd = umad_open_port(name->ca, name->number);

    if (fd < 0)
        explain_not_open(name);
    return fd;
}
