/** Loses an update if a thread is stopped inside step, which the test has compiled at first use. */
public final class Compiled {
    private static long next;

    private static void step() {
        next = next + 1;
    }

    public static void main(String[] args) throws InterruptedException {
        Thread other = new Thread(() -> {
            java.util.concurrent.locks.LockSupport.parkNanos(100_000_000);
            step();
        });
        Thread first = new Thread(Compiled::step);
        other.start();
        first.start();
        other.join();
        first.join();
        System.exit(next == 2 ? 0 : 3);
    }
}
