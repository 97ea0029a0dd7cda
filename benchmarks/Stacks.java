import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/** Records itself until the recording has args[1] bytes. It allocates below many different deep stacks. */
public class Stacks {
    static volatile Object sink;
    static int routes;

    static void step(long route, int depth) {
        long next = route * 6364136223846793005L + 1442695040888963407L;
        if (depth == 0) {
            sink = next < 0 ? new byte[900] : new StringBuilder(200).append(next).toString().split("7");
            return;
        }
        switch ((int) (next >>> 61)) {
            case 0: Orders.load(next, depth); break;
            case 1: Orders.price(next, depth); break;
            case 2: Orders.save(next, depth); break;
            case 3: Json.parse(next, depth); break;
            case 4: Json.write(next, depth); break;
            case 5: Http.filter(next, depth); break;
            case 6: Http.route(next, depth); break;
            default: Http.reply(next, depth);
        }
    }

    static class Orders {
        static void load(long route, int depth) { step(route, depth - 1); }
        static void price(long route, int depth) { step(route, depth - 1); }
        static void save(long route, int depth) { step(route, depth - 1); }
    }

    static class Json {
        static void parse(long route, int depth) { step(route, depth - 1); }
        static void write(long route, int depth) { step(route, depth - 1); }
    }

    static class Http {
        static void filter(long route, int depth) { step(route, depth - 1); }
        static void route(long route, int depth) { step(route, depth - 1); }
        static void reply(long route, int depth) { step(route, depth - 1); }
    }

    /** Arguments: the file, its size, and the number of different routes through the code. */
    public static void main(String[] args) throws Exception {
        routes = Integer.parseInt(args[2]);
        try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
            recording.enable("jdk.ObjectAllocationSample").with("throttle", "off");
            recording.start();
            for (int i = 0; i < 2; i++) {
                Thread worker = new Thread(Stacks::work, "worker-" + i);
                worker.setDaemon(true);
                worker.start();
            }
            while (recording.getSize() < Long.parseLong(args[1])) Thread.sleep(100);
            recording.stop();
            recording.dump(Path.of(args[0]));
        }
    }

    static void work() {
        while (true) {
            int route = ThreadLocalRandom.current().nextInt(routes);
            step(route, 10 + route % 25);
        }
    }
}
