/* Finds the functions that we stand in front of.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "next.h"

#include <dlfcn.h>
#include <errno.h>

struct next_functions next_functions;

#define RESOLVE(name) (*(void **)&next_functions.name = dlsym(RTLD_NEXT, #name))

void next_resolve(void)
{
    int saved = errno;

    /* Those that every libc has come first: a failed dlsym allocates, and an allocator that is
     * starting up may open and read files. */
    RESOLVE(read);
    RESOLVE(write);
    RESOLVE(ioctl);
    RESOLVE(open);
    RESOLVE(open64);
    RESOLVE(openat);
    RESOLVE(openat64);
    RESOLVE(close);
    RESOLVE(dup);
    RESOLVE(dup2);
    RESOLVE(dup3);
    RESOLVE(fcntl);
    RESOLVE(execve);
    RESOLVE(execvpe);
    RESOLVE(fexecve);
    RESOLVE(posix_spawn);
    RESOLVE(posix_spawnp);
    RESOLVE(wait);
    RESOLVE(waitpid);
    RESOLVE(wait3);
    RESOLVE(wait4);
    RESOLVE(waitid);
    RESOLVE(fcntl64);
    RESOLVE(close_range);
    RESOLVE(closefrom);
    dlerror(); /* or the program would find our error there */
    errno = saved;
}
