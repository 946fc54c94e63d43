/**
 * An optimistic read that validates by value, where it needed a version: the auditor reads two
 * accounts, and trusts the pair if the first has not changed. Money is always withdrawn before it
 * is deposited, so a true total is never too large.
 *
 * <p>Depth 4: the first read comes before the sweep, the sweep before the second read, that before
 * the sweep back, and that before the validation. The money is counted twice:
 * IllegalStateException.
 */
public final class DoubleRead {
    private static final int MONEY = 100;

    private static volatile int current = MONEY;
    private static volatile int savings;

    private static int total() {
        while (true) {
            int first = current;
            Race.window(150);
            int second = savings;
            Race.window(200);
            if (current == first) {
                return first + second;
            }
        }
    }

    private static void audit() {
        if (total() > MONEY) {
            throw new IllegalStateException("money was counted twice");
        }
    }

    private static void sweep() {
        Race.window(50);
        current = 0;
        savings = MONEY;
        Race.work(2000);
        Race.window(200);
        savings = 0;
        current = MONEY;
    }

    public static void main(String[] args) throws InterruptedException {
        Thread auditor = Race.start("auditor", DoubleRead::audit);
        Thread sweeper = Race.start("sweeper", DoubleRead::sweep);
        auditor.join();
        sweeper.join();
    }
}
