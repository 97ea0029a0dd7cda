import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Allocates in known methods at a given rate, and may burn CPU in another. Arguments: shape, MiB a second, [burn]. */
public class Sites {
    static volatile Object sink;
    static volatile long result;
    static int steps;

    static void most(int bytes) {
        for (int n = 0; n < bytes; n += 128) sink = new byte[112];
    }

    static void rest(int bytes) {
        for (int n = 0; n < bytes; n += 128) sink = new long[14];
    }

    static void large(int bytes) {
        sink = new int[bytes / 4];
    }

    static void inLibrary(int bytes) {
        List<String> words = new ArrayList<>();
        for (int n = 0; n < bytes; n += 100) words.add(new StringBuilder("word ").append(n).toString());
        sink = words;
    }

    static void deep(int depth, int bytes) {
        if (depth > 0) deep(depth - 1, bytes);
        else most(bytes);
    }

    static long burn(long seed) {
        for (long n = 0; n < 5_000_000; n++) seed = seed * 6364136223846793005L + (seed >>> 17) + n;
        return seed;
    }

    static void allocate(String shape, ExecutorService pool) {
        // Uneven, as samples are taken at the ends of buffers of a fixed size.
        int fifth = (int) ((0.5 + Math.random()) * (1 << 20) / 5);
        switch (shape) {
            case "split": most(4 * fifth); rest(fifth); break;
            case "large": if (++steps % 5 == 0) large(20 * fifth); rest(fifth); break;
            case "library": inLibrary(5 * fifth); break;
            case "deep": deep(500, 5 * fifth); break;
            case "pool": pool.execute(() -> most(4 * fifth)); rest(fifth); break;
            default: break;
        }
    }

    public static void main(String[] words) throws Exception {
        AtomicInteger number = new AtomicInteger();
        ExecutorService pool =
                Executors.newFixedThreadPool(Integer.getInteger("pool", 4), task -> new Thread(task, "order-pool-thread-" + number.incrementAndGet()));
        long stepNs = 1_000_000_000L / Integer.parseInt(words[1]);
        new Thread(() -> {
            for (long due = System.nanoTime(); ; due += stepNs) {
                allocate(words[0], pool);
                java.util.concurrent.locks.LockSupport.parkNanos(due - System.nanoTime());
            }
        }, "the-thread-that-allocates").start();
        if (words.length > 2) new Thread(() -> { while (true) result = burn(result); }, "the-thread-that-burns").start();
        System.out.println("ready");
    }
}
