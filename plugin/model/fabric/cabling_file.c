/* Reads the cabling that the user intends, without looking at the fabric.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "cabling_file.h"

#include "base/text.h"

#include <csv.h>
#include <errno.h>
#include <stdio.h>

/* Twice the topology file of a full subnet. */
#define MAX_FILE_SIZE (64U << 20)

enum {
    COLUMN_NODE,
    COLUMN_PORT,
    COLUMN_PEER,
    COLUMN_PEER_PORT,
    COLUMNS
};

typedef struct {
    wmem_allocator_t *scope;
    cabling_file *file;
    unsigned line;
    GPtrArray *cells; /* of the row so far */
    bool has_header;
    unsigned columns[COLUMNS];
} table_reader;

void cabling_complain(wmem_array_t *complaints, wmem_allocator_t *scope, unsigned line,
                      const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    cabling_complaint complaint = {line, wmem_strdup_vprintf(scope, format, arguments)};
    va_end(arguments);
    wmem_array_append_one(complaints, complaint);
}

static const char *printable(wmem_allocator_t *scope, const char *text)
{
    return text_from_bytes(scope, (const uint8_t *)text, strlen(text));
}

static bool read_port(cabling_file *file, wmem_allocator_t *scope, unsigned line, const char *text,
                      unsigned *port)
{
    char *rest;
    /* A spreadsheet may have formatted the number as 7.0. */
    double number = g_ascii_strtod(text, &rest);

    if (*rest || !(number >= 1 && number < ALL_PORTS) || number != (unsigned)number) {
        cabling_complain(file->complaints, scope, line, "\"%s\" is not a port number",
                         printable(scope, text));
        return false;
    }
    *port = (unsigned)number;
    return true;
}

/* "Peer port", "peer_port" and "PeerPort" are all one title. */
static bool is_title(const char *cell, const char *title)
{
    for (; *cell; cell++) {
        if (g_ascii_isalnum(*cell) && g_ascii_tolower(*cell) != *title++)
            return false;
    }
    return !*title;
}

static void look_for_header(table_reader *reader)
{
    static const char *const titles[COLUMNS] = {"node", "port", "peer", "peerport"};

    for (unsigned column = 0; column < COLUMNS; column++) {
        unsigned at = 0;

        while (at < reader->cells->len && !is_title(reader->cells->pdata[at], titles[column]))
            at++;
        if (at == reader->cells->len)
            return;
        reader->columns[column] = at;
    }
    reader->has_header = true;
}

static void read_row(table_reader *reader)
{
    const char *cells[COLUMNS];
    listed_cable wire = {.line = reader->line};

    for (unsigned column = 0; column < COLUMNS; column++)
        cells[column] = reader->columns[column] < reader->cells->len
                            ? reader->cells->pdata[reader->columns[column]]
                            : "";
    /* An empty row, or one for a port that is meant to have no cable. */
    if (!cells[COLUMN_PEER][0] && !cells[COLUMN_PEER_PORT][0])
        return;
    wire.ends[0].node = printable(reader->scope, cells[COLUMN_NODE]);
    wire.ends[1].node = printable(reader->scope, cells[COLUMN_PEER]);
    if (read_port(reader->file, reader->scope, wire.line, cells[COLUMN_PORT], &wire.ends[0].port) &&
        read_port(reader->file, reader->scope, wire.line, cells[COLUMN_PEER_PORT],
                  &wire.ends[1].port))
        wmem_array_append_one(reader->file->cables, wire);
}

static void end_cell(void *text, size_t length, void *state)
{
    g_ptr_array_add(((table_reader *)state)->cells,
                    g_strstrip(g_strndup(text ? text : "", length)));
}

static void end_row(int terminator _U_, void *state)
{
    table_reader *reader = state;

    if (reader->has_header)
        read_row(reader);
    else
        look_for_header(reader);
    g_ptr_array_set_size(reader->cells, 0);
}

/* Returns false if no row is a header with this delimiter. */
static bool read_table(cabling_file *file, wmem_allocator_t *scope, char **lines, char delimiter)
{
    table_reader reader = {scope, file, .cells = g_ptr_array_new_with_free_func(g_free)};
    struct csv_parser parser;
    unsigned quote_line = 0;

    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)delimiter);
    for (reader.line = 1; lines[reader.line - 1]; reader.line++) {
        csv_parse(&parser, lines[reader.line - 1], strlen(lines[reader.line - 1]), end_cell,
                  end_row, &reader);
        csv_parse(&parser, "\n", 1, end_cell, end_row, &reader);
        /* A cell goes on past the end of a line only inside quotes. */
        if (!parser.quoted)
            quote_line = 0;
        else if (!quote_line)
            quote_line = reader.line;
    }
    if (reader.has_header && quote_line)
        cabling_complain(file->complaints, scope, quote_line,
                         "a quote is never closed, so the rest of the file is not read");
    csv_free(&parser);
    g_ptr_array_unref(reader.cells);
    return reader.has_header;
}

static const char *matched(wmem_allocator_t *scope, const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);

    return text && text[0] ? printable(scope, text) : NULL;
}

/* Returns false if no line starts a node. Each port's line follows its node's:
 *
 *     Switch  36 "S-0002c90300a1b2c0"  # "leaf01" enhanced port 0 lid 4 lmc 0
 *     [7]     "H-0002c90300d4e5f0"[1](2c90300d4e5f1)  # "node07 mlx5_0" lid 9 4xHDR
 */
static bool read_topology(cabling_file *file, wmem_allocator_t *scope, char **lines)
{
    g_autoptr(GRegex) node_line = g_regex_new(
        "^(Switch|Ca|Hca|Rt)\\s+\\d+\\s+\"([^\"]+)\"(?:\\s*#\\s*\"(.*)\")?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) port_line =
        g_regex_new("^\\s*\\[(\\d+)\\][^\"]*\"([^\"]+)\"\\[(\\d+)\\]", G_REGEX_RAW, 0, NULL);
    listed_end node = {0};

    for (unsigned line = 1; lines[line - 1]; line++) {
        g_autoptr(GMatchInfo) of_node = NULL;
        g_autoptr(GMatchInfo) of_port = NULL;
        const char *text = lines[line - 1];

        if (g_regex_match(node_line, text, 0, &of_node)) {
            node = (listed_end){matched(scope, of_node, 2), matched(scope, of_node, 3),
                                .type = text[0] == 'S' ? NODE_SWITCH : NODE_CA};
        } else if (node.node && g_regex_match(port_line, text, 0, &of_port)) {
            listed_cable wire = {{node, {.node = matched(scope, of_port, 2)}}, line};

            if (read_port(file, scope, line, matched(scope, of_port, 1), &wire.ends[0].port) &&
                read_port(file, scope, line, matched(scope, of_port, 3), &wire.ends[1].port))
                wmem_array_append_one(file->cables, wire);
        } else if (node.node && text[0] == '[') {
            cabling_complain(file->complaints, scope, line,
                             "it does not name a port, a peer and the peer's port");
        }
    }
    return node.node != NULL;
}

/* Returns the file as UTF-8 with no byte order mark, or NULL with the reason. */
static char *read_text(const char *path, const char **fault)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    FILE *in = fopen(path, "rb");
    char block[BUFSIZ];
    size_t length;

    while (in && !ferror(in) && !feof(in) && bytes->len <= MAX_FILE_SIZE) {
        length = fread(block, 1, sizeof block, in);
        g_string_append_len(bytes, block, (gssize)length);
    }
    *fault = !in || ferror(in)            ? g_strerror(errno)
             : bytes->len > MAX_FILE_SIZE ? "it is over the limit of 64 MiB"
                                          : NULL;
    if (in)
        fclose(in);
    if (*fault)
        return NULL;
    *fault = "it is not text; save a spreadsheet as CSV";
    if (g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff"))
        return g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, NULL, NULL);
    if (strlen(bytes->str) != bytes->len)
        return NULL;
    return g_strdup(bytes->str + (g_str_has_prefix(bytes->str, "\xef\xbb\xbf") ? 3 : 0));
}

const cabling_file *cabling_file_load(wmem_allocator_t *scope, const char *path)
{
    if (!path || !path[0])
        return NULL;

    cabling_file *file = wmem_new(scope, cabling_file);
    const char *fault;
    g_autofree char *text = read_text(path, &fault);

    *file = (cabling_file){printable(scope, path), wmem_array_new(scope, sizeof(listed_cable)),
                           wmem_array_new(scope, sizeof(cabling_complaint))};
    if (text) {
        g_auto(GStrv) lines = g_regex_split_simple("\r\n|\r|\n", text, G_REGEX_RAW, 0);
        bool known = read_topology(file, scope, lines) || read_table(file, scope, lines, ',') ||
                     read_table(file, scope, lines, ';') || read_table(file, scope, lines, '\t');

        fault = !known ? "it is neither ibnetdiscover's output nor a table with the columns node, "
                         "port, peer and peer port"
                : !wmem_array_get_count(file->cables) ? "it lists no cable"
                                                      : NULL;
    }
    if (fault)
        cabling_complain(file->complaints, scope, 0, "%s", fault);
    return file;
}
