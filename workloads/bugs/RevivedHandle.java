import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * An atomicity violation over an atomic: retain tests the reference count and increments it in two
 * steps, so it can revive a handle whose last reference has just gone.
 *
 * <p>Depth 2: the test comes before the owner's release, and that before the increment. The handle
 * is closed twice: IllegalStateException.
 */
public final class RevivedHandle {
    private final AtomicInteger references = new AtomicInteger(1);
    private final AtomicBoolean closed = new AtomicBoolean();

    private boolean retain() {
        if (references.get() == 0) {
            return false;
        }
        Race.window(200);
        references.incrementAndGet();
        return true;
    }

    private void release() {
        if (references.decrementAndGet() == 0 && !closed.compareAndSet(false, true)) {
            throw new IllegalStateException("closed twice");
        }
    }

    private void borrow() {
        if (retain()) {
            Race.work(1000);
            release();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        RevivedHandle handle = new RevivedHandle();
        Thread borrower = Race.start("borrower", handle::borrow);
        Race.work(200_000);
        Race.window(50);
        handle.release();
        borrower.join();
    }
}
