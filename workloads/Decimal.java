import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A packed-decimal load: workers convert, add, multiply and shift numbers held as two digits a byte
 * with a trailing sign, and check every result against BigDecimal. Small hot methods over byte
 * arrays and a steady stream of short-lived objects keep the JIT and the collector busy together.
 * The checksum depends on the seed and the number of jobs, and not on the schedule.
 *
 * <p>usage: java Decimal [JOBS] [--seed N] [--time SECONDS]
 *
 * <p>The default is 2000 jobs, or with --time as many as fit. Given both, the first limit ends it.
 */
public final class Decimal {
    private static final int WORKERS = 4;
    private static final int PAIRS_PER_JOB = 100;
    private static final int MAX_DIGITS = 31;
    private static final int PLUS = 0xc;
    private static final int MINUS = 0xd;

    private static byte[] zero(int digits) {
        byte[] packed = new byte[digits / 2 + 1];
        setSign(packed, false);
        return packed;
    }

    private static int digits(byte[] packed) {
        return packed.length * 2 - 1;
    }

    /** Place 0 is the units. Places outside the number hold 0. */
    private static int digit(byte[] packed, int place) {
        if (place < 0 || place >= digits(packed)) {
            return 0;
        }
        return packed[packed.length - 1 - (place + 1) / 2] >> (place % 2 == 0 ? 4 : 0) & 0xf;
    }

    private static void setDigit(byte[] packed, int place, int digit) {
        int index = packed.length - 1 - (place + 1) / 2;
        int shift = place % 2 == 0 ? 4 : 0;
        packed[index] = (byte) (packed[index] & ~(0xf << shift) | digit << shift);
    }

    private static boolean isNegative(byte[] packed) {
        return (packed[packed.length - 1] & 0xf) == MINUS;
    }

    private static void setSign(byte[] packed, boolean negative) {
        int last = packed.length - 1;
        packed[last] = (byte) (packed[last] & 0xf0 | (negative ? MINUS : PLUS));
    }

    private static byte[] pack(BigDecimal integer) {
        String text = integer.abs().toPlainString();
        byte[] packed = zero(text.length());
        for (int place = 0; place < text.length(); place++) {
            setDigit(packed, place, text.charAt(text.length() - 1 - place) - '0');
        }
        setSign(packed, integer.signum() < 0);
        return packed;
    }

    private static BigDecimal unpack(byte[] packed) {
        StringBuilder text = new StringBuilder(isNegative(packed) ? "-" : "");
        for (int place = digits(packed) - 1; place >= 0; place--) {
            text.append((char) ('0' + digit(packed, place)));
        }
        return new BigDecimal(text.toString());
    }

    /** Zoned form: a digit a byte under the zone 0xf, with the sign in place of the last zone. */
    private static byte[] toZoned(byte[] packed) {
        byte[] zoned = new byte[digits(packed)];
        for (int place = 0; place < zoned.length; place++) {
            int zone = place > 0 ? 0xf : isNegative(packed) ? MINUS : PLUS;
            zoned[zoned.length - 1 - place] = (byte) (zone << 4 | digit(packed, place));
        }
        return zoned;
    }

    private static byte[] fromZoned(byte[] zoned) {
        byte[] packed = zero(zoned.length);
        for (int place = 0; place < zoned.length; place++) {
            setDigit(packed, place, zoned[zoned.length - 1 - place] & 0xf);
        }
        setSign(packed, (zoned[zoned.length - 1] >> 4 & 0xf) == MINUS);
        return packed;
    }

    private static int compareMagnitudes(byte[] a, byte[] b) {
        for (int place = Math.max(digits(a), digits(b)) - 1; place >= 0; place--) {
            int difference = digit(a, place) - digit(b, place);
            if (difference != 0) {
                return difference;
            }
        }
        return 0;
    }

    private static byte[] add(byte[] a, byte[] b) {
        if (compareMagnitudes(a, b) < 0) {
            return add(b, a);
        }
        byte[] sum = zero(digits(a) + 1);
        int direction = isNegative(a) == isNegative(b) ? 1 : -1;
        int carry = 0;
        for (int place = 0; place < digits(sum); place++) {
            int column = digit(a, place) + direction * digit(b, place) + carry;
            setDigit(sum, place, Math.floorMod(column, 10));
            carry = Math.floorDiv(column, 10);
        }
        setSign(sum, isNegative(a));
        return sum;
    }

    private static byte[] multiply(byte[] a, byte[] b) {
        byte[] product = zero(digits(a) + digits(b));
        int column = 0;
        for (int place = 0; place < digits(product); place++) {
            for (int i = 0; i <= place && i < digits(a); i++) {
                column += digit(a, i) * digit(b, place - i);
            }
            setDigit(product, place, column % 10);
            column /= 10;
        }
        setSign(product, isNegative(a) != isNegative(b));
        return product;
    }

    /** Multiplies by a power of ten. A negative power rounds halves away from zero. */
    private static byte[] shift(byte[] packed, int power) {
        byte[] shifted = zero(digits(packed) + Math.max(power, 0));
        int carry = digit(packed, -power - 1) >= 5 ? 1 : 0;
        for (int place = 0; place < digits(shifted); place++) {
            int column = digit(packed, place - power) + carry;
            setDigit(shifted, place, column % 10);
            carry = column / 10;
        }
        setSign(shifted, isNegative(packed));
        return shifted;
    }

    private static BigDecimal operand(Random random) {
        BigInteger limit = BigInteger.TEN.pow(1 + random.nextInt(MAX_DIGITS));
        BigInteger magnitude = new BigInteger(128, random).mod(limit);
        return new BigDecimal(random.nextBoolean() ? magnitude : magnitude.negate());
    }

    private static long check(String operation, byte[] packed, BigDecimal expected) {
        BigDecimal actual = unpack(packed);
        if (actual.compareTo(expected) != 0) {
            throw new ArithmeticException(operation + " gave " + actual + ", not " + expected);
        }
        return actual.longValue();
    }

    private static long job(Random random) {
        long sum = 0;
        for (int i = 0; i < PAIRS_PER_JOB; i++) {
            BigDecimal x = operand(random);
            BigDecimal y = operand(random);
            int power = random.nextInt(21) - 10;
            byte[] a = pack(x);
            byte[] b = pack(y);
            sum = sum * 31 + check("zoning", fromZoned(toZoned(a)), x);
            sum = sum * 31 + check("addition", add(a, b), x.add(y));
            sum = sum * 31 + check("multiplication", multiply(a, b), x.multiply(y));
            sum = sum * 31 + check("shifting", shift(b, power),
                    y.scaleByPowerOfTen(power).setScale(0, RoundingMode.HALF_UP));
        }
        return sum;
    }

    /** Every job that is claimed is done, so a timed run equals a counted run of its length. */
    private static long work(AtomicLong next, long jobs, long seed, long start, long nanoseconds) {
        long sum = 0;
        while (System.nanoTime() - start < nanoseconds) {
            long job = next.getAndIncrement();
            if (job >= jobs) {
                break;
            }
            sum += job(new Random(seed * 0x9e3779b97f4a7c15L + job));
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        long count = -1;
        long seed = 0;
        long seconds = -1;
        for (int i = 0; i < args.length; i++) {
            if (args[i].equals("--seed") && i + 1 < args.length) {
                seed = Long.parseLong(args[++i]);
            } else if (args[i].equals("--time") && i + 1 < args.length) {
                seconds = Long.parseUnsignedLong(args[++i]);
            } else if (args[i].matches("[0-9]+")) {
                count = Long.parseLong(args[i]);
            } else {
                System.err.println("usage: java Decimal [JOBS] [--seed N] [--time SECONDS]");
                System.exit(2);
            }
        }
        long jobs = count >= 0 ? count : seconds >= 0 ? Long.MAX_VALUE : 2000;
        run(jobs, seed, seconds >= 0 ? TimeUnit.SECONDS.toNanos(seconds) : Long.MAX_VALUE);
    }

    private static void run(long jobs, long seed, long nanoseconds) throws Exception {
        long start = System.nanoTime();
        AtomicLong next = new AtomicLong();
        ExecutorService pool = Executors.newFixedThreadPool(WORKERS);
        List<Future<Long>> workers = new ArrayList<>();
        for (int i = 0; i < WORKERS; i++) {
            workers.add(pool.submit(() -> work(next, jobs, seed, start, nanoseconds)));
        }
        pool.shutdown();
        long checksum = 0;
        for (Future<Long> worker : workers) {
            checksum += worker.get();
        }
        long done = Math.min(next.get(), jobs);
        System.out.println(done + " jobs, checksum " + Long.toHexString(checksum));
    }
}
