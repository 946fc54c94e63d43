/**
 * What the planted bugs share. With WIDEN_RACE in the environment each program sleeps at its
 * windows, which forces the ordering that its opening comment states.
 */
final class Race {
    private static final boolean WIDENED = System.getenv("WIDEN_RACE") != null;

    private static long result;

    private Race() {}

    /**
     * Otherwise a test of a constant, which the JIT removes. Programs start a thread before they
     * reach a window, so this class is never loaded inside one.
     */
    static void window(int milliseconds) {
        if (WIDENED && milliseconds > 0) {
            sleep(milliseconds);
        }
    }

    /** An exception that escapes the thread ends the JVM with status 1. */
    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setUncaughtExceptionHandler((failed, error) -> {
            System.err.print("Exception in thread \"" + name + "\" ");
            error.printStackTrace();
            System.exit(1);
        });
        thread.start();
        return thread;
    }

    static void sleep(int milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Stands for a thread's other duties: some 20 ns a round, until it is compiled. */
    static void work(int rounds) {
        long value = rounds;
        for (int round = 0; round < rounds; round++) {
            value = value * 6364136223846793005L + (value >>> 29) + round;
        }
        if (value == 0) {
            result = value; // Keeps the loop alive without making threads share a store.
        }
    }

    static void await(Object monitor) {
        try {
            monitor.wait();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
