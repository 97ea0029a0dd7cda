import java.nio.file.*;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Stream;
import jdk.jfr.Recording;

/** Writes the flight recordings in tests/data/flight. They hold no environment, property or path. */
public class Recorded {
    static volatile Object sink;
    static volatile double total;

    static void big() { sink = new byte[4000]; }
    static void small() { sink = Arrays.copyOf(new long[0], 123); }
    static void deep(int depth) { if (depth > 0) deep(depth - 1); else burn(); }
    static void burn() { double x = 0; for (int i = 1; i < 400_000; i++) x += Math.sqrt(i) % 3; total = x; }
    static void nap(int ms) { try { Thread.sleep(ms); } catch (InterruptedException e) { } }

    static void start(String name, Runnable work) {
        Thread thread = new Thread(() -> { while (true) work.run(); }, name);
        thread.setDaemon(true);
        thread.start();
    }

    /** Allocates 400 MB before the recording, and one array in it. */
    static void early() {
        for (int i = 0; i < 400; i++) sink = new byte[1_000_000];
        start("allocator-\u00e9\u4e16\ud83d\ude00", () -> { for (int i = 0; i < 40; i++) { big(); small(); } nap(4); });
    }

    public static void main(String[] args) throws Exception {
        early();
        start("burner", () -> { deep(80); burn(); nap(1); });
        try {
            Runnable work = () -> { while (true) { burn(); for (int i = 0; i < 100; i++) big(); nap(5); } };
            Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
        } catch (NoSuchMethodException beforeJava21) { }
        Recording all = new Recording();
        for (String name : ("GarbageCollection GCPhasePause GCHeapSummary G1HeapSummary PSHeapSummary MetaspaceSummary"
                + " G1GarbageCollection YoungGarbageCollection ObjectAllocationSample ObjectAllocationInNewTLAB"
                + " ObjectAllocationOutsideTLAB").split(" ")) all.enable("jdk." + name).with("throttle", "100/s");
        for (String name : "JVMInformation GCConfiguration GCHeapConfiguration".split(" "))
            all.enable("jdk." + name).with("period", "beginChunk");
        for (String name : "ExecutionSample NativeMethodSample".split(" "))
            all.enable("jdk." + name).withPeriod(Duration.ofMillis(20));
        all.enable("jdk.CPULoad").withPeriod(Duration.ofMillis(500));
        all.start();
        sink = new int[2_000_000];
        nap(2500);
        try (Stream<Path> files = Files.walk(Paths.get("repository"))) {
            Files.copy(files.filter(Files::isRegularFile).findFirst().get(), Paths.get("unfinished.jfr"));
        }
        System.gc();
        // Another recording starts a new chunk.
        new Recording().start();
        nap(1000);
        all.stop();
        all.dump(Paths.get("whole.jfr"));
    }
}
