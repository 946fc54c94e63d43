import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;

/**
 * A stale reference that crashes the collector: a reference is copied through Unsafe as raw bits,
 * so for a moment it is held where the collector cannot see it. The crash comes later, in another
 * collection and another thread, with nothing of the culprit on the stack.
 *
 * <p>Depth 2: the load comes before a collection that moves the object, and that collection before
 * the store. The JVM crashes.
 */
public final class StaleReference {
    private static final Object[] SOURCE = new Object[1];
    private static final Object[] TARGET = new Object[1];

    private static long[] garbage;

    /** The pattern is no valid object header, wherever a stale reference lands in it. */
    private static void allocate(int kilobytes) {
        for (int i = 0; i < kilobytes / 8; i++) {
            garbage = new long[1024];
            Arrays.fill(garbage, 0x7171717171717171L);
        }
    }

    /** By reflection, because --release 8 hides sun.misc. */
    private static void copyRaw() throws ReflectiveOperationException {
        Class<?> type = Class.forName("sun.misc.Unsafe");
        Field field = type.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Object unsafe = field.get(null);
        long slot = type.getField("ARRAY_OBJECT_BASE_OFFSET").getInt(null);
        boolean narrow = type.getField("ARRAY_OBJECT_INDEX_SCALE").getInt(null) == 4;
        Method load = type.getMethod(narrow ? "getInt" : "getLong", Object.class, long.class);
        Method store = type.getMethod(narrow ? "putInt" : "putLong", Object.class, long.class,
                narrow ? int.class : long.class);
        // The first calls link slowly, so they are made while the slot is still null.
        store.invoke(unsafe, TARGET, slot, load.invoke(unsafe, SOURCE, slot));

        allocate(512);
        SOURCE[0] = new StaleReference();
        Thread housekeeper = Race.start("housekeeper", StaleReference::collectSoon);
        Object bits = load.invoke(unsafe, SOURCE, slot);
        Race.window(300);
        store.invoke(unsafe, TARGET, slot, bits);
        try {
            housekeeper.join();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void collectSoon() {
        Race.sleep(10);
        System.gc();
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        copyRaw();
        allocate(8192);
        System.gc();
    }
}
