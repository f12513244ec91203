/* malloc() and its kin. Memory that libc allocated for itself is handed back to libc. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/sched/access.h"

#define ALIGNMENT 16

static void *allocate(size_t size, size_t alignment, uint32_t site)
{
	void *pointer = rdt_heap_allocate(size, alignment, site);

	if (!pointer)
		errno = ENOMEM;
	return pointer;
}

/* A product that overflows is too much to allocate. */
static size_t product(size_t count, size_t size)
{
	size_t bytes;

	return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

static void *reallocate(void *old, size_t size, uint32_t site)
{
	size_t old_size;
	void *new = NULL;

	if (!old)
		return allocate(size, ALIGNMENT, site);
	if (!rdt_is_on_heap(old))
		return realloc(old, size);
	old_size = rdt_heap_size(old);
	if (size) {
		new = allocate(size, ALIGNMENT, site);
		if (!new)
			return NULL;
	}
	/* Freeing is the scheduling point, and leaves the bytes where they are. */
	rdt_heap_free(old, site);
	if (new)
		memcpy(new, old, size < old_size ? size : old_size);
	return new;
}

RDT_MODEL(void *, malloc, size_t size)
{
	return allocate(size, ALIGNMENT, RDT_SITE);
}

RDT_MODEL(void *, calloc, size_t count, size_t size)
{
	return allocate(product(count, size), ALIGNMENT, RDT_SITE);
}

RDT_MODEL(void *, realloc, void *old, size_t size)
{
	return reallocate(old, size, RDT_SITE);
}

RDT_MODEL(void *, reallocarray, void *old, size_t count, size_t size)
{
	return reallocate(old, product(count, size), RDT_SITE);
}

static bool is_power_of_two(size_t value)
{
	return value && !(value & (value - 1));
}

RDT_MODEL(void *, aligned_alloc, size_t alignment, size_t size)
{
	if (is_power_of_two(alignment))
		return allocate(size, alignment, RDT_SITE);
	errno = EINVAL;
	return NULL;
}

void *__wrap_memalign(size_t alignment, size_t size) __attribute__((alias("__wrap_aligned_alloc")));

RDT_MODEL(int, posix_memalign, void **result, size_t alignment, size_t size)
{
	void *pointer;

	if (!is_power_of_two(alignment) || alignment < sizeof(void *))
		return EINVAL;
	pointer = rdt_heap_allocate(size, alignment, RDT_SITE);
	if (!pointer)
		return ENOMEM;
	*result = pointer;
	return 0;
}

RDT_MODEL(void, free, void *pointer)
{
	if (rdt_is_on_heap(pointer))
		rdt_heap_free(pointer, RDT_SITE);
	else
		free(pointer);
}

RDT_MODEL(size_t, malloc_usable_size, void *pointer)
{
	return rdt_is_on_heap(pointer) ? rdt_heap_size(pointer) : malloc_usable_size(pointer);
}

static char *duplicate(const char *text, size_t length, uint32_t site)
{
	char *copy = allocate(length + 1, ALIGNMENT, site);

	rdt_shadow_check(text);
	return copy ? memcpy(copy, text, length) : NULL;
}

RDT_MODEL(char *, strdup, const char *text)
{
	return duplicate(text, strlen(text), RDT_SITE);
}

RDT_MODEL(char *, strndup, const char *text, size_t most)
{
	return duplicate(text, strnlen(text, most), RDT_SITE);
}

/* libc may reallocate the line, so it must have one of its own. */
RDT_MODEL(ssize_t, getdelim, char **line, size_t *size, int delimiter, FILE *stream)
{
	if (rdt_is_on_heap(*line)) {
		rdt_heap_free(*line, RDT_SITE);
		*line = NULL;
	}
	return getdelim(line, size, delimiter, stream);
}

ssize_t __wrap___getdelim(char **line, size_t *size, int delimiter, FILE *stream)
	__attribute__((alias("__wrap_getdelim")));

RDT_MODEL(ssize_t, getline, char **line, size_t *size, FILE *stream)
{
	return __wrap_getdelim(line, size, '\n', stream);
}
