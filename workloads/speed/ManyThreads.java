import java.util.concurrent.atomic.AtomicLong;

/** A thousand threads, each of which wakes ten times a second for three seconds. */
public final class ManyThreads {
    public static void main(String[] args) throws InterruptedException {
        AtomicLong wakeups = new AtomicLong();
        Thread[] threads = new Thread[1000];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> Sleeper.nap(30, wakeups));
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println(wakeups + " wake-ups");
    }
}
