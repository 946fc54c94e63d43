/**
 * Correct, but full of data races: threads cache a hash in a plain field, as String does, and bump
 * a statistic whose value nothing depends on.
 */
public final class BenignRace {
    private static final int THREADS = 3;

    private static int misses;

    private final int key;
    private int hash;

    private BenignRace(int key) {
        this.key = key;
    }

    private int computeHash() {
        return key * 0x9e3779b1 | 1;
    }

    /** One read of the field, and every writer writes the same value. */
    private int cachedHash() {
        int value = hash;
        if (value == 0) {
            misses++;
            value = computeHash();
            hash = value;
        }
        return value;
    }

    private static void check(BenignRace[] keys) {
        for (BenignRace key : keys) {
            if (key.cachedHash() != key.computeHash()) {
                System.err.println("wrong hash");
                System.exit(1);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        BenignRace[] keys = new BenignRace[2000];
        for (int i = 0; i < keys.length; i++) {
            keys[i] = new BenignRace(i);
        }
        Thread[] threads = new Thread[THREADS];
        for (int i = 0; i < THREADS; i++) {
            threads[i] = new Thread(() -> check(keys), "hasher-" + i);
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
