#include "harness/run/rdma_core.h"

#include <stdlib.h>
#include <string.h>

#include "harness/util/files.h"

#define VERBS "libibverbs.so.1"
#define PROVIDER_SUFFIX "-rdmav"
#define LIBRARY_MAX_BYTES (256u << 20)

static const char *const libraries[] = { VERBS, "librdmacm.so.1", "libibumad.so.3" };

static bool holds(const char *folder, const char *name)
{
	RDT_AUTOFREE char *path = rdt_format("%s/%s", folder, name);

	return rdt_is_file(path);
}

static char *find_libraries(const char *folder)
{
	static const char *const tops[] = { ".", "build", "usr", "usr/local" };
	static const char *const places[] = { "lib", "lib64", "lib/x86_64-linux-gnu", "." };

	for (size_t top = 0; folder[0] && top < RDT_COUNT(tops); top++) {
		for (size_t place = 0; place < RDT_COUNT(places); place++) {
			RDT_AUTOFREE char *path =
				rdt_format("%s/%s/%s", folder, tops[top], places[place]);

			if (holds(path, VERBS))
				return realpath(path, NULL);
		}
	}
	return NULL;
}

/* libibverbs takes a provider's path without its "-rdmav34.so". */
static void add_providers(const char *folder, char **list)
{
	struct rdt_strings names = { 0 };

	rdt_folder_list(folder, &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i], *suffix = strstr(name, PROVIDER_SUFFIX);

		if (suffix && rdt_ends_with(name, ".so") && holds(folder, name))
			rdt_append(list, "%s%s/%.*s", *list ? ":" : "", folder,
				   (int)(suffix - name), name);
	}
	rdt_strings_free(&names);
}

static char *why_unusable(const char *found, const char *providers)
{
	for (size_t i = 0; i < RDT_COUNT(libraries); i++)
		if (!holds(found, libraries[i]))
			return rdt_format("%s lacks %s: build that too", found, libraries[i]);
	if (!providers)
		return rdt_format("%s has no provider, such as librxe-rdmav34.so: build one",
				  found);
	if (strpbrk(found, ":;"))
		return rdt_format("no library can be loaded from a path with ':' or ';' in it");
	return NULL;
}

/*
 * A libibverbs that was configured for /usr would load the system's providers. It loads those in
 * RDMAV_DRIVERS first, and gives a device to the first that fits.
 */
enum rdt_exit_code rdt_rdma_core_environment(const char *folder, struct rdt_strings *settings,
					     char **why)
{
	const char *inherited = getenv("LD_LIBRARY_PATH");
	RDT_AUTOFREE char *found = find_libraries(folder);
	RDT_AUTOFREE char *installed = NULL;
	RDT_AUTOFREE char *providers = NULL;
	RDT_AUTOFREE char *flaw = NULL;

	*why = NULL;
	if (!found) {
		*why = rdt_format(
			"--rdma-core %s: %s; give rdma-core's build folder or install prefix",
			folder, rdt_is_folder(folder) ? "no " VERBS " there" : "no such folder");
		return RDT_EXIT_USAGE;
	}
	installed = rdt_format("%s/libibverbs", found);
	add_providers(found, &providers);
	add_providers(installed, &providers);
	flaw = why_unusable(found, providers);
	if (flaw) {
		*why = rdt_format("--rdma-core %s: %s", folder, flaw);
		return RDT_EXIT_USAGE;
	}
	if (inherited && inherited[0])
		rdt_strings_add(settings, "LD_LIBRARY_PATH=%s:%s", found, inherited);
	else
		rdt_strings_add(settings, "LD_LIBRARY_PATH=%s", found);
	rdt_strings_add(settings, "RDMAV_DRIVERS=%s", providers);
	return RDT_EXIT_CLEAN;
}

const char *rdt_rdma_core_sanitizer(const char *folder)
{
	RDT_AUTOFREE char *found = find_libraries(folder);
	RDT_AUTOFREE char *path = found ? rdt_format("%s/" VERBS, found) : NULL;
	RDT_AUTOFREE char *library = NULL;
	size_t size;

	if (!path || rdt_file_read(path, LIBRARY_MAX_BYTES, &library, &size))
		return NULL;
	if (memmem(library, size, "__tsan_init", sizeof("__tsan_init")))
		return "thread";
	return memmem(library, size, "__asan_init", sizeof("__asan_init")) ? "address" : NULL;
}
