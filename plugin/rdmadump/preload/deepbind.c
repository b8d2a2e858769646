/* Keeps a library that is loaded with RTLD_DEEPBIND in the recording, as Julia loads every one.
 *
 * Such a library looks for `ioctl` among its own dependencies first, and so finds libc's and not
 * ours. Standing in front of dlopen would change where it searches, which depends on its caller.
 * Instead we define __gmon_start__, which each library's start-up code calls if anything defines
 * it, and there point the library's imports at our functions. That is done only where our function
 * goes on to the very one that the library would have called.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "next.h"
#include "process.h"

#if __ELF_NATIVE_CLASS == 64

#define HOOK(name)                                                                                 \
    {                                                                                              \
#name, (void *const *)&next_functions.name, NULL, false                                    \
    }

static struct hook {
    const char *name;
    void *const *next;
    void *ours; /* NULL if the program has a function of its own in front of it */
    bool next_is_libc;
} hooks[] = {
    HOOK(ioctl), HOOK(read), HOOK(write), HOOK(open), HOOK(open64), HOOK(openat),  HOOK(openat64),
    HOOK(close), HOOK(dup),  HOOK(dup2),  HOOK(dup3), HOOK(fcntl),  HOOK(fcntl64),
};

#define HOOK_COUNT (sizeof hooks / sizeof *hooks)

struct library {
    uintptr_t inside; /* the address by which it is looked for */
    uintptr_t base, start, end;
    uintptr_t protected_start, protected_end; /* read-only after relocation */
    const Elf64_Dyn *dynamic;
};

static bool in_same_library(const void *one, const void *other)
{
    Dl_info first, second;

    return dladdr(one, &first) && dladdr(other, &second) && first.dli_fbase == second.dli_fbase;
}

/* The loader runs one library's start-up code at a time. */
static void find_hooks(void)
{
    static bool found;

    for (size_t i = 0; i < HOOK_COUNT && !found; i++) {
        void *first = *hooks[i].next ? dlsym(RTLD_DEFAULT, hooks[i].name) : NULL;

        hooks[i].ours = first && in_same_library(first, hooks) ? first : NULL;
        hooks[i].next_is_libc = first && in_same_library(*hooks[i].next, (void *)dl_iterate_phdr);
    }
    found = true;
}

static int describe(struct dl_phdr_info *object, size_t size, void *argument)
{
    struct library *wanted = argument;
    struct library library = {wanted->inside, object->dlpi_addr, .start = UINTPTR_MAX};
    uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);

    (void)size;
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t start = library.base + segment->p_vaddr;
        uintptr_t end = start + segment->p_memsz;

        if (segment->p_type == PT_DYNAMIC) {
            library.dynamic = (const Elf64_Dyn *)start;
        } else if (segment->p_type == PT_GNU_RELRO) {
            library.protected_start = start & page_mask;
            library.protected_end = end & page_mask;
        } else if (segment->p_type == PT_LOAD) {
            library.start = start < library.start ? start : library.start;
            library.end = end > library.end ? end : library.end;
        }
    }
    /* The program itself has no name here, and is never bound deeply. */
    if (library.inside < library.start || library.inside >= library.end || !*object->dlpi_name)
        return 0;
    *wanted = library;
    return 1;
}

static uintptr_t dynamic_value(const struct library *library, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = library->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* On some architectures the loader leaves these addresses relative to the library. */
static const void *dynamic_address(const struct library *library, Elf64_Sxword tag)
{
    uintptr_t value = dynamic_value(library, tag);

    return (const void *)(value && value < library->start ? library->base + value : value);
}

static bool store(const struct library *library, void **slot, void *function)
{
    uintptr_t page = (uintptr_t)slot & ~((uintptr_t)getpagesize() - 1);
    bool protected = page >= library->protected_start && page < library->protected_end;

    if (protected && mprotect((void *)page, 1, PROT_READ | PROT_WRITE) != 0)
        return false;
    *slot = function;
    if (protected)
        mprotect((void *)page, 1, PROT_READ);
    return true;
}

static void rebind(const struct library *library, void **slot, const struct hook *hook)
{
    /* An import that is bound lazily still leads into the library itself. Bound deeply it would
     * find libc's function, and otherwise ours. */
    bool unbound = (uintptr_t)*slot >= library->start && (uintptr_t)*slot < library->end;
    bool same_effect = unbound ? hook->next_is_libc : *slot == *hook->next;

    if (*slot == hook->ours || (same_effect && store(library, slot, hook->ours)))
        return;
    if (!unbound && strcmp(hook->name, "ioctl") == 0)
        atomic_fetch_add(&process_ring()->deeply_bound, 1);
}

static void rebind_table(const struct library *library, Elf64_Sxword table, Elf64_Sxword size,
                         size_t skipped)
{
    const Elf64_Rela *relocations = dynamic_address(library, table);
    const Elf64_Sym *symbols = dynamic_address(library, DT_SYMTAB);
    const char *names = dynamic_address(library, DT_STRTAB);
    size_t count = dynamic_value(library, size) / sizeof *relocations;

    for (size_t i = skipped; relocations && i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const char *name = names + symbol->st_name;

        if (symbol->st_shndx != SHN_UNDEF || relocations[i].r_addend || *name == '_')
            continue;
        for (const struct hook *hook = hooks; hook < hooks + HOOK_COUNT; hook++)
            if (hook->ours && *name == *hook->name && strcmp(name, hook->name) == 0)
                rebind(library, (void **)(library->base + relocations[i].r_offset), hook);
    }
}

EXPORT void __gmon_start__(void);
EXPORT void __gmon_start__(void)
{
    struct library library = {.inside = (uintptr_t)__builtin_return_address(0)};
    int saved = errno;

    /* What is loaded along with the program is bound as usual. The loader makes the code of a
     * library with DT_TEXTREL writable only while it relocates it. */
    if (process_is_attached() && dl_iterate_phdr(describe, &library) && library.dynamic &&
        dynamic_value(&library, DT_RELAENT) && !(dynamic_value(&library, DT_FLAGS) & DF_TEXTREL)) {
        find_hooks();
        rebind_table(&library, DT_JMPREL, DT_PLTRELSZ, 0);
        rebind_table(&library, DT_RELA, DT_RELASZ, dynamic_value(&library, DT_RELACOUNT));
    }
    errno = saved;
}

#endif
