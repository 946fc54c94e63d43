import java.util.concurrent.atomic.AtomicLong;

/** Sleeps for ten seconds, a tenth at a time. */
public final class Sleeper {
    static void nap(int times, AtomicLong wakeups) {
        try {
            for (int i = 0; i < times; i++) {
                Thread.sleep(100);
                wakeups.incrementAndGet();
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) {
        AtomicLong wakeups = new AtomicLong();
        nap(100, wakeups);
        System.out.println(wakeups + " wake-ups");
    }
}
