import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.Random;

/**
 * Keeps a third of what it allocates for a while, so that every kind of collection happens. It runs on Java 8.
 * After a line on its input, it prints each collector's name, count and milliseconds, and exits.
 *
 * <pre>java Survivors MEGABYTES KILOBYTES_KEPT</pre>
 */
public class Survivors {
    static volatile Object latest;

    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[0]) * 1024;
        Object[] kept = new Object[Integer.parseInt(arguments[1])];
        Random random = new Random(1);
        for (int done = 0; done < count; done++) {
            latest = new byte[1000];
            if (done % 3 == 0) kept[random.nextInt(kept.length)] = latest;
            if (done % 20_000 == 0) latest = new byte[1_500_000];
            if (done % 1024 == 0) Thread.sleep(5);
            if (done == count / 10 * 9) System.gc();
        }
        System.in.read();
        for (GarbageCollectorMXBean each : ManagementFactory.getGarbageCollectorMXBeans()) {
            System.out.println(each.getName() + "," + each.getCollectionCount() + "," + each.getCollectionTime());
        }
    }
}
