import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** Two threads pass a number back and forth, so that each step wakes one and parks the other. */
public final class HandOff {
    private static final int ROUNDS = 300_000;

    private static void relay(BlockingQueue<Integer> from, BlockingQueue<Integer> to) {
        try {
            for (int round = 0; round < ROUNDS; round++) {
                to.put(from.take() + 1);
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        BlockingQueue<Integer> there = new ArrayBlockingQueue<>(1);
        BlockingQueue<Integer> back = new ArrayBlockingQueue<>(1);
        Thread other = new Thread(() -> relay(there, back));
        other.start();
        back.put(0);
        relay(back, there);
        other.join();
        System.out.println(back.take() + " steps");
    }
}
