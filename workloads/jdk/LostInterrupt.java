import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;

/**
 * JDK-8254350: a thread that is interrupted in CompletableFuture.get just before the future is
 * completed returns normally, with its interrupt cleared. Fixed in 11.0.21 and 16.
 */
public final class LostInterrupt {
    private static volatile boolean interruptSent;
    private static volatile boolean interruptSeen;

    private static void await(CompletableFuture<Void> future, CountDownLatch ready) {
        ready.countDown();
        try {
            future.get();
            while (!interruptSent) {
                Thread.yield();
            }
            interruptSeen = Thread.interrupted();
        } catch (InterruptedException e) {
            interruptSeen = true;
        } catch (ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        CompletableFuture<Void> future = new CompletableFuture<>();
        CountDownLatch ready = new CountDownLatch(1);
        Thread waiter = new Thread(() -> await(future, ready), "waiter");
        waiter.start();
        ready.await();
        waiter.interrupt();
        interruptSent = true;
        future.complete(null);
        waiter.join();
        if (!interruptSeen) {
            throw new IllegalStateException("the interrupt was lost");
        }
    }
}
