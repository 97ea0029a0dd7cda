import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A pool of 200 threads that serve requests one at a time. Each thread allocates between any two collections,
 * and none competes with the collector for a core, so pauses vary little.
 */
public class Threads {
    static final Object[] SESSIONS = new Object[20_000];
    static volatile Object sink;
    static int next;

    static void serve() {
        for (int n = 0; n < 100; n++) sink = new byte[1000];
        for (int n = 0; n < 20; n++) SESSIONS[next++ % SESSIONS.length] = new byte[100];
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(200);
        for (int n = 0; n < 15_000; n++) pool.submit(Threads::serve).get();
        pool.shutdown();
    }
}
