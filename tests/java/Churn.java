import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Allocates at a set rate, and prints "ready" when it begins.
 *
 * <pre>java Churn steady|leak|explicit [MEGABYTES=1000] [MB_PER_SECOND=200, or 0 for unpaced] [THREADS=2]</pre>
 *
 * The property churn.status is its exit status.
 */
public class Churn {
    static final class Order {
        final byte[] lines = new byte[1000];
    }

    static volatile Object latest;

    static void work(String scenario, long megabytes, double rate, boolean leader) {
        Order[] recent = new Order[512];
        List<Order> leaked = new ArrayList<>();
        long began = System.nanoTime();
        for (long done = 0; done < megabytes * 1024; done++) {
            Order order = new Order();
            latest = order;
            if (done % 16 == 0) {
                recent[(int) (done / 16 % recent.length)] = order;
                if (scenario.equals("leak")) leaked.add(order);
            }
            if (leader && scenario.equals("explicit") && done % (20 * 1024) == 1024) System.gc();
            if (rate > 0 && done % 128 == 0) {
                LockSupport.parkNanos(began + (long) (done / 1024.0 / rate * 1e9) - System.nanoTime());
            }
        }
        latest = List.of(recent, leaked);
    }

    public static void main(String[] words) throws InterruptedException {
        long megabytes = words.length > 1 ? Long.parseLong(words[1]) : 1000;
        double rate = words.length > 2 ? Double.parseDouble(words[2]) : 200;
        int count = words.length > 3 ? Integer.parseInt(words[3]) : 2;
        Thread[] threads = new Thread[count];
        for (int n = 0; n < count; n++) {
            boolean leader = n == 0;
            threads[n] = new Thread(() -> work(words[0], megabytes / count, rate / count, leader), "worker-" + n);
            threads[n].start();
        }
        System.out.println("ready");
        for (Thread thread : threads) thread.join();
        System.exit(Integer.getInteger("churn.status", 0));
    }
}
