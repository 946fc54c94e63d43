/** What HotSpot does with signals and patches once code is hot: null checks, division by zero,
 * stack overflow and deoptimisation. */
public class Traps {
    private static class Shape {
        int sides = 3;

        int corners() {
            return sides;
        }
    }

    private static class Circle extends Shape {
        @Override
        int corners() {
            return 0;
        }
    }

    private static int cornersEach(Shape shape, int parts) {
        try {
            return shape.corners() / parts;
        } catch (NullPointerException e) {
            return -1;
        } catch (ArithmeticException e) {
            return -2;
        }
    }

    private static int depth;

    private static void descend() {
        depth++;
        descend();
    }

    public static void main(String[] args) {
        Shape triangle = new Shape();
        for (int round = 0; round < 4; round++) {
            for (int i = 0; i < 200_000; i++) {
                Check.equal(cornersEach(triangle, 1), 3);
            }
            Check.equal(cornersEach(null, 1), -1);
            Check.equal(cornersEach(triangle, 0), -2);
            try {
                descend();
            } catch (StackOverflowError e) {
                System.out.println("overflow after " + depth + " calls");
            }
        }
        Check.equal(cornersEach(new Circle(), 1), 0);
        Check.passed("compiled code traps and recovers");
    }
}
