/* Packets on the wire: the entry point.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_WIRE_H
#define RDMASHARK_WIRE_H

void wire_register(void);
void wire_handoff(void);
/* Makes the models of packets, which build on that of connections. */
void wire_open_file(void);

#endif
