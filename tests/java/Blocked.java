import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** Hangs in each way whose cause `show` can name. Uses nothing newer than Java 8. */
public class Blocked {
    static final class Account {
    }

    static final Account ACCOUNT = new Account();
    static final ReentrantLock LEDGER = new ReentrantLock();
    static final ReentrantLock ABANDONED = new ReentrantLock();
    static final CountDownLatch HOLDING = new CountDownLatch(2);
    static final CountDownLatch INITIALISING = new CountDownLatch(2);
    static int calls;

    static void meet(CountDownLatch latch) {
        latch.countDown();
        try {
            latch.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static final class Hen {
        static {
            meet(INITIALISING);
            Egg.touch();
        }

        static void touch() {
        }
    }

    static final class Egg {
        static {
            meet(INITIALISING);
            Hen.touch();
        }

        static void touch() {
        }
    }

    static void lockLedger() {
        LEDGER.lock(); // line: lockLedger
    }

    static void inner(Runnable action) {
        action.run(); // line: inner
    }

    static void outer(Runnable action) {
        inner(action); // line: outer
        calls++;
    }

    /** The last call meets a new class, so that the frame is marked for deoptimisation too. */
    static void monitorThenLock() {
        synchronized (ACCOUNT) {
            meet(HOLDING);
            for (int i = 0; i < 2000; i++) {
                outer(() -> calls++);
            }
            outer(Blocked::lockLedger); // line: monitorThenLock
        }
    }

    static void lockThenMonitor() {
        LEDGER.lock();
        meet(HOLDING);
        synchronized (ACCOUNT) {
            calls++;
        }
    }

    static synchronized void awaitNobody() {
        try {
            Blocked.class.wait();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.start();
        return thread;
    }

    public static void main(String[] args) throws InterruptedException {
        start("careless", ABANDONED::lock).join();
        start("heir", ABANDONED::lock);
        start("hen", () -> Hen.touch());
        start("egg", () -> Egg.touch());
        start("</script><b>\033[2J\u00e9\u4e16\ud83d\ude00", Blocked::awaitNobody);
        start("holder of the lock", Blocked::lockThenMonitor);
        start("holder of the monitor", Blocked::monitorThenLock).join();
    }
}
