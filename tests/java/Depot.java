import java.nio.channels.Selector;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

/** A second set of faults and decoys, unlike those of Faults.java, from which the rules were made. */
public class Depot {
    interface Step {
        void run() throws Exception;
    }

    static volatile Object sink;
    static long checksum;

    public static void main(String[] args) throws Exception {
        decoys();
        for (String mode : args) plant(mode);
        Thread.sleep(300);
        System.out.println("ready");
        new CountDownLatch(1).await();
    }

    static void plant(String mode) throws Exception {
        switch (mode) {
            case "healthy": break;
            case "poll": {
                Queue<Object> outbox = new ConcurrentLinkedQueue<>();
                forever("outbox-relay", () -> { if (outbox.poll() == null) Thread.yield(); });
                break;
            }
            case "select": {
                Selector selector = Selector.open();
                forever("nio-pump", selector::selectNow);
                break;
            }
            case "format": named("label-printer", 1).execute(() -> { while (true) sink = String.format("%08d", 7); }); break;
            case "hog": hog(); break;
            case "compute": compute(); break;
            case "stamped": stamped(); break;
            case "try-lock": tryLock(); break;
            case "callback": callback(); break;
            case "permit": permit(); break;
            case "rw-deadlock": readWriteDeadlock(); break;
            case "transfer": transfer(); break;
            case "timers": forever("session-opener", () -> { sink = keep(new Timer()); Thread.sleep(700); }); break;
            case "cached": cached(); break;
            case "no-safepoint": forever("checksum", () -> { for (int n = 0; n < 20_000; n++) sum(3); sum(Integer.MAX_VALUE); }); break;
            case "crowd": for (int n = 0; n < Integer.getInteger("crowd"); n++) forever("idle-" + n, () -> nap(12)); break;
            default: throw new IllegalArgumentException(mode);
        }
    }

    static void decoys() {
        ScheduledExecutorService clock = Executors.newScheduledThreadPool(3);
        ExecutorService bursts = new ThreadPoolExecutor(0, 999, 1, TimeUnit.SECONDS, new SynchronousQueue<>());
        clock.scheduleAtFixedRate(() -> { for (int n = 0; n < 12; n++) bursts.submit(() -> sleep(200)); }, 0, 4, TimeUnit.SECONDS);
        clock.scheduleAtFixedRate(() -> ForkJoinPool.commonPool().execute(() -> churn(20)), 0, 700, TimeUnit.MILLISECONDS);
        BlockingQueue<Object> belt = new ArrayBlockingQueue<>(2, true);
        for (int n = 0; n < 6; n++) forever("packer-" + n, () -> belt.put(""));
        forever("loader", () -> { belt.take(); Thread.sleep(100); });
        Map<Integer, Integer> stock = Collections.synchronizedMap(new HashMap<>());
        for (int n = 0; n < 8; n++) forever("picker-" + n, () -> { stock.merge(1, 1, Integer::sum); Thread.sleep(15); });
        Semaphore docks = new Semaphore(2);
        for (int n = 0; n < 5; n++) forever("truck-" + n, () -> { docks.acquire(); Thread.sleep(50); docks.release(); });
        forever("one-shots", () -> { new Thread(() -> sleep(900), "errand").start(); Thread.sleep(250); });
    }

    /** Its owner lets go now and then, so the waiters do get on. */
    static void hog() {
        Object routes = new TreeMap<String, String>();
        forever("route-planner", () -> { synchronized (routes) { Thread.sleep(700); } Thread.sleep(30); });
        for (int n = 0; n < 3; n++) forever("driver-" + n, () -> { synchronized (routes) { sink = routes; } Thread.sleep(10); });
    }

    static void compute() throws Exception {
        Map<String, Object> tariffs = new ConcurrentHashMap<>();
        forever("tariff-fetcher", () -> tariffs.computeIfAbsent("eu", key -> sleep(600_000)));
        Thread.sleep(100);
        for (int n = 0; n < 2; n++) forever("quote-" + n, () -> tariffs.computeIfAbsent("eu", key -> key));
    }

    static final class Grid {
        final StampedLock lock = new StampedLock();

        void rebuild() {
            long stamp = lock.writeLock();
            sleep(600_000);
            lock.unlockWrite(stamp);
        }

        void look() {
            lock.unlockRead(lock.readLock());
        }
    }

    static void stamped() throws Exception {
        Grid grid = new Grid();
        forever("grid-builder", grid::rebuild);
        Thread.sleep(100);
        for (int n = 0; n < 4; n++) forever("scanner-" + n, grid::look);
    }

    static void tryLock() throws Exception {
        Lock gate = new ReentrantLock();
        forever("gatekeeper", () -> { gate.lock(); new CompletableFuture<>().join(); });
        Thread.sleep(100);
        for (int n = 0; n < 4; n++) forever("visitor-" + n, () -> gate.tryLock(300, TimeUnit.MILLISECONDS));
    }

    /** Nothing in the owner's stack is near the code that waits. */
    static void callback() throws Exception {
        Lock manifest = new ReentrantLock();
        named("customs", 1).submit(manifest::lock).get();
        ExecutorService clerks = named("clerk", 4);
        for (int n = 0; n < 4; n++) clerks.execute(manifest::lock);
    }

    static final class Scale {
        final Semaphore turn = new Semaphore(1);

        void weigh(long millis) throws Exception {
            turn.acquire();
            Thread.sleep(millis);
            turn.release();
        }
    }

    static void permit() throws Exception {
        Scale scale = new Scale();
        forever("calibrator", () -> scale.weigh(600_000));
        Thread.sleep(100);
        for (int n = 0; n < 5; n++) forever("weigher-" + n, () -> scale.weigh(1));
    }

    static void readWriteDeadlock() {
        ReadWriteLock config = new ReentrantReadWriteLock();
        Object registry = new Object();
        Phaser both = new Phaser(2);
        forever("reconfigure", () -> { config.writeLock().lock(); both.arriveAndAwaitAdvance(); synchronized (registry) { sink = ""; } });
        forever("register", () -> { synchronized (registry) { both.arriveAndAwaitAdvance(); config.readLock().lock(); } });
    }

    static void transfer() {
        Lock[] bays = {new ReentrantLock(true), new ReentrantLock(true)};
        for (int n = 0; n < 2; n++) {
            int from = n;
            forever("forklift-" + n, () -> { bays[from].lockInterruptibly(); Thread.sleep(150); bays[1 - from].lockInterruptibly(); });
        }
    }

    static void cached() {
        AtomicInteger count = new AtomicInteger();
        ExecutorService calls = Executors.newCachedThreadPool(task -> new Thread(task, "carrier-api-client-" + count.incrementAndGet()));
        forever("tracker", () -> { calls.submit(() -> new CompletableFuture<>().get()); Thread.sleep(400); });
    }

    static final List<Object> KEPT = new ArrayList<>();

    static Object keep(Object object) {
        return KEPT.add(object);
    }

    /** Compiled with -XX:-UseCountedLoopSafepoints, these loops never stop for a safepoint. */
    static void sum(int rounds) {
        long total = 1;
        for (int a = 0; a < rounds; a++) for (int b = 0; b < rounds; b++) total = total * 31 + (a ^ b);
        checksum = total;
    }

    static void nap(int depth) {
        if (depth > 0) nap(depth - 1); else sleep(600_000);
    }

    static void churn(long millis) {
        for (long end = System.nanoTime() + millis * 1_000_000; System.nanoTime() < end;) sink = Math.sqrt(end) > 0;
    }

    static Object sleep(long millis) {
        LockSupport.parkNanos(millis * 1_000_000);
        return "";
    }

    static ExecutorService named(String prefix, int threads) {
        AtomicInteger count = new AtomicInteger();
        return Executors.newFixedThreadPool(threads, task -> new Thread(task, prefix + "-" + count.incrementAndGet()));
    }

    static void forever(String name, Step step) {
        new Thread(() -> {
            try {
                while (true) step.run();
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        }, name).start();
    }
}
