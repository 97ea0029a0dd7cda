import java.io.*;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.rmi.Remote;
import java.rmi.server.UnicastRemoteObject;
import java.util.*;
import java.util.concurrent.*;
import java.util.zip.Deflater;

/**
 * A fixed amount of work with one problem, so that two runs can be compared. It prints "done" if it finishes.
 *
 * <p>The arguments are steps such as "keep=40 churn=2000", done in order. Sizes are in MiB.
 */
public class Problems {
    static final int MIB = 1 << 20, NODE_BYTES = 64;
    static final List<Object> KEPT = new ArrayList<>();
    static volatile Object sink;
    static volatile long total;

    static final class Node {
        Object left, right;
        long a, b, c, d, e;
    }

    public static class Small {
        public static int work(int x) {
            for (int i = 0; i < 3; i++) x = Integer.toString(x * 31 + i).hashCode() + Long.toHexString(x).length();
            return x;
        }
    }

    static final class Loader extends ClassLoader {
        static byte[] code;

        Class<?> define() throws IOException {
            if (code == null) {
                try (DataInputStream in = new DataInputStream(Problems.class.getResourceAsStream("Problems$Small.class"))) {
                    in.readFully(code = new byte[in.available()]);
                }
            }
            return defineClass(null, code, 0, code.length);
        }
    }

    static final class Finalized {
        final byte[] held = new byte[64];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() throws InterruptedException {
            Thread.sleep(5);
        }
    }

    static final class Service implements Remote {}

    interface Task {
        void run() throws Exception;
    }

    public static void main(String[] steps) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            KEPT.clear();
            System.err.println("Exception in thread \"" + thread.getName() + "\" " + error);
            System.exit(1);
        });
        System.out.println("ready");
        for (String step : steps) {
            String[] words = step.split("[=:]");
            int[] n = Arrays.stream(words).skip(1).mapToInt(Integer::parseInt).toArray();
            run(words[0], n);
        }
        System.out.println("done");
        System.exit(0);
    }

    static void run(String step, int[] n) throws Exception {
        switch (step) {
            case "keep": KEPT.add(tree(n[0] * (MIB / NODE_BYTES))); break;
            case "drop": KEPT.clear(); break;
            case "sleep": Thread.sleep(n[0]); break;
            case "gc": System.gc(); break;
            case "array": KEPT.add(new byte[n[0] * MIB]); break;
            // All of it, what is live at a time in KiB, and a rest in ms after each 8 MiB.
            case "churn": churn(n[0], n.length > 1 ? n[1] : 0, n.length > 2 ? n[2] : 0); break;
            case "leak": repeat(n[0], () -> { KEPT.add(tree(MIB / NODE_BYTES)); churn(n[1], 0, n[2]); }); break;
            case "calls": repeat(n[0], () -> { churn(8, 0, 100); System.gc(); }); break;
            case "arrays": arrays(n[0], n[1], n[2]); break;
            case "classes": repeat(n[0], () -> KEPT.add(new Loader().define())); break;
            case "compile": repeat(n[0], Problems::compile); break;
            case "buffers": repeat(n[0], () -> KEPT.add(ByteBuffer.allocateDirect(MIB))); break;
            case "dropped-buffers": repeat(n[0], () -> sink = ByteBuffer.allocateDirect(MIB)); break;
            case "weak": repeat(n[0], () -> weak(n[1])); break;
            case "finalizers": repeat(n[0], () -> { repeat(5000, Finalized::new); churn(16, 0, 10); }); break;
            case "rmi": KEPT.add(new Service()); UnicastRemoteObject.exportObject((Remote) KEPT.get(KEPT.size() - 1), 0); break;
            case "loop": background(1, Problems::countedLoop); break;
            case "deflate": background(n[0], Problems::deflate); break;
            case "threads": background(n[0], () -> Thread.sleep(100_000)); break;
            case "dumps": repeat(n[0], () -> { sink = Thread.getAllStackTraces(); churn(1, 0, 0); }); break;
            case "handover": handOver(n[0]); break;
            case "parallel": inParallel(n[0], () -> churn(n[1], n[2], 0)); break;
            default: throw new IllegalArgumentException(step);
        }
    }

    static Node tree(int nodes) {
        if (nodes == 0) return null;
        Node node = new Node();
        node.left = tree(nodes / 2);
        node.right = tree((nodes - 1) / 2);
        return node;
    }

    static void churn(int mib, int liveKib, int restMs) throws InterruptedException {
        Object[] recent = new Object[Math.max(1, liveKib / 16)];
        for (int i = 0; i < mib * 64; i++) {
            sink = recent[i % recent.length] = tree(16 * 1024 / NODE_BYTES);
            if (restMs > 0 && i % 512 == 511) Thread.sleep(restMs);
        }
    }

    /** Arrays of up to this many KiB, of which a few are live. */
    static void arrays(int count, int kib, int live) throws InterruptedException {
        Object[] recent = new Object[live];
        Random random = new Random(1);
        for (int i = 0; i < count; i++) {
            recent[random.nextInt(live)] = new byte[(kib / 2 + random.nextInt(kib / 2)) * 1024];
            sink = tree(4096);
        }
    }

    static void compile() throws Exception {
        java.lang.reflect.Method work = new Loader().define().getMethod("work", int.class);
        KEPT.add(work);
        for (int i = 0; i < 400; i++) total += (Integer) work.invoke(null, i);
    }

    static void weak(int count) throws InterruptedException {
        Object[] references = new Object[count];
        for (int i = 0; i < count; i++) references[i] = new WeakReference<>(new Object());
        churn(100, 0, 0);
        sink = references;
    }

    static void countedLoop() {
        long x = total;
        for (int i = 0; i < 200_000_000; i++) x = x * 31 + (x >>> 7);
        total = x;
    }

    static void deflate() {
        byte[] in = new byte[MIB / 4], out = new byte[MIB / 2];
        new Random(1).nextBytes(in);
        Deflater deflater = new Deflater(9);
        deflater.setInput(in);
        deflater.finish();
        deflater.deflate(out);
        deflater.end();
    }

    /** Locks that one thread took first, and another takes next. */
    static void handOver(int count) throws Exception {
        ExecutorService other = Executors.newSingleThreadExecutor();
        Thread.sleep(100);
        for (int i = 0; i < count; i++) {
            Object lock = new Loader().define().getConstructor().newInstance();
            synchronized (lock) { total++; }
            other.submit(() -> { synchronized (lock) { total++; } }).get();
        }
    }

    static void repeat(int times, Task task) throws Exception {
        for (int i = 0; i < times; i++) task.run();
    }

    static Thread start(Task task) {
        Thread thread = new Thread(() -> {
            try {
                task.run();
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        });
        thread.start();
        return thread;
    }

    static void background(int threads, Task task) {
        for (int i = 0; i < threads; i++) start(() -> repeat(Integer.MAX_VALUE, task));
    }

    static void inParallel(int count, Task task) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) threads.add(start(task));
        for (Thread thread : threads) thread.join();
    }
}
