import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;

/** Leaks MODE DUMP...: leaks beside a larger cache that only replaces its entries, and dumps after each round. */
public class Leaks {
    static class Product { byte[] picture = new byte[900]; }
    static class Entry { byte[] detail = new byte[200]; }
    static class Listener implements Runnable { long[] state = new long[25]; public void run() {} }
    static class Context { String user = new String(new char[100]); }
    static class Job { int[] input = new int[50]; }
    static class Link { Link next; byte[] payload = new byte[200]; }
    static class Session { Map<String, Object> attributes = new HashMap<>(); }
    static class Thumbnail { byte[] pixels = new byte[1000]; }

    static class Catalogue { static Map<Integer, Product> PRODUCTS = new HashMap<>(); }
    static class Audit { static final Map<Long, Entry> ENTRIES = new ConcurrentHashMap<>(); }
    static class Bus { final List<Runnable> listeners = new ArrayList<>(); }
    static class Outbox { final Queue<Job> pending = new LinkedBlockingQueue<>(); Link first, last; }
    static class Requests { static final ThreadLocal<List<Context>> SEEN = ThreadLocal.withInitial(ArrayList::new); }

    static class Recent extends LinkedHashMap<Long, Entry> { static final Recent BY_ID = new Recent(); }
    static class Account { final List<Entry> history = new ArrayList<>(); }
    static class Accounts { static final Map<Long, Account> OPEN = new HashMap<>(); }
    static class Tasks { static final Queue<FutureTask<?>> WAITING = new ArrayDeque<>(); }
    static class Index { static final List<Entry> BY_TIME = new ArrayList<>(); static final Set<Entry> ALL = new HashSet<>(); }
    static class Handle {
        byte[] buffer = new byte[200];
        final boolean stuck;
        Handle(boolean stuck) { this.stuck = stuck; }
        protected void finalize() { while (stuck) java.util.concurrent.locks.LockSupport.park(); }
    }
    static class Collector implements Runnable {
        final List<Job> done = new ArrayList<>();
        public void run() { while (true) java.util.concurrent.locks.LockSupport.park(); }
    }

    static class Plugins { static final List<Object> LOADED = new ArrayList<>(); }
    public static class Plugin { static final byte[] TABLE = new byte[20_000]; }

    static Object plugin() throws Exception {
        java.net.URL[] path = {Leaks.class.getProtectionDomain().getCodeSource().getLocation()};
        return new java.net.URLClassLoader(path, null).loadClass("Leaks$Plugin").getConstructor().newInstance();
    }

    static final Bus BUS = new Bus();
    static final Outbox OUTBOX = new Outbox();
    static final List<SoftReference<Thumbnail>> SOFT = new ArrayList<>();
    static final String SECRET = "correct horse" + System.getProperty("none", " battery staple");
    static final int THREADS = 40, STEP = 12_000;

    public static void main(String[] args) throws Exception {
        List<ExecutorService> workers = new ArrayList<>();
        for (int n = 0; n < THREADS; n++) workers.add(Executors.newSingleThreadExecutor(task -> { Thread thread = new Thread(task); thread.setDaemon(true); return thread; }));
        Map<Long, Session> sessions = new TreeMap<>();
        Collector collector = new Collector();
        Thread collecting = new Thread(collector, "collecting");
        collecting.setDaemon(true);
        collecting.start();
        for (int round = 0; round + 1 < args.length; round++) {
            for (int n = 0; n < 15_000; n++) Catalogue.PRODUCTS.put(n, new Product());
            for (int n = 0; n < STEP; n++) {
                long id = (long) round * STEP + n;
                switch (args[0]) {
                    case "map": Audit.ENTRIES.put(id, new Entry()); break;
                    case "listeners": BUS.listeners.add(new Listener()); break;
                    case "queue": OUTBOX.pending.add(new Job()); break;
                    case "soft": if (n % 4 == 0) SOFT.add(new SoftReference<>(new Thumbnail())); break;
                    case "sessions": sessions.computeIfAbsent(id, key -> new Session()).attributes.put("cart", new byte[99]); break;
                    case "subclass": Recent.BY_ID.put(id, new Entry()); break;
                    case "histories": Accounts.OPEN.computeIfAbsent(id % 300, key -> new Account()).history.add(new Entry()); break;
                    case "tasks": Job job = new Job(); Tasks.WAITING.add(new FutureTask<>(() -> job)); break;
                    case "shared": Entry entry = new Entry(); Index.BY_TIME.add(entry); Index.ALL.add(entry); break;
                    case "worker": collector.done.add(new Job()); break;
                    case "stuck-finalizer": new Handle(true); break;
                    case "finalizer": if (round > 0) new Handle(false); break;
                    case "loaders": if (n % 60 == 0) Plugins.LOADED.add(plugin()); break;
                    case "links":
                        Link link = new Link();
                        if (OUTBOX.last == null) OUTBOX.first = link; else OUTBOX.last.next = link;
                        OUTBOX.last = link;
                        break;
                    default:
                }
            }
            for (ExecutorService worker : workers) {
                worker.submit(() -> {
                    for (int n = 0; args[0].equals("thread-locals") && n < STEP / THREADS; n++) Requests.SEEN.get().add(new Context());
                }).get();
            }
            // The same cache, held in another way, has not grown.
            if (args[0].equals("moved") && round == 1) {
                Map<Integer, Product> products = Catalogue.PRODUCTS;
                Catalogue.PRODUCTS = null;
                BUS.listeners.add(() -> products.size());
            }
            if (args[0].equals("stuck-finalizer")) {
                System.gc();
                Thread.sleep(500);
            }
            if (Boolean.getBoolean("histogram")) dumpAndPrintHistogram(args[round + 1]);
            else dump(args[round + 1]);
        }
        System.out.println(sessions.size() + " sessions");
    }

    static void dump(String path) throws Exception {
        if (System.getProperty("java.vm.name").contains("J9")) {
            Class.forName("com.ibm.jvm.Dump").getMethod("heapDumpToFile", String.class).invoke(null, path);
            return;
        }
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(path, true);
    }

    /** On HotSpot, with -Dhistogram=true. */
    static void dumpAndPrintHistogram(String path) throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        Object[] none = {null};
        String[] signature = {String[].class.getName()};
        ObjectName diagnostic = new ObjectName("com.sun.management:type=HotSpotDiagnostic");
        // The first call loads classes, and its collection leaves the JVM's own threads references to clear.
        server.invoke(commands, "gcClassHistogram", none, signature);
        server.invoke(diagnostic, "dumpHeap", new Object[] {path, true}, new String[] {"java.lang.String", "boolean"});
        System.out.println(server.invoke(commands, "gcClassHistogram", none, signature));
    }
}
