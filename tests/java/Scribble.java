import java.lang.reflect.Field;
import java.util.concurrent.locks.LockSupport;
import sun.misc.Unsafe;

/** Makes the words of a parked thread's structure in the VM point at itself, and crashes. */
public class Scribble {
    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        Thread victim = new Thread(LockSupport::park, "victim");
        victim.start();
        Thread.sleep(60_000); // The virtual clock skips this once the victim has parked.
        long offset = unsafe.objectFieldOffset(Thread.class.getDeclaredField("eetop"));
        long structure = unsafe.getLong(victim, offset);
        for (int at = 0; at < 1024; at += Long.BYTES) {
            unsafe.putLong(structure + at, structure);
        }
        unsafe.putLong(16, 1);
    }
}
