#include "harness/guest/initramfs.h"

#include <archive.h>
#include <archive_entry.h>
#include <libkmod.h>
#include <stdlib.h>
#include <string.h>

#include "harness/init/protocol.h"
#include "harness/kernel/image.h"
#include "harness/util/files.h"
#include "harness/util/text.h"

#define FILE_MAX_BYTES (1u << 30)
#define CONSOLE_MAJOR 5
#define CONSOLE_MINOR 1

/* A kernel may have any of these built in, or lack it. Checksums come before their users. */
static const char *const wanted_modules[] = {
	"virtio_pci",	  "virtio_console", "9pnet_virtio", "9p",	 "overlay",
	"ipv6",		  "dummy",	    "veth",	    "sch_netem", "crc32_generic",
	"crc32c_generic", "libcrc32c",	    "rdma_rxe",	    "siw",	 "rdma_ucm",
	"ib_umad",
};

/* Adds a module's file after those of the modules that it needs. */
static void order_module(struct kmod_module *module, struct rdt_strings *paths)
{
	const char *path = kmod_module_get_path(module);
	struct kmod_list *needs, *item;

	if (!path || rdt_strings_contain(paths, path))
		return;
	needs = kmod_module_get_dependencies(module);
	kmod_list_foreach(item, needs) {
		struct kmod_module *need = kmod_module_get_module(item);

		order_module(need, paths);
		kmod_module_unref(need);
	}
	kmod_module_unref_list(needs);
	rdt_strings_add(paths, "%s", path);
}

static void order_modules(const struct rdt_kernel *kernel, struct rdt_strings *paths)
{
	const char *const no_configuration[] = { NULL };
	struct kmod_ctx *index =
		kernel->modules ? kmod_new(kernel->modules, no_configuration) : NULL;
	struct kmod_module *module;

	if (!index)
		return;
	for (size_t i = 0; i < RDT_COUNT(wanted_modules); i++) {
		if (kmod_module_new_from_name(index, wanted_modules[i], &module))
			continue;
		order_module(module, paths);
		kmod_module_unref(module);
	}
	kmod_unref(index);
	/* It needs nothing that rdma_ucm and the checksums have not brought in. */
	if (kernel->siw_module)
		rdt_strings_add(paths, "%s", kernel->siw_module);
}

static bool add_entry(struct archive *archive, const char *name, mode_t mode, const char *data,
		      size_t size)
{
	struct archive_entry *entry = archive_entry_new();
	bool added;

	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, mode);
	archive_entry_set_nlink(entry, 1);
	archive_entry_set_size(entry, (la_int64_t)size);
	if (S_ISCHR(mode)) {
		archive_entry_set_rdevmajor(entry, CONSOLE_MAJOR);
		archive_entry_set_rdevminor(entry, CONSOLE_MINOR);
	}
	added = archive_write_header(archive, entry) == ARCHIVE_OK &&
		(!size || archive_write_data(archive, data, size) == (la_ssize_t)size);
	archive_entry_free(entry);
	return added;
}

static char *explain(struct archive *archive)
{
	return rdt_format("cannot write the initramfs: %s", archive_error_string(archive));
}

static char *add_file(struct archive *archive, const char *name, const char *path)
{
	RDT_AUTOFREE char *packed = NULL;
	RDT_AUTOFREE char *data = NULL;
	size_t size;
	int err = rdt_file_read(path, FILE_MAX_BYTES, &packed, &size);

	if (!err)
		err = rdt_decompress(packed, size, &data, &size);
	if (err)
		return rdt_format("cannot read %s: %s", path, strerror(-err));
	return add_entry(archive, name, S_IFREG | 0755, data, size) ? NULL : explain(archive);
}

static char *add_all(struct archive *archive, const struct rdt_kernel *kernel, const char *init)
{
	struct rdt_strings modules = { 0 };
	char *why;

	if (!add_entry(archive, "dev", S_IFDIR | 0755, NULL, 0) ||
	    !add_entry(archive, "dev/console", S_IFCHR | 0600, NULL, 0) ||
	    !add_entry(archive, RDT_MODULE_FOLDER, S_IFDIR | 0755, NULL, 0))
		return explain(archive);
	why = add_file(archive, "init", init);
	order_modules(kernel, &modules);
	for (size_t i = 0; i < modules.count && !why; i++) {
		const char *file = strrchr(modules.items[i], '/') + 1;
		RDT_AUTOFREE char *name = rdt_format(RDT_MODULE_FOLDER "/%03zu-%.*s.ko", i,
						     (int)strcspn(file, "."), file);

		why = add_file(archive, name, modules.items[i]);
	}
	rdt_strings_free(&modules);
	return why;
}

char *rdt_initramfs_write(int fd, const struct rdt_kernel *kernel, const char *init)
{
	struct archive *archive = archive_write_new();
	char *why;

	if (archive_write_set_format_cpio_newc(archive) || archive_write_open_fd(archive, fd))
		why = explain(archive);
	else
		why = add_all(archive, kernel, init);
	if (!why && archive_write_close(archive))
		why = explain(archive);
	archive_write_free(archive);
	return why;
}
