/** Waits for ever, with a timer thread ticking beside it; or, given a number, sleeps that long. */
public class Stuck {
    public static void main(String[] args) throws Exception {
        Thread ticker = new Thread(() -> {
            try {
                while (true) {
                    Thread.sleep(100);
                }
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }, "ticker");
        ticker.setDaemon(true);
        ticker.start();
        if (args.length > 0) {
            Thread.sleep(Long.parseLong(args[0]) * 1000);
            System.out.println("passed: slept");
        } else {
            awaitNobody();
        }
    }

    private static synchronized void awaitNobody() throws InterruptedException {
        Stuck.class.wait();
    }
}
