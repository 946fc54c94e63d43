/**
 * Check-then-act on a plain field, in code that runs too seldom to be compiled: send tests the
 * stream for null and reads the field again to use it, while close clears it.
 *
 * <p>Depth 2: the test comes before the close, and the close before the use. NullPointerException.
 */
public final class ClosedConnection {
    private StringBuilder stream = new StringBuilder();

    private void send(char message) {
        if (stream != null) {
            Race.window(200);
            stream.append(message);
        }
    }

    private void converse() {
        for (char message = 'a'; message < 'd'; message++) {
            send(message);
        }
    }

    private void close() {
        Race.work(50_000);
        Race.window(50);
        stream = null;
    }

    public static void main(String[] args) throws InterruptedException {
        ClosedConnection connection = new ClosedConnection();
        Thread sender = Race.start("sender", connection::converse);
        Thread closer = Race.start("closer", connection::close);
        sender.join();
        closer.join();
    }
}
