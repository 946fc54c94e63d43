/* HotSpot's threads, and the owner of whatever each one waits for. */
#include "engine/symbols/hotspot.h"

enum { MOST_THREADS = 1 << 16 };

typedef bool ThreadTest(const HotSpot *vm, uint64_t thread, uint64_t value);

/* The list is linked up to JDK 11, and an array after that. */
static uint64_t find_thread(const HotSpot *vm, ThreadTest *test, uint64_t value)
{
    uint64_t list = vm_static(vm, VM_THREADS_LIST);
    uint64_t count =
        list ? smaller(vm_field(vm, list, VM_LIST_LENGTH), MOST_THREADS) : MOST_THREADS;
    uint64_t thread = vm_static(vm, VM_THREADS_FIRST);
    for (uint64_t i = 0; value && i < count; i++, thread = vm_field(vm, thread, VM_THREAD_NEXT)) {
        if (list)
            thread = peek_word(vm->peek, vm_field(vm, list, VM_LIST_THREADS) + i * sizeof thread);
        if (!thread || test(vm, thread, value))
            return thread;
    }
    return 0;
}

static uint64_t id_of(const HotSpot *vm, uint64_t thread)
{
    return vm_field(vm, vm_field(vm, thread, VM_THREAD_OS_PART), VM_THREAD_ID);
}

static uint64_t object_of(const HotSpot *vm, uint64_t thread)
{
    return java_object_in(vm, thread, VM_THREAD_OBJECT);
}

static bool has_id(const HotSpot *vm, uint64_t thread, uint64_t id)
{
    return id_of(vm, thread) == id;
}

static bool has_object(const HotSpot *vm, uint64_t thread, uint64_t object)
{
    return object_of(vm, thread) == object;
}

static bool has_owner_id(const HotSpot *vm, uint64_t thread, uint64_t id)
{
    return vm_field(vm, thread, VM_THREAD_OWNER_ID) == id;
}

static bool is_or_has_on_stack(const HotSpot *vm, uint64_t thread, uint64_t address)
{
    return thread == address || vm_field(vm, thread, VM_THREAD_STACK_TOP) - address <
                                    vm_field(vm, thread, VM_THREAD_STACK_SIZE);
}

/* The top of a thread's lock stack is an offset from the thread. */
static bool has_locked_lightly(const HotSpot *vm, uint64_t thread, uint64_t object)
{
    enum { MOST_LOCKS = 64 };
    uint64_t locks = thread + vm_fact(vm, VM_THREAD_LOCK_STACK);
    uint64_t top = thread + vm_field(vm, locks, VM_LOCK_STACK_TOP);
    uint64_t slot = locks + vm_fact(vm, VM_LOCK_STACK_BASE);
    for (unsigned i = 0; i < MOST_LOCKS && slot < top; i++, slot += sizeof object)
        if (peek_word(vm->peek, slot) == object)
            return true;
    return false;
}

uint64_t java_thread_by_id(const HotSpot *vm, int32_t id)
{
    return find_thread(vm, has_id, (uint64_t)id);
}

void java_thread_name(const HotSpot *vm, uint64_t thread, char *text, size_t size)
{
    java_string_text(vm, java_reference(vm, object_of(vm, thread), "name"), text, size);
}

/* A monitor that was inflated under its owner names only the owner's stack, or nothing at all. */
static uint64_t owner_of(const HotSpot *vm, uint64_t monitor, uint64_t object)
{
    uint64_t owner = vm_field(vm, monitor, VM_MONITOR_OWNER);
    uint64_t locker = vm_field(vm, monitor, VM_MONITOR_STACK_LOCKER);
    if (owner && owner == vm_fact(vm, VM_MONITOR_ANONYMOUS_OWNER))
        return locker ? find_thread(vm, is_or_has_on_stack, locker)
                      : find_thread(vm, has_locked_lightly, object);
    return find_thread(vm, vm_has(vm, VM_THREAD_OWNER_ID) ? has_owner_id : is_or_has_on_stack,
                       owner);
}

static Blocker blocker_for(const HotSpot *vm, BlockerKind kind, uint64_t object, uint64_t owner)
{
    Blocker blocker = {.kind = kind, .object = object, .owner = id_of(vm, owner)};
    java_describe(vm, object, blocker.name, sizeof blocker.name);
    return blocker;
}

/* Whether the VM is in this function, on behalf of the innermost Java frame. */
static bool is_within(const Stack *stack, const char *name)
{
    VECTOR_EACH (place, *stack)
        if (strcmp(place->name, name) == 0 || place_is_java(place))
            return strcmp(place->name, name) == 0;
    return false;
}

/* The VM exports no note of the class that a thread waits for, but its frames hold the pointer. */
static Blocker class_blocker(const HotSpot *vm, uint64_t thread, uint64_t stack_pointer)
{
    uint64_t end = vm_field(vm, thread + vm_fact(vm, VM_THREAD_ANCHOR), VM_ANCHOR_STACK_POINTER);
    for (uint64_t slot = stack_pointer; slot < smaller(end, stack_pointer + 8 * KIB);
         slot += sizeof slot) {
        uint64_t class = peek_word(vm->peek, slot);
        uint64_t owner = java_is_class(vm, class) ? vm_field(vm, class, VM_CLASS_INITIALISER) : 0;
        if (owner && owner != thread &&
            (uint8_t)vm_field(vm, class, VM_CLASS_STATE) ==
                vm_fact(vm, VM_CLASS_BEING_INITIALISED)) {
            Blocker blocker = {.kind = BLOCKER_CLASS, .object = class, .owner = id_of(vm, owner)};
            java_class_name(vm, class, blocker.name, sizeof blocker.name);
            return blocker;
        }
    }
    return (Blocker){0};
}

Blocker java_blocker(const HotSpot *vm, uint64_t thread, const Stack *stack, uint64_t stack_pointer)
{
    uint64_t entered = vm_field(vm, thread, VM_THREAD_ENTERS);
    uint64_t monitor = entered ? entered : vm_field(vm, thread, VM_THREAD_AWAITS);
    if (!entered && is_within(stack, "InstanceKlass::initialize_impl"))
        return class_blocker(vm, thread, stack_pointer);
    if (monitor) {
        uint64_t object = java_object_in(vm, monitor, VM_MONITOR_OBJECT);
        uint64_t owner = owner_of(vm, monitor, object);
        uint64_t joined = entered || owner ? 0 : find_thread(vm, has_object, object);
        if (joined && joined != thread) /* Thread.join waits on the thread's object */
            return blocker_for(vm, BLOCKER_JOIN, object, joined);
        return blocker_for(vm, entered ? BLOCKER_MONITOR : BLOCKER_NOTIFICATION, object,
                           owner == thread ? 0 : owner);
    }
    uint64_t parked_on = java_reference(vm, object_of(vm, thread), "parkBlocker");
    if (!parked_on)
        return (Blocker){0};
    uint64_t owner = java_reference(vm, parked_on, "exclusiveOwnerThread");
    Blocker blocker = blocker_for(vm, BLOCKER_PARK, parked_on, find_thread(vm, has_object, owner));
    blocker.is_abandoned = owner && !blocker.owner;
    return blocker;
}
