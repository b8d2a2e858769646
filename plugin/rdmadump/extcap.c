/* Describes rdmadump to Wireshark as a capture interface: see extcap(4).
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "extcap.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/record.h"
#include "options.h"

enum interfaces {
    COMMAND = 1 << 0,
    HOST = 1 << 1,
    BOTH = COMMAND | HOST
};

/* Each option's name is also that of a preference: extcap.<interface>.<name without dashes>. */
static const struct {
    enum interfaces interfaces;
    const char *option, *label, *type, *tooltip;
} settings[] = {
    {COMMAND, "--command", "Command", "{type=string}{required=true}{placeholder=ibv_devinfo -v}",
     "The shell command to run and record. Stopping the capture ends it."},
    {COMMAND, "--command-log", "Save its output in", "{type=fileselect}{mustexist=false}",
     "A file for what the command prints, which is otherwise discarded"},
    {HOST, "--pid", "Processes", "{type=string}{placeholder=all}",
     "Record only these process IDs, parted by commas, and their children"},
    {BOTH, "--verbs", "Verbs", "{type=string}{placeholder=all}",
     "Record only these, for example reg_mr,*_qp"},
    {BOTH, "--failures", "Failures only", "{type=boolflag}",
     "Record only calls that failed or hung, and asynchronous events"},
    {BOTH, "--data-path", "Data path", "{type=boolflag}",
     "Also record posting and polling, where they go through the kernel"},
    {BOTH, "--redact-keys", "Redact keys", "{type=boolflag}",
     "Blank memory keys, M_Keys and the like, so that the capture can be shared"},
};

void extcap_print_interfaces(void)
{
    printf("extcap {version=%s}\n", RDMASHARK_VERSION);
    puts("interface {value=rdmadump}{display=RDMA calls and MADs of a command}");
    puts("interface {value=" HOST_INTERFACE "}{display=RDMA calls and MADs of this host}");
}

void extcap_print_link_types(void)
{
    printf("dlt {number=%d}{name=rdmadump}{display=uverbs and umad records}\n", RECORD_LINKTYPE);
}

void extcap_print_settings(bool host_interface)
{
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        if (settings[i].interfaces & (host_interface ? HOST : COMMAND))
            printf("arg {number=%zu}{call=%s}{display=%s}%s{tooltip=%s}\n", i, settings[i].option,
                   settings[i].label, settings[i].type, settings[i].tooltip);
}

void extcap_give_up(const char *fifo)
{
    close(open(fifo, O_WRONLY | O_CLOEXEC));
    _exit(EXIT_OWN_ERROR);
}

void extcap_refuse(const char *fifo, const char *reason)
{
    warnx("%s", reason);
    extcap_give_up(fifo);
}

/* A command that fails is what the user came to see. One that never ran is an error. */
void extcap_finish(int status)
{
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;

    if (code == EXIT_NOT_FOUND)
        errx(code, "the shell could not find the command");
    if (code == EXIT_CANNOT_RUN)
        errx(code, "the shell could not run the command");
    exit(EXIT_SUCCESS);
}
