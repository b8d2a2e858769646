/* What rdmadump tells Wireshark about itself as a capture interface: see extcap(4).
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_EXTCAP_H
#define RDMADUMP_EXTCAP_H

void extcap_print_interfaces(void);
void extcap_print_link_types(void);
void extcap_print_settings(void);

/* Fails a capture that cannot start. */
_Noreturn void extcap_refuse(const char *fifo, const char *reason);

/* Ends a capture, given the wait status of the shell that ran the command. */
_Noreturn void extcap_finish(int status);

#endif
