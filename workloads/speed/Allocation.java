import java.util.Random;

/** Builds and drops binary trees, while a slowly changing set of them stays alive and gets old. */
public final class Allocation {
    private static final class Node {
        final Node left;
        final Node right;

        Node(int depth) {
            left = depth == 0 ? null : new Node(depth - 1);
            right = depth == 0 ? null : new Node(depth - 1);
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    public static void main(String[] args) {
        Node[] kept = new Node[512];
        Random random = new Random(1);
        long nodes = 0;
        for (int round = 0; round < 150_000; round++) {
            Node tree = new Node(8 + random.nextInt(5));
            nodes += tree.size();
            if (round % 16 == 0) {
                kept[random.nextInt(kept.length)] = tree;
            }
        }
        System.out.println(nodes + " nodes");
    }
}
