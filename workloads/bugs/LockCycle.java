import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A deadlock of three: each shard of a ring hands keys to the next, with both locked. No two
 * threads can deadlock by themselves.
 *
 * <p>Depth 3: each thread takes its own lock before its predecessor asks for it. Hangs.
 */
public final class LockCycle {
    private final Lock lock = new ReentrantLock();
    private int keys = 100;

    private void handOver(LockCycle successor, int count) {
        lock.lock();
        try {
            Race.window(200);
            successor.lock.lock();
            try {
                keys -= count;
                successor.keys += count;
            } finally {
                successor.lock.unlock();
            }
        } finally {
            lock.unlock();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        LockCycle[] ring = {new LockCycle(), new LockCycle(), new LockCycle()};
        Thread[] movers = new Thread[ring.length];
        for (int i = 0; i < ring.length; i++) {
            int shard = i;
            movers[i] = Race.start("mover-" + i, () -> {
                Race.work(20_000 * shard);
                ring[shard].handOver(ring[(shard + 1) % ring.length], 10);
            });
        }
        for (Thread mover : movers) {
            mover.join();
        }
    }
}
