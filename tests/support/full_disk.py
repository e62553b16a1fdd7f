"""A disk that is full for one folder only, and only for the processes that are told so.

disk = FullDisk(workspace.home, scratch)
process = subprocess.Popen(..., env=os.environ | disk.environment)
with disk.full():
    ...
"""

import json
import subprocess
from contextlib import contextmanager

NO_ROOM = "disk is full|No space left"  # Our words, and those that a library passes on.

# The flag file's size is the number of writes that may still succeed. As on a real disk, an empty
# file can be made and bytes can be overwritten, but nothing can grow.
_SHIM = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static int refuses(const char *path) {
    struct stat flag;
    if (strncmp(path, FOLDER, strlen(FOLDER)) || stat(FLAG, &flag)) return 0;
    return !flag.st_size || truncate(FLAG, flag.st_size - 1);
}

static int cannot_grow(int fd, off_t at, size_t count) {
    char link[32], path[PATH_MAX] = {0};
    struct stat file;
    if (access(FLAG, F_OK) || fstat(fd, &file) || !S_ISREG(file.st_mode)) return 0;
    if (at < 0) at = fcntl(fd, F_GETFL) & O_APPEND ? file.st_size : lseek(fd, 0, SEEK_CUR);
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return count && at + count > file.st_size && readlink(link, path, PATH_MAX - 1) > 0
        && refuses(path);
}

#define UNLESS(full, name, ...) { \
    static __typeof__(name) *real; \
    int before = errno; \
    if (!real) real = dlsym(RTLD_NEXT, #name); \
    if (full) { errno = ENOSPC; return -1; } \
    errno = before; \
    return real(__VA_ARGS__); }

ssize_t write(int fd, const void *bytes, size_t count)
    UNLESS(cannot_grow(fd, -1, count), write, fd, bytes, count)
ssize_t writev(int fd, const struct iovec *parts, int count)
    UNLESS(cannot_grow(fd, -1, count), writev, fd, parts, count)
ssize_t pwrite(int fd, const void *bytes, size_t count, off_t at)
    UNLESS(cannot_grow(fd, at, count), pwrite, fd, bytes, count, at)
ssize_t pwrite64(int fd, const void *bytes, size_t count, off64_t at)
    UNLESS(cannot_grow(fd, at, count), pwrite64, fd, bytes, count, at)
int mkdir(const char *path, mode_t mode)
    UNLESS(access(path, F_OK) && refuses(path), mkdir, path, mode)
"""


class FullDisk:
    def __init__(self, folder, scratch):
        self._flag, library = scratch / "disk-is-full", scratch / "full_disk.so"
        places = {"FOLDER": f"{folder.resolve()}/", "FLAG": str(self._flag)}
        defined = [f"-D{name}={json.dumps(value)}" for name, value in places.items()]
        command = ["gcc", "-shared", "-fPIC", *defined, "-o", library, "-x", "c", "-", "-ldl"]
        subprocess.run(command, input=_SHIM.encode(), check=True)
        self.environment = {"LD_PRELOAD": str(library)}

    @contextmanager
    def full(self, after_writes=0):
        self._flag.write_bytes(b"." * after_writes)
        try:
            yield
        finally:
            self._flag.unlink()
