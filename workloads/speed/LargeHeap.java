import java.util.concurrent.atomic.AtomicLong;

/** Fills some mebibytes of heap, and then has two threads each read a few parts of it. */
public final class LargeHeap {
    public static void main(String[] args) throws InterruptedException {
        long[][] parts = new long[Integer.parseInt(args[0]) * 16][8190];
        AtomicLong sum = new AtomicLong();
        Runnable reader = () -> {
            for (int i = 0; i < parts.length; i += parts.length / 16) {
                sum.addAndGet(parts[i][0] + 1);
            }
        };
        Thread other = new Thread(reader);
        other.start();
        reader.run();
        other.join();
        System.exit(sum.get() == 32 ? 0 : 1);
    }
}
