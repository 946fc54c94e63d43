/**
 * A lost update in compiled code: an allocator of ids, written for one thread and hot by now, is
 * called once from a second. The window lies between a load and a store in one basic block.
 *
 * <p>Depth 2: one thread's load comes before the other's store, and the other's load before its
 * store. Both get the same id, and the program exits with status 1.
 */
public final class HotTicket {
    private static final int WARM_UP = 300_000;

    private static long next;
    private static long orderId;
    private static long refundId;

    private static long take() {
        long id = next;
        Race.window(id >= WARM_UP ? 200 : 0);
        next = id + 1;
        return id;
    }

    private static void importOrders() {
        for (int i = 0; i < WARM_UP; i++) {
            orderId = take();
        }
    }

    private static void order() {
        orderId = take();
    }

    private static void refund() {
        Race.work(20_000);
        refundId = take();
    }

    public static void main(String[] args) throws InterruptedException {
        Race.start("import", HotTicket::importOrders).join();
        Thread orders = Race.start("orders", HotTicket::order);
        Thread refunds = Race.start("refunds", HotTicket::refund);
        orders.join();
        refunds.join();
        if (orderId == refundId) {
            throw new IllegalStateException("one id was issued twice");
        }
    }
}
