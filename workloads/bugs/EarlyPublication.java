/**
 * Unsafe publication in double-checked locking: the instance is stored before it is filled in, and
 * the first check takes no lock. The field is volatile, which does not help.
 *
 * <p>Depth 2: the store comes before a second thread's check, and that thread's use before the
 * filling in. NullPointerException.
 */
public final class EarlyPublication {
    private static volatile EarlyPublication instance;

    private String region;

    private static EarlyPublication settings() {
        if (instance == null) {
            synchronized (EarlyPublication.class) {
                if (instance == null) {
                    instance = new EarlyPublication();
                    Race.window(200);
                    instance.region = "north";
                }
            }
        }
        return instance;
    }

    private static void serve() {
        Race.work(settings().region.length());
    }

    private static void report() {
        Race.work(50_000);
        Race.window(50);
        Race.work(settings().region.hashCode() & 255);
    }

    public static void main(String[] args) throws InterruptedException {
        Thread server = Race.start("server", EarlyPublication::serve);
        Thread reporter = Race.start("reporter", EarlyPublication::report);
        server.join();
        reporter.join();
    }
}
