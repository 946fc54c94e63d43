/** What the Java test programs share. As in C, a program's last line is "passed: ...". */
final class Check {
    private Check() {}

    static void equal(Object actual, Object expected) {
        if (!expected.equals(actual)) {
            throw new AssertionError("got " + actual + ", expected " + expected);
        }
    }

    static void passed(String property) {
        System.out.println("passed: ".concat(property));
    }
}
