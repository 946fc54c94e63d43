import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The benchmark's load: workers take jobs from a bounded queue, and each job exercises one part of
 * the class library, as a server or a system test would. The checksum depends on the seed and the
 * number of jobs, and not on the schedule.
 *
 * <p>usage: java Mixed [SCALE] [--seed N] [--time SECONDS]
 *
 * <p>The default scale of 100 takes a little over 10 s on one core. With --time the default is as
 * many jobs as fit. Given both, the first limit ends it.
 */
public final class Mixed {
    private interface Job {
        long run(Random random) throws Exception;
    }

    private static final Job[] JOBS = {
        Mixed::collections, Mixed::strings, Mixed::regex, Mixed::decimals, Mixed::integers,
        Mixed::streams, Mixed::locks, Mixed::concurrentMaps, Mixed::allocation, Mixed::exceptions,
        Mixed::reflection,
    };
    private static final int WORKERS = 6;
    private static final int JOBS_PER_SCALE = 300;
    private static final int NO_MORE_JOBS = -1;

    private static final Pattern REQUEST =
            Pattern.compile("(GET|PUT) /(\\w+)/(\\d+)(?:\\?user=([a-z]+))? (\\d{3})");
    private static final Lock LEDGER_LOCK = new ReentrantLock();
    private static final long[] LEDGER = new long[64];
    private static final Deque<String> AUDIT = new ArrayDeque<>();
    private static final Map<String, LongAdder> HITS = new ConcurrentHashMap<>();
    private static final Map<Integer, Object> SESSIONS = new ConcurrentSkipListMap<>();

    private static String word(Random random) {
        char[] letters = new char[2 + random.nextInt(7)];
        for (int i = 0; i < letters.length; i++) {
            letters[i] = (char) ('a' + random.nextInt(26));
        }
        return new String(letters);
    }

    private static List<String> words(Random random, int count) {
        List<String> words = new ArrayList<>();
        while (words.size() < count) {
            words.add(word(random));
        }
        return words;
    }

    private static long collections(Random random) {
        Map<Integer, List<Integer>> buckets = new HashMap<>();
        PriorityQueue<Integer> heap = new PriorityQueue<>();
        for (int i = 0; i < 2000; i++) {
            int value = random.nextInt(100_000);
            buckets.computeIfAbsent(value % 257, key -> new ArrayList<>()).add(value);
            heap.add(value);
        }
        long sum = 0;
        for (List<Integer> bucket : new TreeMap<>(buckets).values()) {
            Collections.sort(bucket);
            sum = sum * 31 + bucket.get(0) + heap.remove();
        }
        return sum;
    }

    private static long strings(Random random) {
        StringBuilder text = new StringBuilder();
        for (String word : words(random, 300)) {
            text.append(String.format(Locale.ROOT, "%-10s=%05d;", word, random.nextInt(99_999)));
        }
        long sum = 0;
        for (String field : text.toString().split(";")) {
            sum += field.replace(" ", "").toUpperCase(Locale.ROOT).hashCode();
            sum += Integer.parseInt(field.substring(field.indexOf('=') + 1));
        }
        return sum;
    }

    private static long regex(Random random) {
        long sum = 0;
        for (int i = 0; i < 500; i++) {
            String line = "10.0.0." + i + " GET /" + word(random) + "/" + random.nextInt(9999)
                    + (random.nextBoolean() ? "?user=" + word(random) : "") + " 200";
            Matcher matcher = REQUEST.matcher(line);
            if (matcher.find()) {
                sum += matcher.group(2).length() + Long.parseLong(matcher.group(3));
            }
        }
        return sum;
    }

    private static long decimals(Random random) {
        BigDecimal debt = BigDecimal.valueOf(10_000_000 + random.nextInt(10_000_000), 2);
        long sum = 0;
        for (int month = 0; month < 360; month++) {
            BigDecimal rate = BigDecimal.valueOf(1 + random.nextInt(900), 4)
                    .divide(BigDecimal.valueOf(12), MathContext.DECIMAL128);
            debt = debt.add(debt.multiply(rate)).setScale(2, RoundingMode.HALF_EVEN);
            sum += debt.toPlainString().hashCode();
        }
        return sum;
    }

    private static long integers(Random random) {
        BigInteger modulus = new BigInteger(512, random).setBit(0);
        BigInteger power = new BigInteger(500, random).modPow(new BigInteger(256, random), modulus);
        BigInteger product = BigInteger.ONE;
        for (int i = 0; i < 200; i++) {
            product = product.multiply(BigInteger.valueOf(1 + random.nextInt(1_000_000)));
        }
        return product.add(power).toString().hashCode() + product.gcd(modulus).longValue();
    }

    private static long streams(Random random) {
        return words(random, 1000).stream()
                .filter(word -> word.indexOf('e') < 0)
                .distinct()
                .sorted(Comparator.comparing(String::length).thenComparing(String::compareTo))
                .collect(Collectors.groupingBy(word -> word.charAt(0), Collectors.joining(",")))
                .values().stream()
                .mapToLong(group -> group.chars().map(letter -> letter * letter).sum())
                .sum();
    }

    private static long locks(Random random) {
        long moved = 0;
        for (int i = 0; i < 1000; i++) {
            int amount = random.nextInt(1000);
            String entry = word(random) + amount;
            LEDGER_LOCK.lock();
            try {
                LEDGER[random.nextInt(LEDGER.length)] -= amount;
                LEDGER[random.nextInt(LEDGER.length)] += amount;
            } finally {
                LEDGER_LOCK.unlock();
            }
            synchronized (AUDIT) {
                AUDIT.add(entry);
                if (AUDIT.size() > 10_000) {
                    AUDIT.remove();
                }
            }
            moved += amount;
        }
        return moved;
    }

    private static long concurrentMaps(Random random) {
        long sum = 0;
        for (String word : words(random, 500)) {
            int session = random.nextInt(5000);
            HITS.computeIfAbsent(word.substring(0, 2), key -> new LongAdder()).increment();
            if (SESSIONS.putIfAbsent(session, word) != null) {
                SESSIONS.remove(session);
            }
            sum += session;
        }
        return sum;
    }

    /** Most of it dies young, and some lives on among the sessions. */
    private static long allocation(Random random) {
        List<int[]> blocks = new ArrayList<>();
        long size = 0;
        for (int i = 0; i < 3000; i++) {
            blocks.add(new int[1 + random.nextInt(100)]);
            size += blocks.get(i).length;
        }
        SESSIONS.put(-1 - random.nextInt(500), new ArrayList<>(blocks.subList(0, 100)));
        return size;
    }

    private static int parse(String text, int depth) {
        try {
            return depth == 0 ? Integer.parseInt(text) : parse(text, depth - 1) + 1;
        } catch (NumberFormatException e) {
            throw new IllegalStateException("not a number", e);
        }
    }

    private static long exceptions(Random random) {
        long sum = 0;
        for (int i = 0; i < 200; i++) {
            try {
                sum += parse(random.nextInt(4) == 0 ? word(random) : Integer.toString(i), 5);
            } catch (IllegalStateException e) {
                sum += e.getCause().getMessage().length();
            }
        }
        return sum;
    }

    private static long reflection(Random random) throws ReflectiveOperationException {
        IntUnaryOperator square = value -> value * value;
        IntUnaryOperator proxy = (IntUnaryOperator) Proxy.newProxyInstance(
                Mixed.class.getClassLoader(),
                new Class<?>[] {IntUnaryOperator.class},
                (self, method, arguments) -> method.invoke(square, arguments));
        long sum = 0;
        for (String word : words(random, 1000)) {
            Method method = String.class.getMethod(random.nextBoolean() ? "length" : "hashCode");
            sum += proxy.applyAsInt((Integer) method.invoke(word));
        }
        return sum;
    }

    /** A failed job ends the JVM: otherwise the producer would wait for its worker for ever. */
    private static long work(BlockingQueue<Integer> queue, long seed) {
        long sum = 0;
        try {
            for (int job = queue.take(); job != NO_MORE_JOBS; job = queue.take()) {
                sum += JOBS[job % JOBS.length].run(new Random(seed * 0x9e3779b97f4a7c15L + job));
            }
        } catch (Exception | Error e) {
            e.printStackTrace();
            System.exit(1);
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        int scale = -1;
        long seed = 0;
        long seconds = -1;
        for (int i = 0; i < args.length; i++) {
            if (args[i].equals("--seed") && i + 1 < args.length) {
                seed = Long.parseLong(args[++i]);
            } else if (args[i].equals("--time") && i + 1 < args.length) {
                seconds = Long.parseUnsignedLong(args[++i]);
            } else if (args[i].matches("[0-9]+")) {
                scale = Integer.parseInt(args[i]);
            } else {
                System.err.println("usage: java Mixed [SCALE] [--seed N] [--time SECONDS]");
                System.exit(2);
            }
        }
        int limit = seconds >= 0 ? Integer.MAX_VALUE : JOBS_PER_SCALE * 100;
        run(scale >= 0 ? JOBS_PER_SCALE * scale : limit, seed, seconds);
    }

    /** Negative seconds mean no time limit. */
    private static void run(int limit, long seed, long seconds) throws Exception {
        long start = System.nanoTime();
        long nanoseconds = TimeUnit.SECONDS.toNanos(seconds);
        BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(64);
        ExecutorService pool = Executors.newFixedThreadPool(WORKERS);
        List<Future<Long>> workers = new ArrayList<>();
        for (int i = 0; i < WORKERS; i++) {
            workers.add(pool.submit(() -> work(queue, seed)));
        }
        pool.shutdown();
        int jobs = 0;
        while (jobs < limit && (seconds < 0 || System.nanoTime() - start < nanoseconds)) {
            queue.put(jobs++);
        }
        for (int i = 0; i < WORKERS; i++) {
            queue.put(NO_MORE_JOBS);
        }
        long checksum = 0;
        for (Future<Long> worker : workers) {
            checksum += worker.get();
        }
        checksum += HITS.values().stream().mapToLong(LongAdder::sum).sum();
        for (long balance : LEDGER) {
            checksum += balance;
        }
        System.out.println(jobs + " jobs, checksum " + Long.toHexString(checksum));
    }
}
