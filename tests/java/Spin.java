/** A thread spins on a volatile for long enough to be compiled. Its count shows exactly where it
 * was preempted, in a loop that makes no system call. */
public class Spin {
    private static volatile boolean spinning;
    private static volatile boolean released;
    private static long spins;

    public static void main(String[] args) throws InterruptedException {
        Thread spinner = new Thread(() -> {
            long count = 0;
            do {
                if (++count == 20_000_000) {
                    spinning = true;
                }
            } while (!released);
            spins = count;
        });
        spinner.start();
        while (!spinning) {
            Thread.onSpinWait();
        }
        System.gc(); // A safepoint must reach the spinning thread.
        released = true;
        spinner.join();
        System.out.println(spins + " spins");
        Check.passed("a spin on a volatile ends");
    }
}
