import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;

/** ProcessBuilder: talks to a child, kills one, fails to start one, and starts a second JVM. */
public class Spawn {
    private static boolean canStart(String command) {
        try {
            new ProcessBuilder(command).start();
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    public static void main(String[] args) throws Exception {
        Process filter = new ProcessBuilder("sh", "-c", "tr a-z A-Z; exit 3").start();
        try (OutputStream input = filter.getOutputStream()) {
            input.write("quiet".getBytes());
        }
        Check.equal(new String(filter.getInputStream().readAllBytes()), "QUIET");
        Check.equal(filter.waitFor(), 3);

        Process sleeper = new ProcessBuilder("sleep", "1000").start();
        Check.equal(sleeper.toHandle().parent().get().pid(), ProcessHandle.current().pid());
        Check.equal(sleeper.destroyForcibly().waitFor(), 128 + 9);

        Check.equal(canStart("./missing"), false);

        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classes = System.getProperty("java.class.path");
        Process jvm = new ProcessBuilder(java, "-cp", classes, "Hello").inheritIO().start();
        Check.equal(jvm.waitFor(), 0);
        Check.passed("child processes");
    }
}
