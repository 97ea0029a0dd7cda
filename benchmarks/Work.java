import java.util.HashMap;
import java.util.Map;

/** Allocates and computes as fast as it can, 40 frames deep. For each byte of input, it prints how much it has done. */
public class Work {
    static volatile long done;

    static int step(int depth) {
        if (depth > 0) return step(depth - 1) + 1;
        Map<String, byte[]> rows = new HashMap<>();
        for (int n = 0; n < 200; n++) rows.put("row " + n, new byte[16 + n % 64]);
        return rows.size();
    }

    public static void main(String[] words) throws Exception {
        Thread worker = new Thread(() -> { while (true) done += 1 + (step(40) == 0 ? 1 : 0); }, "worker");
        worker.setDaemon(true);
        worker.start();
        while (System.in.read() >= 0) System.out.println(done);
    }
}
