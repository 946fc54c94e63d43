import java.util.Arrays;

/**
 * Check-then-act in compiled code: a hot lookup checks its index against one plain field and reads
 * the table from another, while a second thread trims both. The window is a few instructions long,
 * with no call and no safepoint in it.
 *
 * <p>Depth 2: the check comes before the trim, and the trim before the read of the table.
 * ArrayIndexOutOfBoundsException.
 */
public final class HotLookup {
    private static final int WARM_UP = 300_000;

    private int count = 48;
    private int[] table = new int[count];
    private boolean warm;
    private long sum;

    private int lookup(int index) {
        if (index >= count) {
            return -1;
        }
        Race.window(warm ? 200 : 0);
        return table[index];
    }

    private void warmUp() {
        for (int i = 0; i < WARM_UP; i++) {
            sum += lookup(i & 63);
        }
        warm = true;
    }

    private void serve() {
        for (int index = 40; index < 44; index++) {
            sum += lookup(index);
        }
    }

    private void trim() {
        Race.work(50_000);
        Race.window(50);
        count = 16;
        table = Arrays.copyOf(table, count);
    }

    public static void main(String[] args) throws InterruptedException {
        HotLookup cache = new HotLookup();
        Race.start("warm-up", cache::warmUp).join();
        Thread server = Race.start("server", cache::serve);
        Thread trimmer = Race.start("trimmer", cache::trim);
        server.join();
        trimmer.join();
    }
}
