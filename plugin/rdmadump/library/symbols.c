/* Reads symbols and debugging information with elfutils, from the file or from /usr/lib/debug.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_build_id(Dwfl_Module *module, const struct code_file *file)
{
    const unsigned char *id = NULL;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &id, &address);

    return !file->build_id_length ||
           (length == file->build_id_length && memcmp(id, file->build_id, (size_t)length) == 0);
}

/* Each file has a session of its own, in which its addresses are those that it was linked at. */
struct symbols *symbols_open(const struct code_file *file)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    struct stat status;

    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;

    Dwfl *session = dwfl_begin(&callbacks);
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    Dwfl_Module *module =
        session && fd >= 0 ? dwfl_report_elf(session, file->path, file->path, fd, 0, true) : NULL;

    if (!module && fd >= 0)
        close(fd);
    if (module && dwfl_report_end(session, NULL, NULL) == 0 && has_build_id(module, file))
        return (struct symbols *)module;
    dwfl_end(session);
    return NULL;
}

/* clang writes no index from addresses to compilation units, which elfutils relies on. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);

    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            return unit;
    return NULL;
}

/* Where the function that was inlined as `scope` is called. */
static struct source_place call_site(Dwarf_Die *unit, Dwarf_Die *scope)
{
    struct source_place place = {0};
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word number;

    if (dwarf_formudata(dwarf_attr(scope, DW_AT_call_file, &attribute), &number) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        place.file = dwarf_filesrc(files, number, NULL, NULL);
    if (dwarf_formudata(dwarf_attr(scope, DW_AT_call_line, &attribute), &number) == 0)
        place.line = (int)number;
    return place;
}

/* dwarf_getscopes goes on from an inlined function to where that was defined. Asked again about the
 * innermost scope, elfutils gives the functions that it was inlined into. */
static unsigned add_functions(Dwarf_Die *unit, Dwarf_Addr address, struct source_place *places)
{
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    int depth = dwarf_getscopes(unit, address, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    unsigned last = 0;

    for (int i = 0; i < depth; i++) {
        int tag = dwarf_tag(&scopes[i]);

        if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
            continue;
        places[last].function = dwarf_diename(&scopes[i]);
        if (tag == DW_TAG_subprogram || last + 1 == MOST_INLINED)
            break;
        places[++last] = call_site(unit, &scopes[i]);
    }
    free(innermost);
    free(scopes);
    return last + 1;
}

/* In a stripped library the nearest symbol below an address may be some other function. */
static const char *symbol_at(Dwfl_Module *module, uint64_t address)
{
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);

    return name && offset < symbol.st_size ? name : NULL;
}

unsigned symbols_find(struct symbols *symbols, uint64_t offset,
                      struct source_place places[MOST_INLINED])
{
    Dwfl_Module *module = (Dwfl_Module *)symbols;
    Dwarf_Addr bias;
    Dwarf_Die *unit = unit_at(module, offset, &bias);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, offset - bias) : NULL;

    places[0] = (struct source_place){0};
    if (line) {
        places[0].file = dwarf_linesrc(line, NULL, NULL);
        dwarf_lineno(line, &places[0].line);
    }

    unsigned count = unit ? add_functions(unit, offset - bias, places) : 1;
    if (!places[count - 1].function)
        places[count - 1].function = symbol_at(module, offset);
    return count;
}
