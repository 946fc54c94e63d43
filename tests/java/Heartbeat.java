/** Prints numbered lines until it is killed. */
public class Heartbeat {
    public static void main(String[] args) throws InterruptedException {
        for (long beat = 1; ; beat++) {
            System.out.println("beat " + beat + " at " + System.nanoTime());
            Thread.sleep(20);
        }
    }
}
