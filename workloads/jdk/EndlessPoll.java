import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.TimeUnit;

/**
 * JDK-8301341: when several timed polls of an empty LinkedTransferQueue expire together, one can
 * spin for ever. Fixed in 21.0.2.
 */
public final class EndlessPoll {
    private static final int THREADS = 3;
    private static final int POLLS = 3;

    private static void poll(LinkedTransferQueue<Object> queue) {
        try {
            for (int i = 0; i < POLLS; i++) {
                queue.poll(1, TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        LinkedTransferQueue<Object> queue = new LinkedTransferQueue<>();
        Thread[] pollers = new Thread[THREADS];
        for (int i = 0; i < THREADS; i++) {
            pollers[i] = new Thread(() -> poll(queue), "poller-" + i);
            pollers[i].start();
        }
        for (Thread poller : pollers) {
            poller.join();
        }
    }
}
