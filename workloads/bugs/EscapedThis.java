import java.util.ArrayList;
import java.util.List;

/**
 * Unsafe publication: a constructor starts the thread that flushes its buffer, and only then makes
 * the buffer. The delay before the first flush nearly always hides it.
 *
 * <p>Depth 1: the first flush comes before the constructor's last line. NullPointerException.
 */
public final class EscapedThis {
    private final Thread flusher;
    private List<String> buffer;

    private EscapedThis() {
        flusher = Race.start("flusher", this::flushLater);
        Race.window(200);
        buffer = new ArrayList<>();
    }

    private synchronized void log(String line) {
        buffer.add(line);
    }

    private void flushLater() {
        Race.sleep(20);
        synchronized (this) {
            buffer.clear();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        EscapedThis logger = new EscapedThis();
        logger.log("started");
        logger.flusher.join();
    }
}
