/* The platform is known by its files. A JVM's archive of the classes that a bare start loads is one
 * of them, so their bytecodes count as the platform's too. */
#include "recorder/platform.h"

#include "engine/kernel/kernel.h"

static const char *jvm_library(const Space *space)
{
    VECTOR_EACH (region, space->regions)
        if (region->file && strcmp(basename(region->file->name), "libjvm.so") == 0)
            return region->file->name;
    return NULL;
}

bool platform_is_jvm(const Space *space)
{
    return jvm_library(space) != NULL;
}

/* The JVM's library is at lib/VARIANT/libjvm.so, and the rest of the JDK is under that lib. */
static bool is_beside(const char *jvm, const char *name)
{
    const char *file = strrchr(jvm, '/');
    const char *variant = file ? memrchr(jvm, '/', (size_t)(file - jvm)) : NULL;
    return variant && strncmp(name, jvm, (size_t)(variant - jvm + 1)) == 0;
}

static bool is_platform(const Region *region, const char *jvm)
{
    static const char *const libraries[] = {"libc.so", "libc-",     "libpthread", "ld-",
                                            "ld64.so", "libstdc++", "libgcc_s",   "libm.so"};
    if (!region || !region->file)
        return false;
    const char *name = region->file->name;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (strncmp(basename(name), libraries[i], strlen(libraries[i])) == 0)
            return true;
    return jvm && (is_beside(jvm, name) || path_is_class_cache(name));
}

bool platform_holds(const Space *space, uint64_t address)
{
    const Region *region = region_at(space, address);
    return region && region->file && is_platform(region, jvm_library(space));
}

/* The interpreter's instructions serve every method, so its sites are told apart by bytecode. */
static void find_interpreter(Space *space)
{
    enum { SEARCHED = 4 << 20, LARGEST_INTERPRETER = 512 << 10, FEWEST_DISPATCHES = 100 };
    static const char dispatch[] = ARCH_INTERPRETER_DISPATCH;
    uint8_t *code = allocate_zeroed(SEARCHED);
    VECTOR_EACH (region, space->regions) {
        size_t size = smaller(region->end - region->start, SEARCHED);
        if (region->file || !(region->protection & PROT_EXEC) ||
            !space_read(space, region->start, code, size))
            continue;
        const uint8_t *first = memmem(code, size, dispatch, strlen(dispatch));
        const uint8_t *last = first;
        const uint8_t *end =
            first ? code + smaller(size, (size_t)(first - code) + LARGEST_INTERPRETER) : NULL;
        size_t count = 0;
        for (const uint8_t *at = first; at;
             at = memmem(at + 1, (size_t)(end - at - 1), dispatch, strlen(dispatch)), count++)
            last = at;
        if (count >= FEWEST_DISPATCHES) {
            space->window->facts->interpreter_start = region->start + (uint64_t)(first - code);
            space->window->facts->interpreter_size = (uint64_t)(last - first);
        }
    }
    free(code);
}

void platform_publish(Space *space)
{
    const char *jvm = jvm_library(space);
    uint64_t *bounds = space->window->mailbox->probing.platform;
    size_t count = 0;
    memset(bounds, 0xff, MAX_PLATFORM_BOUNDS * sizeof *bounds);
    VECTOR_EACH (region, space->regions)
        if (count < MAX_PLATFORM_BOUNDS - 2 && is_platform(region, jvm) != count % 2)
            bounds[count++] = region->start;
    if (jvm && !space->window->facts->interpreter_size)
        find_interpreter(space);
}
