import java.math.BigInteger;
import java.util.*;
import javax.tools.ToolProvider;

/**
 * Small programs whose objects live in different ways, for checking what-if.
 *
 * <pre>java Shapes.java SHAPE THOUSANDS_OF_STEPS SIZE
 * java Shapes.java compile TIMES JAVAC_ARGUMENT...</pre>
 */
public class Shapes {
    static final SplittableRandom random = new SplittableRandom(1);
    static volatile Object sink;

    record Node(Node left, Node right) {
        static Node tree(int depth) {
            return depth == 0 ? new Node(null, null) : new Node(tree(depth - 1), tree(depth - 1));
        }
    }

    static int skewed(int limit) {
        return (int) (limit * Math.pow(random.nextDouble(), 4));
    }

    /** A cache of SIZE entries, some of them popular. */
    static void lru(int steps, int size) {
        Map<String, byte[]> cache = new LinkedHashMap<>(16, 0.75f, true) {
            protected boolean removeEldestEntry(Map.Entry<String, byte[]> eldest) {
                return size() > size;
            }
        };
        for (int n = 0; n < steps; n++) {
            byte[] value = cache.computeIfAbsent("key" + skewed(3 * size), key -> new byte[100 + random.nextInt(900)]);
            sink = Arrays.copyOf(value, 2 * value.length);
        }
    }

    /** One long-lived tree of depth SIZE, then short-lived ones that get deeper. */
    static void trees(int steps, int size) {
        Node lasting = Node.tree(size);
        for (int depth = 6; depth <= size; depth += 3) {
            for (int n = 0; n < steps >> depth; n++) sink = Node.tree(depth);
        }
        sink = lasting;
    }

    /** Counts the words of made-up lines, and starts again after SIZE different ones. */
    static void strings(int steps, int size) {
        Map<String, Integer> counts = new HashMap<>();
        for (int n = 0; n < steps; n++) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < 8; i++) line.append("word").append(skewed(i == 0 ? 4 * size : 500)).append(' ');
            for (String word : line.toString().toUpperCase().split(" ")) counts.merge(word, 1, Integer::sum);
            if (counts.size() > size) counts = new HashMap<>();
        }
    }

    /** Three times: loads SIZE rows, queries them, and drops them. */
    static void phases(int steps, int size) {
        for (int round = 0; round < 3; round++) {
            List<long[]> rows = new ArrayList<>();
            for (int n = 0; n < steps / 3; n++) {
                if (rows.size() < size) rows.add(new long[10 + random.nextInt(40)]);
                sink = Arrays.copyOf(rows.get(random.nextInt(rows.size())), 100);
            }
        }
    }

    /** Small messages that wait in a queue of SIZE, and large buffers that are dropped at once. */
    static void buffers(int steps, int size) {
        Deque<byte[]> waiting = new ArrayDeque<>();
        for (int n = 0; n < steps; n++) {
            sink = new byte[n % 600 == 0 ? 65_536 << random.nextInt(6) : 600];
            if (n % 4 == 0) waiting.add(new byte[400]);
            if (waiting.size() > size) waiting.remove();
        }
    }

    /** A queue whose length swings between nothing and SIZE. */
    static void backlog(int steps, int size) {
        Deque<Object> waiting = new ArrayDeque<>();
        for (int n = 0; n < steps; n++) {
            sink = new byte[800];
            waiting.add(List.of(new byte[100 + random.nextInt(200)], "job " + n));
            while (waiting.size() > size * Math.abs(Math.sin(7.0 * n / steps))) waiting.remove();
        }
    }

    /** The last SIZE large images are kept, among small garbage. */
    static void images(int steps, int size) {
        int[][] recent = new int[size][];
        for (int n = 0; n < steps; n++) {
            sink = BigInteger.valueOf(n).shiftLeft(3000).add(BigInteger.ONE);
            if (n % 1500 == 0) recent[n / 1500 % size] = new int[30_000 + random.nextInt(200_000)];
        }
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[1]);
        if (args[0].equals("compile")) {
            for (int n = 0; n < count; n++) {
                ToolProvider.getSystemJavaCompiler().run(null, null, null, Arrays.copyOfRange(args, 2, args.length));
            }
        } else {
            Shapes.class.getDeclaredMethod(args[0], int.class, int.class).invoke(null, 1000 * count, Integer.parseInt(args[2]));
        }
    }
}
