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

/* Each option's name is also that of a preference: extcap.rdmadump.<name without dashes>. */
static const struct {
    const char *option, *label, *type, *tooltip;
} settings[] = {
    {"--command", "Command", "{type=string}{required=true}{placeholder=ibv_devinfo -v}",
     "The shell command to run and record. Stopping the capture ends it."},
    {"--command-log", "Save its output in", "{type=fileselect}{mustexist=false}",
     "A file for what the command prints, which is otherwise discarded"},
    {"--verbs", "Verbs", "{type=string}{placeholder=all}",
     "Record only these, for example reg_mr,*_qp"},
    {"--failures", "Failures only", "{type=boolflag}",
     "Record only calls that failed or hung, and asynchronous events"},
    {"--data-path", "Data path", "{type=boolflag}",
     "Also record posting and polling, where they go through the kernel"},
    {"--redact-keys", "Redact keys", "{type=boolflag}",
     "Blank memory keys, M_Keys and the like, so that the capture can be shared"},
};

void extcap_print_interfaces(void)
{
    printf("extcap {version=%s}\n", RDMASHARK_VERSION);
    puts("interface {value=rdmadump}{display=RDMA calls and MADs of a command}");
}

void extcap_print_link_types(void)
{
    printf("dlt {number=%d}{name=rdmadump}{display=uverbs and umad records}\n", RECORD_LINKTYPE);
}

void extcap_print_settings(void)
{
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        printf("arg {number=%zu}{call=%s}{display=%s}%s{tooltip=%s}\n", i, settings[i].option,
               settings[i].label, settings[i].type, settings[i].tooltip);
}

void extcap_refuse(const char *fifo, const char *reason)
{
    warnx("%s", reason);
    /* dumpcap waits for the pipe to be opened, however soon we exit. */
    close(open(fifo, O_WRONLY | O_CLOEXEC));
    _exit(EXIT_OWN_ERROR);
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
