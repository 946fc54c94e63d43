import java.io.IOException;

/** Says "ready", then waits for its input to end: time for a signal from outside. */
public class AwaitInput {
    public static void main(String[] args) throws IOException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> Check.passed("the hook ran")));
        System.out.println("ready");
        System.in.readAllBytes();
    }
}
