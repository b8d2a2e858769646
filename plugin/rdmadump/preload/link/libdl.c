/* A stand-in for libdl.so.2 that the library is linked against, and that is never loaded.
 *
 * These functions moved from libdl to libc in glibc 2.34, under a new symbol version. Linked
 * against this file, the library asks for them by name alone, and so also loads in a container or
 * a child that has an older glibc.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#define PROVIDE(name)                                                                              \
    void name(void);                                                                               \
    void name(void)                                                                                \
    {                                                                                              \
    }

PROVIDE(dladdr)
PROVIDE(dladdr1)
PROVIDE(dlclose)
PROVIDE(dlerror)
PROVIDE(dlinfo)
PROVIDE(dlopen)
PROVIDE(dlsym)
PROVIDE(dlvsym)
