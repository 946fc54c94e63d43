import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * An atomicity violation over a concurrent map: get and then put, where putIfAbsent was needed.
 * There is no data race.
 *
 * <p>Depth 2: each thread's get comes before the other's put. One session replaces the other, a
 * request goes uncounted, and the program exits with status 1.
 */
public final class DuplicateSession {
    private static final Map<String, AtomicInteger> SESSIONS = new ConcurrentHashMap<>();

    private static void request(String user) {
        AtomicInteger session = SESSIONS.get(user);
        if (session == null) {
            Race.window(user.equals("ada") ? 200 : 0);
            session = new AtomicInteger();
            SESSIONS.put(user, session);
        }
        session.incrementAndGet();
    }

    private static void browse(String... users) {
        for (String user : users) {
            request(user);
            Race.sleep(5);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Race.start("probe", () -> browse("health")).join();
        Thread first = Race.start("handler-1", () -> browse("ada", "ben"));
        Thread second = Race.start("handler-2", () -> browse("cy", "dee", "ada"));
        first.join();
        second.join();
        if (SESSIONS.get("ada").get() != 2) {
            throw new IllegalStateException("a request was lost with its session");
        }
    }
}
