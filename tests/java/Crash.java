import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Crashes the JVM with a wild store, after as many sound ones as the argument says. With none the
 * fault is in libjvm; with enough it is in compiled code. */
public class Crash {
    private static Unsafe unsafe;

    private static void poke(long address) {
        unsafe.putLong(address, 1);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        long sound = unsafe.allocateMemory(Long.BYTES);
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            poke(sound);
        }
        poke(16);
    }
}
