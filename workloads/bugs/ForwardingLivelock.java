import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * A livelock: a replica stands down if its peer is active, and from then on forwards requests to
 * it. The test and the standing down are two steps.
 *
 * <p>Depth 2: each replica's test comes before the other stands down. Both stay busy, passing one
 * request back and forth for ever. Hangs.
 */
public final class ForwardingLivelock {
    private static volatile boolean answered;

    private final Queue<String> inbox = new ConcurrentLinkedQueue<>();
    private volatile boolean active = true;

    private void run(ForwardingLivelock peer, int startUpWork) {
        Race.work(startUpWork);
        if (peer.active) {
            Race.window(200);
            active = false;
        }
        while (!answered) {
            String request = inbox.poll();
            if (request == null) {
                Thread.yield();
            } else if (active) {
                answered = true;
            } else {
                peer.inbox.add(request);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        ForwardingLivelock east = new ForwardingLivelock();
        ForwardingLivelock west = new ForwardingLivelock();
        east.inbox.add("status");
        Thread first = Race.start("east", () -> east.run(west, 0));
        Thread second = Race.start("west", () -> west.run(east, 50_000));
        first.join();
        second.join();
    }
}
