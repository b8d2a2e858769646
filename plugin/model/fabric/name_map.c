/* The node-name-map file of infiniband-diags: lines of `GUID "name"`, and comments.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "name_map.h"

#include "base/text.h"

#include <wsutil/report_message.h>

#include <errno.h>

/* So that the wrong file altogether does not open a thousand dialogs. */
#define MAX_COMPLAINTS 10

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Returns what is wrong with the line, or NULL. */
static const char *read_line(wmem_allocator_t *scope, keymap *names, char *line)
{
    char *name;

    g_strstrip(line);
    if (!line[0] || line[0] == '#')
        return NULL;

    errno = 0;
    uint64_t guid = g_ascii_strtoull(line, &name, 0);
    if (!g_ascii_isdigit(line[0]) || errno || (*name && !g_ascii_isspace(*name)))
        return "it does not start with a GUID and a space";

    name += strspn(name, " \t");
    if (*name == '"') {
        char *end = strchr(++name, '"');
        if (!end)
            return "the name has no closing quote";
        *end = '\0';
    } else {
        name[strcspn(name, "#")] = '\0';
        g_strchomp(name);
    }
    if (!*name)
        return "there is no name after the GUID";

    /* As in infiniband-diags, the first line for a GUID wins. */
    if (!keymap_get(names, KEY(guid)))
        keymap_put(names, KEY(guid), text_from_bytes(scope, (const uint8_t *)name, strlen(name)));
    return NULL;
}

static void read_lines(wmem_allocator_t *scope, keymap *names, const char *path, const char *text)
{
    char **lines = g_regex_split_simple("\r\n|\r|\n", text, G_REGEX_RAW, 0);
    unsigned complaints = 0;

    for (unsigned i = 0; lines[i]; i++) {
        const char *fault = read_line(scope, names, lines[i]);
        if (fault && complaints++ < MAX_COMPLAINTS)
            report_failure("Node name map %s, line %u is ignored: %s. A line reads: "
                           "0x0002c90300a1b2c0 \"leaf01\"",
                           path, i + 1, fault);
    }
    if (complaints > MAX_COMPLAINTS)
        report_failure("Node name map %s: %u more lines are ignored.", path,
                       complaints - MAX_COMPLAINTS);
    g_strfreev(lines);
}

keymap *name_map_load(wmem_allocator_t *scope, const char *path)
{
    char *text;
    gsize length;
    GError *error = NULL;
    keymap *names = keymap_new(scope);

    if (!path || !path[0])
        return names;
    if (!g_file_get_contents(path, &text, &length, &error)) {
        report_failure("Node name map: %s", error->message);
        g_error_free(error);
        return names;
    }
    if (strlen(text) != length)
        report_failure("Node name map %s is ignored: it holds NUL bytes. Save it as UTF-8 text.",
                       path);
    else
        read_lines(scope, names, path, text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? 3 : 0));
    g_free(text);
    return names;
}
