import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Correct, but looks like a deadlock: for an hour one thread sleeps and the other waits for it with
 * no timeout.
 *
 * <p>usage: java LongSleep [SECONDS]
 */
public final class LongSleep {
    public static void main(String[] args) throws InterruptedException {
        long seconds = args.length > 0 ? Long.parseLong(args[0]) : 3600;
        CountDownLatch due = new CountDownLatch(1);
        new Thread(() -> {
            try {
                TimeUnit.SECONDS.sleep(seconds);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
            due.countDown();
        }, "sleeper").start();
        due.await();
    }
}
