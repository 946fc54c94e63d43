import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * Correct, but looks like a lost wake-up: for ten minutes nothing happens but a timeout each second
 * and a return to the same wait, with no other deadline pending. Then the idle worker retires.
 *
 * <p>usage: java PeriodicTimeouts [SECONDS]
 */
public final class PeriodicTimeouts {
    private static final BlockingQueue<Runnable> TASKS = new LinkedBlockingQueue<>();

    private static void work(int keepAliveSeconds) {
        try {
            for (int idle = 0; idle < keepAliveSeconds; idle++) {
                Runnable task = TASKS.poll(1, TimeUnit.SECONDS);
                if (task != null) {
                    task.run();
                    idle = -1;
                }
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        int seconds = args.length > 0 ? Integer.parseInt(args[0]) : 600;
        Thread worker = new Thread(() -> work(seconds), "worker");
        worker.start();
        TASKS.add(() -> System.out.println("the only task"));
        worker.join();
    }
}
