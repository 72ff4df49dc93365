/* A file is its header and then its contents. It is written under another name and renamed. Nothing waits for
 * the disk, since the checksum tells what a crash has cut short. */
#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#include "plugin/cache/folder.h"
#include "plugin/base/settings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <nettle/base16.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MOST_BYTES = 512 << 20,
    MOST_FILES = 1000,
    LARGEST_FILE = MOST_BYTES / 4,
    NAME_LENGTH = BASE16_ENCODE_LENGTH(GRAFT_DIGEST_SIZE),
    ABANDONED_AFTER = 600, /* seconds, for a file that is being written */
};

typedef struct header {
    cache_key key;
    XXH128_hash_t checksum;
} header;

typedef struct file_name {
    char text[NAME_LENGTH + 32];
} file_name;

static file_name name_of(const cache_key *key)
{
    file_name name = {{0}};
    base16_encode_update(name.text, sizeof key->bytes, key->bytes);
    return name;
}

static void tell(const char *why)
{
    static atomic_flag has_told = ATOMIC_FLAG_INIT;
    if (settings.is_cache_named && !atomic_flag_test_and_set(&has_told))
        fprintf(stderr, "graft: ignoring GRAFT_CACHE=%.*s: %s\n", (int)strcspn(settings.cache_folder, "\r\n"),
                settings.cache_folder, why);
}

/* Under sudo the usual folder may lie in the home of another user, who could not remove what root left. */
static void make_folders(void)
{
    char path[PATH_MAX];
    struct stat status = {.st_uid = geteuid()};
    if (snprintf(path, sizeof path, "%s/", settings.cache_folder) >= (int)sizeof path)
        return;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (stat(path, &status) != 0 &&
            (settings.is_cache_named || !status.st_uid || status.st_uid == geteuid()))
            mkdir(path, S_IRWXU);
    }
}

/* -1 if it is absent or not to be trusted. */
static int open_folder(bool creates)
{
    struct stat status;
    if (creates)
        make_folders();
    int folder = open(settings.cache_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        if (creates)
            tell(strerror(errno));
        return -1;
    }
    if (fstat(folder, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return folder;
    tell("another user owns that folder, or may write in it");
    close(folder);
    return -1;
}

static bool is_ours(const struct stat *status)
{
    return status->st_mode == (S_IFREG | GRAFT_CACHE_FILE_MODE) && status->st_uid == geteuid();
}

static void *read_contents(int file, const cache_key *key, size_t *size)
{
    struct stat status;
    header found;
    if (fstat(file, &status) != 0 || !is_ours(&status) || status.st_size <= (off_t)sizeof found ||
        status.st_size > LARGEST_FILE)
        return NULL;
    *size = (size_t)status.st_size - sizeof found;
    void *contents = malloc(*size);
    if (contents &&
        readv(file, (struct iovec[]){{&found, sizeof found}, {contents, *size}}, 2) == status.st_size &&
        memcmp(&found.key, key, sizeof *key) == 0 &&
        XXH128_isEqual(found.checksum, XXH3_128bits(contents, *size)))
        return contents;
    free(contents);
    return NULL;
}

void *folder_read(const cache_key *key, size_t *size)
{
    int folder = open_folder(false);
    if (folder < 0)
        return NULL;
    int file = openat(folder, name_of(key).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    close(folder);
    if (file < 0)
        return NULL;
    void *contents = read_contents(file, key, size);
    if (contents)
        futimens(file, NULL);
    close(file);
    return contents;
}

typedef struct listed {
    file_name name;
    off_t size;
    struct timespec used;
} listed;

static int newest_first(const void *left, const void *right)
{
    struct timespec a = ((const listed *)left)->used, b = ((const listed *)right)->used;
    return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec) - (a.tv_sec > b.tv_sec)
                                : (int)(b.tv_nsec - a.tv_nsec);
}

static int has_our_name(const struct dirent *entry)
{
    return strspn(entry->d_name, "0123456789abcdef") == NAME_LENGTH &&
           strlen(entry->d_name) < sizeof(file_name);
}

/* The folder may hold the user's own files too, which stay. */
static void evict(int folder)
{
    struct dirent **entries;
    struct stat status;
    int count = scandirat(folder, ".", &entries, has_our_name, NULL);
    if (count < 0)
        return;
    listed *files = calloc((size_t)count + 1, sizeof *files), *end = files;
    for (int i = 0; i < count; free(entries[i++])) {
        const char *name = entries[i]->d_name;
        if (!files || fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !is_ours(&status))
            continue;
        if (name[NAME_LENGTH] && time(NULL) - status.st_mtime > ABANDONED_AFTER) {
            unlinkat(folder, name, 0);
            continue;
        }
        *end = (listed){.size = status.st_size, .used = status.st_mtim};
        memcpy(end++->name.text, name, strlen(name));
    }
    free(entries);
    if (files)
        qsort(files, (size_t)(end - files), sizeof *files, newest_first);
    int64_t bytes = 0;
    for (const listed *file = files; file != end; file++)
        if ((bytes += file->size) > MOST_BYTES || file - files >= MOST_FILES)
            unlinkat(folder, file->name.text, 0);
    free(files);
}

static size_t size_of(const struct iovec *parts, size_t count)
{
    size_t size = 0;
    while (count)
        size += parts[--count].iov_len;
    return size;
}

static bool write_whole(int file, const cache_key *key, const struct iovec *parts, size_t count)
{
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    for (size_t i = 0; i < count; i++)
        XXH3_128bits_update(&state, parts[i].iov_base, parts[i].iov_len);
    header made = {*key, XXH3_128bits_digest(&state)};
    errno = ENOSPC; /* what a short write means */
    bool is_whole = write(file, &made, sizeof made) == sizeof made;
    for (size_t batch; is_whole && count; parts += batch, count -= batch) {
        batch = count < IOV_MAX ? count : IOV_MAX;
        is_whole = writev(file, parts, (int)batch) == (ssize_t)size_of(parts, batch);
    }
    return close(file) == 0 && is_whole;
}

void folder_write(const cache_key *key, const struct iovec *parts, size_t count)
{
    size_t size = size_of(parts, count);
    /* Passing the limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || sizeof(header) + size > limit.rlim_cur ||
        sizeof(header) + size > LARGEST_FILE)
        return;
    int folder = open_folder(true);
    if (folder < 0)
        return;
    file_name name = name_of(key), draft = name;
    snprintf(draft.text + NAME_LENGTH, sizeof draft.text - NAME_LENGTH, ".%d", (int)gettid());
    unlinkat(folder, draft.text, 0);
    int file = openat(folder, draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, GRAFT_CACHE_FILE_MODE);
    if (file < 0 || !write_whole(file, key, parts, count) ||
        renameat(folder, draft.text, folder, name.text) != 0) {
        tell(strerror(errno));
        unlinkat(folder, draft.text, 0);
    }
    evict(folder);
    close(folder);
}
