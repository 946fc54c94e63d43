/** The least that a JVM can do. Agent rewrites the greeting. */
public class Hello {
    public static void main(String[] args) {
        System.out.println("hello from the class");
        Check.passed("a JVM starts and ends");
    }
}
