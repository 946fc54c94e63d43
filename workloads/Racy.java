import java.util.concurrent.CountDownLatch;

/**
 * Four tellers pay into one account without a lock. How many deposits are lost, and the order in
 * which the tellers arrive, depend on the schedule, so two runs hardly ever print the same.
 *
 * <p>usage: java Racy [DEPOSITS_PER_TELLER]
 */
public final class Racy {
    private static final int TELLERS = 4;

    private static volatile long balance;
    private static volatile long receipts;
    private static long arrivals;

    /** Work between the read and the write. Its loop lets a thread be preempted there. */
    private static long receipt(long amount) {
        for (int round = 0; round < 100; round++) {
            amount = amount * 6364136223846793005L + (amount >>> 29) + round;
        }
        return amount;
    }

    private static void deposit() {
        long before = balance;
        receipts = receipt(before);
        balance = before + 1;
    }

    private static synchronized void arrive(int teller) {
        arrivals = arrivals * 31 + teller + balance;
    }

    private static void work(int teller, int deposits, CountDownLatch opening) {
        opening.countDown();
        while (opening.getCount() > 0) {
            Thread.yield();
        }
        for (int i = 0; i < deposits; i++) {
            deposit();
            if (i % 10_000 == 0) {
                arrive(teller);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        int deposits = args.length > 0 ? Integer.parseInt(args[0]) : 2_000_000;
        CountDownLatch opening = new CountDownLatch(TELLERS);
        Thread[] tellers = new Thread[TELLERS];
        for (int i = 0; i < TELLERS; i++) {
            int teller = i;
            tellers[i] = new Thread(() -> work(teller, deposits, opening), "teller-" + i);
            tellers[i].start();
        }
        for (Thread teller : tellers) {
            teller.join();
        }
        long made = (long) TELLERS * deposits;
        long lost = made - balance;
        System.out.println("deposits " + made + ", balance " + balance + ", lost " + lost);
        System.out.println("order of arrival " + Long.toHexString(arrivals));
    }
}
