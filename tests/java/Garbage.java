import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.stream.IntStream;

/** Threads churn through more trees than a small heap holds, and check the survivors. */
public class Garbage {
    private static final int DEPTH = 9;

    private record Tree(Tree left, Tree right) {
        static Tree grow(int depth) {
            return depth == 0 ? new Tree(null, null) : new Tree(grow(depth - 1), grow(depth - 1));
        }

        int leaves() {
            return left == null ? 1 : left.leaves() + right.leaves();
        }
    }

    private static void churn() {
        Tree[] survivors = new Tree[32];
        for (int i = 0; i < 2000; i++) {
            survivors[i % survivors.length] = Tree.grow(DEPTH);
            Check.equal(survivors[i / 2 % survivors.length].leaves(), 1 << DEPTH);
        }
    }

    public static void main(String[] args) {
        IntStream.range(0, 4).parallel().forEach(i -> churn());
        System.gc();
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            System.out.println(bean.getName() + ": " + bean.getCollectionCount() + " collections");
        }
        Check.passed("objects survive collection");
    }
}
