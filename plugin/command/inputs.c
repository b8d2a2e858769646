/* Opens, unpacks and merges the user's captures.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "inputs.h"

#include "raw_infiniband.h"
#include "tools.h"

#include <archive.h>

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_SIZE 65536

static void replace_content(capture_file *file, int scratch)
{
    close(file->fd);
    file->fd = scratch;
    file->converted = true;
}

static void note_cut(capture_file *file)
{
    if (!file->cut_short)
        file->cut_short = g_strdup(file->name);
}

/* The file's bytes without their compression, or NULL if it has no first byte to give. */
static struct archive *open_unpacked(int fd)
{
    struct archive *reader = archive_read_new();
    struct archive_entry *entry;

    lseek(fd, 0, SEEK_SET);
    archive_read_support_filter_all(reader);
    archive_read_support_format_raw(reader);
    if (archive_read_open_fd(reader, fd, BLOCK_SIZE) == ARCHIVE_OK &&
        archive_read_next_header(reader, &entry) == ARCHIVE_OK)
        return reader;
    archive_read_free(reader);
    return NULL;
}

/* Every build of Wireshark reads a plain or gzipped file in place. */
static void unpack(capture_file *file, bool seekable)
{
    struct archive *reader = open_unpacked(file->fd);
    int filter = reader ? archive_filter_code(reader, 0) : ARCHIVE_FILTER_NONE;
    char block[BLOCK_SIZE];
    ssize_t length = 0;

    if (!seekable || (filter != ARCHIVE_FILTER_NONE && filter != ARCHIVE_FILTER_GZIP)) {
        int scratch = scratch_file();

        while (reader && (length = archive_read_data(reader, block, sizeof block)) > 0) {
            if (write(scratch, block, (size_t)length) != length)
                errx(EXIT_NO_VERDICT, "no room in %s to unpack %s", g_get_tmp_dir(), file->name);
        }
        if (length < 0)
            note_cut(file);
        replace_content(file, scratch);
    }
    archive_read_free(reader);
}

static ssize_t read_unpacked(void *reader, char *buffer, size_t size)
{
    ssize_t length = archive_read_data(reader, buffer, size);

    return length < 0 ? -1 : length;
}

/* What libpcap cannot open is left to Wireshark, which knows more formats. */
static void look_at_link_type(capture_file *file)
{
    struct archive *reader = open_unpacked(file->fd);
    char error[PCAP_ERRBUF_SIZE];
    bool whole = true;

    if (!reader)
        return;

    FILE *stream = fopencookie(reader, "r", (cookie_io_functions_t){.read = read_unpacked});
    pcap_t *capture =
        pcap_fopen_offline_with_tstamp_precision(stream, PCAP_TSTAMP_PRECISION_NANO, error);
    int link_type = capture ? pcap_datalink(capture) : DLT_NULL;

    file->is_erf = link_type == DLT_ERF || link_type == DLT_INFINIBAND;
    if (link_type == DLT_INFINIBAND)
        replace_content(file, raw_infiniband_to_erf(capture, &whole));
    if (!whole)
        note_cut(file);
    if (capture)
        pcap_close(capture);
    else
        fclose(stream);
    archive_read_free(reader);
}

capture_file input_open(const char *path)
{
    bool is_stdin = g_str_equal(path, "-");
    capture_file file = {is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY),
                         .name = is_stdin ? "standard input" : path};
    struct stat status;

    if (file.fd < 0 || fstat(file.fd, &status) != 0)
        err(EXIT_NO_VERDICT, "cannot read %s", file.name);
    if (S_ISDIR(status.st_mode))
        errx(EXIT_NO_VERDICT, "%s is a folder; name the captures in it", file.name);
    unpack(&file, S_ISREG(status.st_mode));
    if (lseek(file.fd, 0, SEEK_END) == 0)
        errx(EXIT_NO_VERDICT, "%s is empty", file.name);
    look_at_link_type(&file);
    return file;
}

/* Replaces the file with a pcapng of as much of it as can be read. */
static void rewrite(capture_file *file)
{
    g_autoptr(GPtrArray) command = tool_command("editcap");
    int scratch = scratch_file();

    tool_add(command, "-F", "pcapng", "-", "-", NULL);
    tool_result done = tool_run(command, file->fd, file->name, scratch);
    if (done.crashed || lseek(scratch, 0, SEEK_END) == 0)
        errx(EXIT_NO_VERDICT, "%s", done.complaint);
    if (done.complaint[0])
        note_cut(file);
    g_free(done.complaint);
    replace_content(file, scratch);
}

/* Each file stays an interface of its own, which is how the plugin tells two taps apart. */
static tool_result run_mergecap(const capture_file *inputs, unsigned count, int output)
{
    g_autoptr(GPtrArray) command = tool_command("mergecap");

    tool_add(command, "-I", "none", "-F", "pcapng", "-w", "-", NULL);
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(command, g_strdup_printf("/dev/fd/%d", inputs[i].fd));
    if (ftruncate(output, 0) != 0 || lseek(output, 0, SEEK_SET) != 0)
        err(EXIT_NO_VERDICT, "cannot write the merged capture");
    return tool_run(command, -1, "", output);
}

capture_file inputs_merge(capture_file *inputs, unsigned count, const char *keep_as)
{
    capture_file merged = {keep_as ? open(keep_as, O_RDWR | O_CREAT, 0600) : scratch_file(),
                           count > 1 ? "the files" : inputs[0].name, .converted = !keep_as};
    GString *cut_short = g_string_new("");

    if (merged.fd < 0)
        err(EXIT_NO_VERDICT, "cannot write %s", keep_as);

    /* Given ERF in a pcap file, as ibdump writes it, mergecap rounds the times to seconds. */
    for (unsigned i = 0; i < count; i++) {
        if (inputs[i].is_erf)
            rewrite(&inputs[i]);
    }

    /* mergecap gives up on every file at the first one that is cut short or is no capture. */
    tool_result done = run_mergecap(inputs, count, merged.fd);
    if (!done.succeeded) {
        g_free(done.complaint);
        for (unsigned i = 0; i < count; i++)
            rewrite(&inputs[i]);
        done = run_mergecap(inputs, count, merged.fd);
    }
    if (!done.succeeded)
        errx(EXIT_NO_VERDICT, "cannot merge the files: %s", done.complaint);
    g_free(done.complaint);

    for (unsigned i = 0; i < count; i++) {
        if (inputs[i].cut_short)
            g_string_append_printf(cut_short, "%s%s", cut_short->len ? ", " : "", inputs[i].name);
        close(inputs[i].fd);
    }
    merged.cut_short = g_string_free(cut_short, cut_short->len == 0);
    return merged;
}
