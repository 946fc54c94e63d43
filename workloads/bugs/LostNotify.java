import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A lost notify: the consumer tests its condition before it takes the monitor. A heartbeat keeps
 * ticking, so the JVM never falls idle for good.
 *
 * <p>Depth 2: the test comes before the producer's store, and the notify before the wait. Hangs.
 */
public final class LostNotify {
    private static final Object MONITOR = new Object();

    private static volatile String result;

    private static void consume() {
        while (result == null) {
            Race.window(200);
            synchronized (MONITOR) {
                Race.await(MONITOR);
            }
        }
    }

    private static void produce() {
        Race.sleep(5);
        Race.window(50);
        synchronized (MONITOR) {
            result = "done";
            MONITOR.notifyAll();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        AtomicLong beats = new AtomicLong();
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        timer.scheduleAtFixedRate(beats::incrementAndGet, 0, 50, TimeUnit.MILLISECONDS);
        Thread consumer = Race.start("consumer", LostNotify::consume);
        Thread producer = Race.start("producer", LostNotify::produce);
        producer.join();
        consumer.join();
        timer.shutdown();
    }
}
