import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;

/** A Java agent that changes Hello's greeting, to one of the same length, as the class loads. */
public class Agent implements ClassFileTransformer {
    public static void premain(String options, Instrumentation instrumentation) {
        instrumentation.addTransformer(new Agent());
    }

    @Override
    public byte[] transform(
            ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (!"Hello".equals(name)) {
            return null;
        }
        return new String(bytes, StandardCharsets.ISO_8859_1)
                .replace("from the class", "from the agent")
                .getBytes(StandardCharsets.ISO_8859_1);
    }
}
