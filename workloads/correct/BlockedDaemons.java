import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;

/**
 * Correct, but ends with threads that would never run again: one daemon waits for a permit that
 * nobody gives, holding a monitor that a second daemon wants. The JVM waits for neither.
 */
public final class BlockedDaemons {
    private static final Object LISTENER = new Object();

    private static void listen(CountDownLatch started) {
        started.countDown();
        synchronized (LISTENER) {
            new Semaphore(0).acquireUninterruptibly();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(2);
        for (String name : new String[] {"listener", "standby"}) {
            Thread daemon = new Thread(() -> listen(started), name);
            daemon.setDaemon(true);
            daemon.start();
        }
        started.await();
        Thread.sleep(100);
    }
}
