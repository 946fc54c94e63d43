import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Spends half a second of CPU time in one method, for a profiler to find. */
public class Hot {
    private static long churn(long value) {
        for (int i = 0; i < 1_000_000; i++) {
            value = value * 31 + (value >>> 7) + i;
        }
        return value;
    }

    public static void main(String[] args) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + 500_000_000;
        long value = 0;
        while (threads.getCurrentThreadCpuTime() < end) {
            value = churn(value);
        }
        System.out.println(value);
        Check.passed("a method stays hot");
    }
}
