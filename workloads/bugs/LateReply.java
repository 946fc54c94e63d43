import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * A timeout racing with completion: a client that gives up cancels its request and drains the
 * replies, and the server looks for a cancellation before it replies. A slow server is handled
 * well, unless it is slow between the look and the reply.
 *
 * <p>Depth 3: the look comes before the cancellation, the drain before the reply, and the reply
 * before the next call times out too. That call gets the wrong answer: IllegalStateException.
 */
public final class LateReply {
    private static final int CALLS = 2;
    private static final BlockingQueue<Integer> REQUESTS = new LinkedBlockingQueue<>();
    private static final BlockingQueue<Integer> REPLIES = new LinkedBlockingQueue<>();

    private static volatile int cancelledUpTo;

    private static void serve() {
        try {
            for (int i = 0; i < CALLS; i++) {
                int request = REQUESTS.take();
                Race.work(5000);
                if (request > cancelledUpTo) {
                    Race.window(150);
                    REPLIES.add(request);
                }
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void call(int request) throws InterruptedException {
        REQUESTS.add(request);
        Integer reply = REPLIES.poll(100, TimeUnit.MILLISECONDS);
        if (reply == null) {
            cancelledUpTo = request;
            REPLIES.clear();
        } else if (reply != request) {
            throw new IllegalStateException("the reply is to another request");
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread server = Race.start("server", LateReply::serve);
        for (int request = 1; request <= CALLS; request++) {
            call(request);
        }
        server.join();
    }
}
