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
    if (!region || !region->file)
        return false;
    const char *name = region->file->name;
    return is_system_library(basename(name)) ||
           (jvm && (is_beside(jvm, name) || path_is_class_cache(name)));
}

bool platform_holds(const Space *space, uint64_t address)
{
    const Region *region = region_at(space, address);
    return region && region->file && is_platform(region, jvm_library(space));
}

bool platform_generated(Symbols *symbols, const Process *process, uint64_t pc)
{
    Place place = symbols_place(symbols, process, &(Registers){.pc = pc});
    return place.kind == PLACE_JNI ||
           (place.kind == PLACE_GENERATED &&
            !process->space->window->facts->interpreter_is_compiled) ||
           (place.kind == PLACE_COMPILED && is_in_class_library(place.name));
}

void platform_publish_bounds(Space *space)
{
    const char *jvm = jvm_library(space);
    uint64_t *bounds = space->window->mailbox->probing.platform;
    size_t count = 0;
    memset(bounds, 0xff, MAX_PLATFORM_BOUNDS * sizeof *bounds);
    VECTOR_EACH (region, space->regions)
        if (count < MAX_PLATFORM_BOUNDS - 2 && is_platform(region, jvm) != count % 2)
            bounds[count++] = region->start;
}

/* HotSpot generates its own, which is known by its many dispatches. */
static Range find_generated_interpreter(const Space *space, const Region *region)
{
    enum { SEARCHED = 4 << 20, LARGEST_INTERPRETER = 512 << 10, FEWEST_DISPATCHES = 100 };
    static const char dispatch[] = ARCH_INTERPRETER_DISPATCH;
    size_t size = smaller(region->end - region->start, SEARCHED);
    uint8_t *code = allocate_zeroed(size);
    const uint8_t *first = space_read(space, region->start, code, size)
                               ? memmem(code, size, dispatch, sizeof dispatch - 1)
                               : NULL;
    const uint8_t *last = first;
    const uint8_t *end =
        first ? code + smaller(size, (size_t)(first - code) + LARGEST_INTERPRETER) : NULL;
    size_t count = 0;
    for (const uint8_t *at = first; at;
         at = memmem(at + 1, (size_t)(end - at - 1), dispatch, sizeof dispatch - 1), count++)
        last = at;
    Range found = {0, 0};
    if (count >= FEWEST_DISPATCHES)
        found = (Range){region->start + (uint64_t)(first - code),
                        region->start + (uint64_t)(last - code)};
    free(code);
    return found;
}

/* OpenJ9's variants are functions of over 100 KB each, which lie together. */
static Range find_compiled_interpreter(Symbols *symbols, const Process *process,
                                       const Region *region)
{
    Range found = {0, 0};
    for (uint64_t at = region->start; at < region->end; at += CODE_PIECE) {
        Place place = symbols_address(symbols, process, at);
        if (strstr(place.name, "BytecodeInterpreter") && place.offset >= 4 * CODE_PIECE)
            found = (Range){found.start ? found.start : at - place.offset, at};
    }
    return found;
}

/* An interpreter's instructions serve every method, so its sites are told apart by bytecode. */
void platform_find_interpreter(Symbols *symbols, const Process *process)
{
    const Space *space = process->space;
    Facts *facts = space->window->facts;
    if (!platform_is_jvm(space))
        return;
    VECTOR_EACH (region, space->regions) {
        if (!(region->protection & PROT_EXEC) ||
            (region->file && !strstr(basename(region->file->name), "libj9vm")))
            continue;
        Range found = region->file ? find_compiled_interpreter(symbols, process, region)
                                   : find_generated_interpreter(space, region);
        if (found.start) {
            facts->interpreter_start = found.start;
            facts->interpreter_size = found.end - found.start;
            facts->interpreter_is_compiled = region->file;
        }
    }
}
