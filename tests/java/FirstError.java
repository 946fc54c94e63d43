import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.logging.ErrorManager;

/** An ErrorManager reports only its first error. Some of the builds that tests make do not. */
public class FirstError {
    public static void main(String[] args) throws InterruptedException {
        PrintStream console = System.err;
        ByteArrayOutputStream reports = new ByteArrayOutputStream();
        System.setErr(new PrintStream(reports));
        ErrorManager manager = new ErrorManager();
        Thread other = new Thread(() -> manager.error("full", null, 0), "logger");
        other.start();
        try {
            Thread.sleep(20);
            manager.error("full", null, 0);
            other.join();
        } finally {
            System.setErr(console);
        }
        if (reports.toString().lines().count() != 1) {
            throw new IllegalStateException("not reported once");
        }
    }
}
