/* HotSpot's threads, and the owner of whatever each one waits for. */
#include "engine/symbols/hotspot.h"

enum { MOST_THREADS = 1 << 16 };

static JavaThread read_thread(const HotSpot *vm, uint64_t address)
{
    uint64_t top = vm_field(vm, address, VM_THREAD_STACK_TOP);
    return (JavaThread){.address = address,
                        .id = vm_field(vm, vm_field(vm, address, VM_THREAD_OS_PART), VM_THREAD_ID),
                        .object = java_object_in(vm, address, VM_THREAD_OBJECT),
                        .owner_id = vm_field(vm, address, VM_THREAD_OWNER_ID),
                        .stack = {top - vm_field(vm, address, VM_THREAD_STACK_SIZE), top}};
}

/* The list is linked up to JDK 11, and an array after that. */
JavaThreads java_threads(const HotSpot *vm)
{
    JavaThreads threads = {0};
    uint64_t list = vm_static(vm, VM_THREADS_LIST);
    uint64_t count =
        list ? smaller(vm_field(vm, list, VM_LIST_LENGTH), MOST_THREADS) : MOST_THREADS;
    uint64_t address = vm_static(vm, VM_THREADS_FIRST);
    for (uint64_t i = 0; i < count; i++, address = vm_field(vm, address, VM_THREAD_NEXT)) {
        if (list)
            address = peek_word(vm->peek, vm_field(vm, list, VM_LIST_THREADS) + i * sizeof address);
        if (!address)
            break;
        VECTOR_PUSH(threads, read_thread(vm, address));
    }
    return threads;
}

/* By the value of one of its numbers. */
static const JavaThread *find_by(const JavaThreads *threads, size_t member, uint64_t value)
{
    VECTOR_EACH (thread, *threads)
        if (value && memcmp((const char *)thread + member, &value, sizeof value) == 0)
            return thread;
    return NULL;
}

#define FIND_BY(threads, member, value) find_by(threads, offsetof(JavaThread, member), value)

static const JavaThread *find_by_stack(const JavaThreads *threads, uint64_t address)
{
    VECTOR_EACH (thread, *threads)
        if (address && address >= thread->stack.start && address < thread->stack.end)
            return thread;
    return NULL;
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

const JavaThread *java_thread_by_id(const JavaThreads *threads, int32_t id)
{
    return FIND_BY(threads, id, (uint64_t)id);
}

/* A monitor that was inflated under its owner names only the owner's stack, or nothing at all. */
static const JavaThread *owner_of(const HotSpot *vm, const JavaThreads *threads, uint64_t monitor,
                                  uint64_t object)
{
    uint64_t owner = vm_field(vm, monitor, VM_MONITOR_OWNER);
    if (owner && owner == vm_fact(vm, VM_MONITOR_ANONYMOUS_OWNER)) {
        VECTOR_EACH (thread, *threads)
            if (has_locked_lightly(vm, thread->address, object))
                return thread;
        return find_by_stack(threads, vm_field(vm, monitor, VM_MONITOR_STACK_LOCKER));
    }
    if (vm_has(vm, VM_THREAD_OWNER_ID))
        return FIND_BY(threads, owner_id, owner);
    const JavaThread *thread = FIND_BY(threads, address, owner);
    return thread ? thread : find_by_stack(threads, owner);
}

static Blocker blocker_for(const HotSpot *vm, BlockerKind kind, uint64_t object,
                           const JavaThread *owner)
{
    Blocker blocker = {.kind = kind, .object = object, .owner = owner ? owner->id : 0};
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
static Blocker class_blocker(const HotSpot *vm, const JavaThreads *threads,
                             const JavaThread *thread, uint64_t stack_pointer)
{
    uint64_t end =
        vm_field(vm, thread->address + vm_fact(vm, VM_THREAD_ANCHOR), VM_ANCHOR_STACK_POINTER);
    for (uint64_t slot = stack_pointer; slot < smaller(end, stack_pointer + 8 * KIB);
         slot += sizeof slot) {
        uint64_t class = peek_word(vm->peek, slot);
        const JavaThread *owner =
            java_is_class(vm, class)
                ? FIND_BY(threads, address, vm_field(vm, class, VM_CLASS_INITIALISER))
                : NULL;
        if (owner && owner != thread &&
            (uint8_t)vm_field(vm, class, VM_CLASS_STATE) ==
                vm_fact(vm, VM_CLASS_BEING_INITIALISED)) {
            Blocker blocker = {.kind = BLOCKER_CLASS, .object = class, .owner = owner->id};
            java_class_name(vm, class, blocker.name, sizeof blocker.name);
            return blocker;
        }
    }
    return (Blocker){0};
}

static Blocker monitor_blocker(const HotSpot *vm, const JavaThreads *threads,
                               const JavaThread *thread, uint64_t monitor, BlockerKind kind)
{
    uint64_t object = java_object_in(vm, monitor, VM_MONITOR_OBJECT);
    const JavaThread *owner = owner_of(vm, threads, monitor, object);
    const JavaThread *joined =
        kind == BLOCKER_MONITOR || owner ? NULL : FIND_BY(threads, object, object);
    if (joined && joined != thread) /* Thread.join waits on the thread's object */
        return blocker_for(vm, BLOCKER_JOIN, object, joined);
    return blocker_for(vm, kind, object, owner == thread ? NULL : owner);
}

Blocker java_blocker(const HotSpot *vm, const JavaThreads *threads, const JavaThread *thread,
                     const Stack *stack, uint64_t stack_pointer)
{
    uint64_t entered = vm_field(vm, thread->address, VM_THREAD_ENTERS);
    uint64_t awaited = vm_field(vm, thread->address, VM_THREAD_AWAITS);
    if (entered)
        return monitor_blocker(vm, threads, thread, entered, BLOCKER_MONITOR);
    if (is_within(stack, "InstanceKlass::initialize_impl"))
        return class_blocker(vm, threads, thread, stack_pointer);
    if (awaited)
        return monitor_blocker(vm, threads, thread, awaited, BLOCKER_NOTIFICATION);
    uint64_t parked_on = java_reference(vm, thread->object, "parkBlocker");
    if (!parked_on)
        return (Blocker){0};
    uint64_t owner = java_reference(vm, parked_on, "exclusiveOwnerThread");
    Blocker blocker = blocker_for(vm, BLOCKER_PARK, parked_on, FIND_BY(threads, object, owner));
    blocker.is_abandoned = owner && !blocker.owner;
    return blocker;
}
