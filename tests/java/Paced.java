import java.lang.management.ManagementFactory;
import java.util.concurrent.locks.LockSupport;

/**
 * Allocates arrays of one size at a set rate, until it is ended. It runs on Java 8 too.
 *
 * <pre>java Paced ARRAY_BYTES MIB_PER_SECOND [KEPT_MIB=8] [SECONDS_BETWEEN_SYSTEM_GCS=0, for none]</pre>
 *
 * It prints "ready", and then lines of the time in milliseconds, the bytes that ThreadMXBean says it has
 * allocated, and the bytes of heap in use.
 */
public class Paced {
    static final int MIB = 1 << 20;
    static final long REPORT_EVERY_MS = 50;

    static volatile byte[] latest;

    public static void main(String[] words) {
        int size = Integer.parseInt(words[0]);
        double bytesPerNano = Double.parseDouble(words[1]) * MIB / 1e9;
        long keptBytes = (words.length > 2 ? Long.parseLong(words[2]) : 8) * MIB;
        long collectEveryMs = words.length > 3 ? (long) (Double.parseDouble(words[3]) * 1000) : 0;
        byte[][] kept = new byte[(int) Math.max(1, keptBytes / size)][];
        com.sun.management.ThreadMXBean threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        Runtime runtime = Runtime.getRuntime();
        System.out.println("ready");
        long began = System.nanoTime(), reported = 0, collected = System.currentTimeMillis();
        for (long done = 0; ; done++) {
            latest = kept[(int) (done % kept.length)] = new byte[size];
            long now = System.currentTimeMillis();
            if (now - reported >= REPORT_EVERY_MS) {
                reported = now;
                long allocated = threads.getThreadAllocatedBytes(Thread.currentThread().getId());
                System.out.println(now + " " + allocated + " " + (runtime.totalMemory() - runtime.freeMemory()));
            }
            if (collectEveryMs > 0 && now - collected >= collectEveryMs) {
                collected = now;
                System.gc();
            }
            long earlyNanos = began + (long) ((done + 1) * size / bytesPerNano) - System.nanoTime();
            if (earlyNanos > 2_000_000) LockSupport.parkNanos(earlyNanos);
        }
    }
}
