import java.nio.file.Files;
import java.nio.file.Path;

/** Fails if each argument names a system property that is set, or a file in the JDK that exists. */
public class Picky {
    public static void main(String[] args) {
        for (String name : args) {
            if (System.getProperty(name) == null && !Files.exists(Path.of(System.getProperty("java.home"), name))) {
                return;
            }
        }
        throw new IllegalStateException("all are there");
    }
}
