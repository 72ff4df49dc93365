/* A qemu plugin that counts guest instructions, and writes the number to qemu's log at exit.
 * Debian has no header for plugins, so what it needs of version 1 of their interface is declared here. */
#include <inttypes.h>
#include <stdio.h>

typedef struct translated_block translated_block;
enum { INLINE_ADD = 0 };

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*callback)(uint64_t, translated_block *));
void qemu_plugin_register_vcpu_tb_exec_inline(translated_block *block, int operation, void *total,
                                              uint64_t addend);
void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*callback)(uint64_t, void *), void *user);
size_t qemu_plugin_tb_n_insns(const translated_block *block);
void qemu_plugin_outs(const char *text);

const int qemu_plugin_version = 1;

static uint64_t executed;

static void count_block(uint64_t plugin, translated_block *block)
{
    (void)plugin;
    qemu_plugin_register_vcpu_tb_exec_inline(block, INLINE_ADD, &executed, qemu_plugin_tb_n_insns(block));
}

static void report(uint64_t plugin, void *user)
{
    (void)plugin;
    (void)user;
    char line[32];
    (void)snprintf(line, sizeof line, "%" PRIu64 "\n", executed);
    qemu_plugin_outs(line);
}

int qemu_plugin_install(uint64_t plugin, const void *information, int count, char **arguments)
{
    (void)information;
    (void)count;
    (void)arguments;
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, count_block);
    qemu_plugin_register_atexit_cb(plugin, report, NULL);
    return 0;
}
