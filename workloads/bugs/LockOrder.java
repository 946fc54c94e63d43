/**
 * A lock-order deadlock: a transfer locks the payer and then the payee, and two transfers go in
 * opposite directions.
 *
 * <p>Depth 2: each thread takes its first monitor before the other takes its second. Hangs.
 */
public final class LockOrder {
    private long balance = 100;

    private synchronized void deposit(long amount) {
        balance += amount;
    }

    private synchronized void pay(LockOrder payee, long amount) {
        balance -= amount;
        Race.window(200);
        payee.deposit(amount);
    }

    public static void main(String[] args) throws InterruptedException {
        LockOrder shop = new LockOrder();
        LockOrder customer = new LockOrder();
        Thread purchase = Race.start("purchase", () -> customer.pay(shop, 30));
        Thread refund = Race.start("refund", () -> {
            Race.work(50_000);
            shop.pay(customer, 10);
        });
        purchase.join();
        refund.join();
    }
}
