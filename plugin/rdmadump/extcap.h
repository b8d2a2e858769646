/* What rdmadump tells Wireshark about itself as a capture interface: see extcap(4).
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_EXTCAP_H
#define RDMADUMP_EXTCAP_H

#include <stdbool.h>

#define HOST_INTERFACE "rdmadump-host"

void extcap_print_interfaces(void);
void extcap_print_link_types(void);
void extcap_print_settings(bool host_interface);

/* After an error that has been told, for dumpcap, which waits for the pipe to be opened. */
_Noreturn void extcap_give_up(const char *fifo);

/* Fails a capture that cannot start. */
_Noreturn void extcap_refuse(const char *fifo, const char *reason);

/* Ends a capture, given the wait status of the shell that ran the command. */
_Noreturn void extcap_finish(int status);

#endif
