/* HotSpot describes its own structures in tables that it exports for its serviceability agent.
 * We take from them the few facts that we need, each under every name that it has had. */
#ifndef ENGINE_SYMBOLS_VM_STRUCTS_H
#define ENGINE_SYMBOLS_VM_STRUCTS_H

#include "engine/symbols/modules.h"

/* A field is "Type::field", a type's size is "sizeof Type", a flag is "-XX:Name", and a constant
 * goes by its own name. */
#define VM_FACTS(X)                                                                              \
    X(GROWABLE_LENGTH, "GrowableArrayBase::_len", "GenericGrowableArray::_len")                  \
    X(GROWABLE_DATA, "GrowableArray<int>::_data")                                                \
    X(BYTE_ARRAY_DATA, "Array<u1>::_data")                                                       \
    X(SHORT_ARRAY_DATA, "Array<u2>::_data")                                                      \
    X(FLAG_TABLE, "JVMFlag::flags", "Flag::flags")                                               \
    X(FLAG_COUNT, "JVMFlag::numFlags", "Flag::numFlags")                                         \
    X(FLAG_NAME, "JVMFlag::_name", "Flag::_name")                                                \
    X(FLAG_ADDRESS, "JVMFlag::_addr", "Flag::_addr")                                             \
    X(FLAG_SIZEOF, "sizeof JVMFlag", "sizeof Flag")                                              \
    X(SYMBOL_LENGTH, "Symbol::_length")                                                          \
    X(SYMBOL_BODY, "Symbol::_body")                                                              \
    X(METHOD_CONSTANT_PART, "Method::_constMethod")                                              \
    X(METHOD_INTERPRETER_ENTRY, "Method::_i2i_entry")                                            \
    X(METHOD_POOL, "ConstMethod::_constants")                                                    \
    X(METHOD_NAME_INDEX, "ConstMethod::_name_index")                                             \
    X(METHOD_CODE_SIZE, "ConstMethod::_code_size")                                               \
    X(METHOD_FLAGS, "ConstMethod::_flags", "ConstMethod::_flags._flags")                         \
    X(METHOD_HAS_LINES, "ConstMethod::_has_linenumber_table",                                    \
      "ConstMethodFlags::_misc_has_linenumber_table")                                            \
    X(METHOD_SIZEOF, "sizeof ConstMethod")                                                       \
    X(POOL_CLASS, "ConstantPool::_pool_holder")                                                  \
    X(POOL_SOURCE_INDEX, "ConstantPool::_source_file_name_index")                                \
    X(POOL_SIZEOF, "sizeof ConstantPool")                                                        \
    X(CLASS_NAME, "Klass::_name")                                                                \
    X(CLASS_SUPER, "Klass::_super")                                                              \
    X(CLASS_LAYOUT, "Klass::_layout_helper")                                                     \
    X(CLASS_STATE, "InstanceKlass::_init_state")                                                 \
    X(CLASS_BEING_INITIALISED, "InstanceKlass::being_initialized")                               \
    X(CLASS_INITIALISER, "InstanceKlass::_init_thread")                                          \
    X(CLASS_POOL, "InstanceKlass::_constants")                                                   \
    X(CLASS_SOURCE_INDEX, "InstanceKlass::_source_file_name_index")                              \
    X(CLASS_FIELD_TABLE, "InstanceKlass::_fields")                                               \
    X(CLASS_FIELD_COUNT, "InstanceKlass::_java_fields_count")                                    \
    X(CLASS_FIELD_STREAM, "InstanceKlass::_fieldinfo_stream")                                    \
    X(MIRROR_CLASS_OFFSET, "java_lang_Class::_klass_offset")                                     \
    X(INTERPRETER_CODE, "AbstractInterpreter::_code")                                            \
    X(STUBS_START, "StubQueue::_stub_buffer")                                                    \
    X(STUBS_SIZE, "StubQueue::_buffer_limit")                                                    \
    X(CALL_STUB_RETURN, "StubRoutines::_call_stub_return_address")                               \
    X(CODE_HEAP, "CodeCache::_heap")                                                             \
    X(CODE_HEAPS, "CodeCache::_heaps")                                                           \
    X(HEAP_MEMORY, "CodeHeap::_memory")                                                          \
    X(HEAP_SEGMENT_MAP, "CodeHeap::_segmap")                                                     \
    X(HEAP_SEGMENT_SHIFT, "CodeHeap::_log2_segment_size")                                        \
    X(HEAP_BLOCK_IS_USED, "HeapBlock::Header::_used")                                            \
    X(HEAP_BLOCK_SIZEOF, "sizeof HeapBlock")                                                     \
    X(SPACE_LOW, "VirtualSpace::_low")                                                           \
    X(SPACE_HIGH, "VirtualSpace::_high")                                                         \
    X(BLOB_NAME, "CodeBlob::_name")                                                              \
    X(BLOB_FRAME_WORDS, "CodeBlob::_frame_size")                                                 \
    X(BLOB_FRAME_COMPLETE, "CodeBlob::_frame_complete_offset")                                   \
    X(BLOB_CODE, "CodeBlob::_code_begin")                                                        \
    X(BLOB_CODE_OFFSET, "CodeBlob::_code_offset")                                                \
    X(BLOB_MUTABLE_DATA, "CodeBlob::_mutable_data")                                              \
    X(BLOB_RELOCATION_SIZE, "CodeBlob::_relocation_size")                                        \
    X(NMETHOD_METHOD, "nmethod::_method", "CompiledMethod::_method")                             \
    X(NMETHOD_IMMUTABLE_DATA, "nmethod::_immutable_data")                                        \
    X(NMETHOD_METADATA_OFFSET, "nmethod::_metadata_offset")                                      \
    X(NMETHOD_SCOPES, "CompiledMethod::_scopes_data_begin")                                      \
    X(NMETHOD_SCOPES_OFFSET, "nmethod::_scopes_data_offset")                                     \
    X(NMETHOD_PCS_OFFSET, "nmethod::_scopes_pcs_offset")                                         \
    X(NMETHOD_PCS_END_OFFSET, "nmethod::_dependencies_offset")                                   \
    X(NMETHOD_DEOPT, "CompiledMethod::_deopt_handler_begin")                                     \
    X(NMETHOD_HANDLE_DEOPT, "CompiledMethod::_deopt_mh_handler_begin")                           \
    X(NMETHOD_DEOPT_OFFSET, "nmethod::_deopt_handler_offset", "nmethod::_deoptimize_offset")     \
    X(NMETHOD_HANDLE_DEOPT_OFFSET, "nmethod::_deopt_mh_handler_offset",                          \
      "nmethod::_deoptimize_mh_offset")                                                          \
    X(NMETHOD_SAVED_PC_OFFSET, "nmethod::_orig_pc_offset")                                       \
    X(PC_OFFSET, "PcDesc::_pc_offset")                                                           \
    X(PC_SCOPE, "PcDesc::_scope_decode_offset")                                                  \
    X(PC_SIZEOF, "sizeof PcDesc")                                                                \
    X(THREADS_FIRST, "Threads::_thread_list")                                                    \
    X(THREADS_LIST, "ThreadsSMRSupport::_java_thread_list")                                      \
    X(LIST_LENGTH, "ThreadsList::_length")                                                       \
    X(LIST_THREADS, "ThreadsList::_threads")                                                     \
    X(THREAD_NEXT, "JavaThread::_next")                                                          \
    X(THREAD_OS_PART, "JavaThread::_osthread", "Thread::_osthread")                              \
    X(THREAD_ID, "OSThread::_thread_id")                                                         \
    X(THREAD_OBJECT, "JavaThread::_threadObj")                                                   \
    X(THREAD_STACK_TOP, "JavaThread::_stack_base")                                               \
    X(THREAD_STACK_SIZE, "JavaThread::_stack_size")                                              \
    X(THREAD_ANCHOR, "JavaThread::_anchor")                                                      \
    X(THREAD_ENTERS, "JavaThread::_current_pending_monitor", "Thread::_current_pending_monitor") \
    X(THREAD_AWAITS, "JavaThread::_current_waiting_monitor", "Thread::_current_waiting_monitor") \
    X(THREAD_OWNER_ID, "JavaThread::_monitor_owner_id")                                          \
    X(THREAD_LOCK_STACK, "JavaThread::_lock_stack")                                              \
    X(LOCK_STACK_TOP, "LockStack::_top")                                                         \
    X(LOCK_STACK_BASE, "LockStack::_base[0]")                                                    \
    X(WRAPPER_ANCHOR, "JavaCallWrapper::_anchor")                                                \
    X(ANCHOR_PC, "JavaFrameAnchor::_last_Java_pc")                                               \
    X(ANCHOR_STACK_POINTER, "JavaFrameAnchor::_last_Java_sp")                                    \
    X(ANCHOR_FRAME_POINTER, "JavaFrameAnchor::_last_Java_fp")                                    \
    X(MONITOR_OBJECT, "ObjectMonitor::_object")                                                  \
    X(MONITOR_OWNER, "ObjectMonitor::_owner")                                                    \
    X(MONITOR_STACK_LOCKER, "ObjectMonitor::_stack_locker")                                      \
    X(MONITOR_ANONYMOUS_OWNER, "ObjectMonitor::ANONYMOUS_OWNER")                                 \
    X(HANDLE_SLOT, "OopHandle::_obj")                                                            \
    X(OBJECT_CLASS, "oopDesc::_metadata._klass")                                                 \
    X(MARK_CLASS_SHIFT, "markWord::klass_shift")                                                 \
    X(OOP_BASE, "CompressedOops::_base", "CompressedOops::_narrow_oop._base",                    \
      "Universe::_narrow_oop._base")                                                             \
    X(OOP_SHIFT, "CompressedOops::_shift", "CompressedOops::_narrow_oop._shift",                 \
      "Universe::_narrow_oop._shift")                                                            \
    X(CLASS_BASE, "CompressedKlassPointers::_base",                                              \
      "CompressedKlassPointers::_narrow_klass._base", "Universe::_narrow_klass._base")           \
    X(CLASS_SHIFT, "CompressedKlassPointers::_shift",                                            \
      "CompressedKlassPointers::_narrow_klass._shift", "Universe::_narrow_klass._shift")         \
    X(Z_LOAD_SHIFT, "ZGlobalsForVMStructs::_ZPointerLoadShift")                                  \
    X(HAS_ZGC, "-XX:UseZGC")                                                                     \
    X(HAS_Z_GENERATIONS, "-XX:ZGenerational")                                                    \
    X(HAS_NARROW_OOPS, "-XX:UseCompressedOops")                                                  \
    X(HAS_NARROW_CLASSES, "-XX:UseCompressedClassPointers")                                      \
    X(HAS_COMPACT_HEADERS, "-XX:UseCompactObjectHeaders")

#define VM_FACT_ENUMERATOR(fact, ...) VM_##fact,
typedef enum { VM_FACTS(VM_FACT_ENUMERATOR) VM_FACT_COUNT } VmFact;

typedef struct {
    uint64_t value; /* an offset, the address of a static field or flag, a size or a constant */
    uint8_t width;
    bool is_signed;
    bool is_known;
} VmFactValue;

typedef struct {
    Module library;
    Peek *peek;
    VmFactValue facts[VM_FACT_COUNT];
} HotSpot;

/* False if the library is not HotSpot, or the VM has not started yet. */
bool vm_read_tables(HotSpot *vm, Module library, Peek *peek);

static inline bool vm_has(const HotSpot *vm, VmFact fact)
{
    return vm->facts[fact].is_known;
}

static inline uint64_t vm_fact(const HotSpot *vm, VmFact fact)
{
    return vm->facts[fact].value;
}

/* Each gives 0 for a field that this version lacks; so does a null object. */
uint64_t vm_field(const HotSpot *vm, uint64_t object, VmFact field);
uint64_t vm_static(const HotSpot *vm, VmFact field);

/* The next number of a compressed stream, which scopes, lines and fields are kept in. */
uint32_t vm_stream_next(const HotSpot *vm, uint64_t *cursor);

#endif
