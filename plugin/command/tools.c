/* Finds and runs Wireshark's programs, and words their complaints for our user.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "tools.h"

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRESS_MS 1000
#define ERASE_LINE "\r\033[K"

GPtrArray *tool_command(const char *name)
{
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/usr/bin/");
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    char *path =
        g_find_program_in_path(g_file_test(beside, G_FILE_TEST_IS_EXECUTABLE) ? beside : name);

    if (!path && g_str_equal(name, "rdmadump"))
        errx(EXIT_NO_VERDICT, "rdmadump is missing; install its package, or in rdmashark's "
                              "source run: ./quickstart && sudo cmake --install build");
    if (!path)
        errx(EXIT_NO_VERDICT,
             "%s is missing; run: sudo apt install tshark (or: sudo dnf install wireshark-cli)",
             name);
    g_ptr_array_add(command, path);
    return command;
}

void tool_add(GPtrArray *command, ...)
{
    va_list words;

    va_start(words, command);
    for (const char *word; (word = va_arg(words, const char *));)
        g_ptr_array_add(command, g_strdup(word));
    va_end(words);
}

int scratch_file(void)
{
    g_autofree char *path = NULL;
    g_autoptr(GError) error = NULL;
    int fd = g_file_open_tmp("rdmashark-XXXXXX", &path, &error);

    if (fd < 0)
        errx(EXIT_NO_VERDICT, "%s", error->message);
    unlink(path);
    /* The tools inherit it, which GLib prevents in its newer versions. */
    fcntl(fd, F_SETFD, 0);
    return fd;
}

/* The tool shares our descriptor, so its offset is how far the tool has read. */
static bool show_progress(int input, const char *name)
{
    struct stat file;

    if (!isatty(STDERR_FILENO) || fstat(input, &file) != 0 || !file.st_size)
        return false;
    fprintf(stderr, ERASE_LINE "Reading %s: %d%%", name,
            (int)(100 * lseek(input, 0, SEEK_CUR) / file.st_size));
    return true;
}

static GString *read_until_exit(int pipe, int input, const char *name)
{
    GString *text = g_string_new("");
    bool progress_shown = false;
    char chunk[4096];

    for (ssize_t length = 1; length > 0;) {
        if (poll(&(struct pollfd){pipe, POLLIN, 0}, 1, PROGRESS_MS) <= 0)
            progress_shown |= show_progress(input, name);
        else if ((length = read(pipe, chunk, sizeof chunk)) > 0)
            g_string_append_len(text, chunk, length);
    }
    if (progress_shown)
        fputs(ERASE_LINE, stderr);
    return text;
}

static int replace_with(const GMatchInfo *match G_GNUC_UNUSED, GString *result, void *name)
{
    g_string_append(result, name);
    return false;
}

/* Drops the tool's name and its warning to root, and calls its input by the user's name for it. */
static char *reword(const char *complaint, const char *name)
{
    g_autoptr(GRegex) noise = g_regex_new("^(Running as user .*\n|(tshark|editcap|mergecap): )",
                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) subject =
        g_regex_new("[Tt]he (standard input|file \"-\")", G_REGEX_RAW, 0, NULL);
    g_autofree char *quiet = g_regex_replace_literal(noise, complaint, -1, 0, "", 0, NULL);

    return g_strstrip(
        g_regex_replace_eval(subject, quiet, -1, 0, 0, replace_with, (void *)name, NULL));
}

tool_result tool_run(GPtrArray *command, int input, const char *name, int output)
{
    g_autoptr(GError) error = NULL;
    int complaints[2], status;
    GPid pid;

    lseek(input, 0, SEEK_SET);
    g_ptr_array_add(command, NULL);
    if (pipe(complaints) != 0)
        err(EXIT_NO_VERDICT, "pipe");
    /* mergecap opens scratch files as /dev/fd/N. */
    if (!g_spawn_async_with_fds(NULL, (char **)command->pdata, NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
                                NULL, &pid, input, output, complaints[1], &error))
        errx(EXIT_NO_VERDICT, "%s", error->message);
    close(complaints[1]);

    g_autoptr(GString) said = read_until_exit(complaints[0], input, name);
    close(complaints[0]);
    if (waitpid(pid, &status, 0) != pid)
        err(EXIT_NO_VERDICT, "waitpid");
    if (WIFSIGNALED(status))
        g_string_append_printf(said, "%s was killed: %s", (char *)command->pdata[0],
                               g_strsignal(WTERMSIG(status)));
    return (tool_result){status == 0, WIFSIGNALED(status), reword(said->str, name)};
}
