/* Gives the plugin a new capture file without a new epan session, which takes half a second under
 * ASan. The linker sends the plugin's calls, and only those, to a file scope of our own.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FUZZ_FILE_SCOPE_H
#define RDMASHARK_FUZZ_FILE_SCOPE_H

void file_scope_open(void);
void file_scope_end_first_pass(void);
void file_scope_close(void);

#endif
