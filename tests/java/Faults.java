import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.*;
import java.util.regex.Pattern;

/** Plants the faults that its arguments name among healthy threads that resemble them. "healthy" plants none. */
public class Faults {
    interface Job {
        void run() throws Exception;
    }

    static final class Ledger {}

    static final class Stock {}

    static volatile long sink;

    public static void main(String[] args) throws Exception {
        decoys();
        for (String mode : args) plant(mode);
        Thread.sleep(300);
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }

    static void plant(String mode) throws Exception {
        switch (mode) {
            case "healthy": break;
            case "spin": loop("price-refresher-eu-west", () -> work(1000)); break;
            case "regex": loop("mail-validator", Faults::validate); break;
            case "monitor": monitor(); break;
            case "reentrant": reentrant(); break;
            case "writer": readWrite(true); break;
            case "reader": readWrite(false); break;
            case "convoy": convoy(); break;
            case "fair-convoy": fairConvoy(); break;
            case "deadlock": deadlock(); break;
            case "mixed-deadlock": mixedDeadlock(); break;
            case "leak": loop("dispatcher", () -> { new Thread(Faults::awaitReply).start(); Thread.sleep(200); }); break;
            case "pool-leak": loop("importer", Faults::forgetPool); break;
            case "named-leak": loop("login", Faults::greet); break;
            case "names": names(); break;
            default: throw new IllegalArgumentException(mode);
        }
    }

    static void decoys() throws Exception {
        ThreadPoolExecutor idle = pool("idle-", 8, 8);
        idle.prestartAllCoreThreads();
        ThreadPoolExecutor growing = pool("warming-", 24, 24);
        start("warm-up", () -> {
            while (growing.prestartCoreThread()) Thread.sleep(150);
        });
        ThreadPoolExecutor busy = pool("worker-", 4, 4);
        loop("producer", () -> { busy.execute(() -> work(1)); Thread.sleep(50); });
        loop("housekeeper", () -> { work(60); Thread.sleep(440); });

        Object signal = new Object(), counter = new Object();
        ReentrantLock lock = new ReentrantLock(), brief = new ReentrantLock();
        Condition ready = lock.newCondition();
        CountDownLatch latch = new CountDownLatch(1);
        Semaphore permits = new Semaphore(0);
        BlockingQueue<Object> queue = new SynchronousQueue<>();
        for (int n = 0; n < 3; n++) {
            loop("listener-" + n, () -> { synchronized (signal) { signal.wait(); } });
            loop("condition-" + n, () -> holding(lock, ready::await));
            loop("latch-" + n, latch::await);
            loop("permit-" + n, permits::acquire);
            loop("consumer-" + n, queue::take);
            loop("counter-" + n, () -> {
                synchronized (counter) { sink++; }
                holding(brief, () -> sink++);
                Thread.sleep(20);
            });
        }
        // These hold a lock that nobody else wants.
        loop("lone-monitor", () -> { synchronized (new Object()) { Thread.sleep(60_000); } });
        loop("lone-lock", () -> holding(new ReentrantLock(), () -> Thread.sleep(60_000)));
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        loop("acceptor", () -> server.accept().close());
    }

    static void validate() {
        sink += Pattern.matches("(.*a){24}b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa") ? 1 : 0;
    }

    static void monitor() throws Exception {
        Ledger ledger = new Ledger();
        loop("report-writer", () -> { synchronized (ledger) { Thread.sleep(600_000); } });
        Thread.sleep(100);
        for (int n = 0; n < 5; n++) loop("teller-" + n, () -> { synchronized (ledger) { sink++; } });
    }

    static final class Cache {
        final ReentrantLock lock = new ReentrantLock();

        void reload(Pipe origin) throws Exception {
            lock.lock();
            try {
                origin.source().read(ByteBuffer.allocate(1));
            } finally {
                lock.unlock();
            }
        }

        void get() {
            lock.lock();
            lock.unlock();
        }
    }

    static void reentrant() throws Exception {
        Cache cache = new Cache();
        Pipe origin = Pipe.open();
        loop("cache-loader", () -> cache.reload(origin));
        Thread.sleep(100);
        for (int n = 0; n < 5; n++) loop("lookup-" + n, cache::get);
    }

    static final class Index {
        final ReadWriteLock lock = new ReentrantReadWriteLock();

        void use(boolean write, long millis) throws Exception {
            Lock side = write ? lock.writeLock() : lock.readLock();
            side.lock();
            try {
                Thread.sleep(millis);
            } finally {
                side.unlock();
            }
        }
    }

    static void readWrite(boolean ownerWrites) throws Exception {
        Index index = new Index();
        loop(ownerWrites ? "index-builder" : "index-exporter", () -> index.use(ownerWrites, 600_000));
        Thread.sleep(100);
        for (int n = 0; n < 4; n++) loop("search-" + n, () -> index.use(!ownerWrites, 1));
    }

    static void convoy() {
        Stock stock = new Stock();
        for (int n = 0; n < 6; n++) {
            loop("checkout-" + n, () -> { synchronized (stock) { Thread.sleep(40); } Thread.sleep(1); });
        }
    }

    static final class Journal {
        final Lock lock = new ReentrantLock(true);

        void append() throws Exception {
            lock.lock();
            try {
                Thread.sleep(40);
            } finally {
                lock.unlock();
            }
        }
    }

    static void fairConvoy() {
        Journal journal = new Journal();
        for (int n = 0; n < 6; n++) loop("auditor-" + n, journal::append);
    }

    static void deadlock() throws Exception {
        Object ledger = new Ledger(), stock = new Stock();
        CyclicBarrier both = new CyclicBarrier(2);
        start("billing", () -> { synchronized (ledger) { both.await(); synchronized (stock) { sink++; } } });
        start("restock", () -> { synchronized (stock) { both.await(); synchronized (ledger) { sink++; } } });
        Thread.sleep(100);
        for (int n = 0; n < 3; n++) start("bystander-" + n, () -> { synchronized (ledger) { sink++; } });
    }

    static void mixedDeadlock() {
        Object ledger = new Ledger();
        Lock first = new ReentrantLock(), second = new ReentrantLock();
        CyclicBarrier all = new CyclicBarrier(3);
        start("north", () -> { synchronized (ledger) { all.await(); first.lock(); } });
        start("east", () -> { first.lock(); all.await(); second.lock(); });
        start("south", () -> { second.lock(); all.await(); synchronized (ledger) { sink++; } });
    }

    static void awaitReply() {
        new Semaphore(0).acquireUninterruptibly();
    }

    static void greet() throws Exception {
        StringBuilder name = new StringBuilder("user-");
        for (int n = 0; n < 8; n++) name.append((char) ('g' + ThreadLocalRandom.current().nextInt(20)));
        start(name.toString(), Faults::awaitReply);
        Thread.sleep(400);
    }

    static void forgetPool() throws Exception {
        // A ThreadPoolExecutor with a live worker is never finalized.
        Executors.newFixedThreadPool(1).execute(() -> sink++);
        Thread.sleep(300);
    }

    static void names() {
        String[] names = {
            "say \"hi\" #7 prio=5", "two\nlines", "gap\n\n\tat Fake.frame(Fake.java:1)", "\u001b[2J[bold]<b>",
            "caf\u00e9 \u65e5\u672c", "", "a) R (b", "GC Thread#9",
        };
        for (String name : names) loop(name, () -> Thread.sleep(600_000));
    }

    /** Computes for this long by the wall clock. */
    static void work(long millis) {
        long end = System.nanoTime() + millis * 1_000_000;
        while (System.nanoTime() < end) sink = sink * 31 + 7;
    }

    static void holding(Lock lock, Job job) throws Exception {
        lock.lock();
        try {
            job.run();
        } finally {
            lock.unlock();
        }
    }

    static ThreadPoolExecutor pool(String prefix, int core, int most) {
        AtomicInteger count = new AtomicInteger();
        return new ThreadPoolExecutor(core, most, 1, TimeUnit.HOURS, new LinkedBlockingQueue<>(),
            task -> new Thread(task, prefix + count.incrementAndGet()));
    }

    static void loop(String name, Job job) {
        start(name, () -> { while (true) job.run(); });
    }

    static void start(String name, Job job) {
        new Thread(() -> {
            try {
                job.run();
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        }, name).start();
    }
}
