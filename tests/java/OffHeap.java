import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Uses memory outside the heap. Each argument starts one behaviour, as NAME or NAME=AMOUNT. */
public class OffHeap {
    static final int MIB = 1 << 20;
    static final int TICKS_PER_S = 10;
    static final List<Object> KEPT = Collections.synchronizedList(new ArrayList<>());
    static volatile Object dropped;
    static byte[] plugin;

    public static class Plugin {}

    static class Defining extends ClassLoader {
        Class<?> define() {
            return defineClass("OffHeap$Plugin", plugin, 0, plugin.length);
        }
    }

    static class PluginLoader extends Defining {}

    static class ScriptLoader extends Defining {}

    static class ModuleLoader extends Defining {}

    interface Step {
        void run(int tick) throws Exception;
    }

    public static void main(String[] arguments) throws Exception {
        try (InputStream in = OffHeap.class.getResourceAsStream("OffHeap$Plugin.class")) {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            for (int next; (next = in.read()) >= 0; ) out.write(next);
            plugin = out.toByteArray();
        }
        for (String argument : arguments) {
            String[] parts = argument.split("=");
            start(parts[0], parts.length > 1 ? Integer.parseInt(parts[1]) : 0);
        }
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }

    /** Amounts are loaders or MiB. Those of a leak or a churn are for each second. */
    static void start(String name, int amount) throws Exception {
        int loaders = amount / TICKS_PER_S, bytes = (int) ((long) amount * MIB / TICKS_PER_S);
        switch (name) {
            case "loaders":
                for (int n = 0; n < amount; n++) KEPT.add(new ModuleLoader().define());
                break;
            case "loader-leak":
                repeat(tick -> { for (int n = 0; n < loaders; n++) KEPT.add(new PluginLoader().define()); });
                break;
            case "loader-churn":
                repeat(tick -> { for (int n = 0; n < loaders; n++) dropped = new ScriptLoader().define(); });
                break;
            case "buffers":
                for (int n = 0; n < amount; n++) KEPT.add(ByteBuffer.allocateDirect(MIB));
                for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
                    if (pool.getName().equals("direct")) {
                        System.out.println("direct " + pool.getCount() + " " + pool.getMemoryUsed());
                    }
                }
                break;
            case "buffer-leak":
                repeat(tick -> KEPT.add(ByteBuffer.allocateDirect(bytes)));
                break;
            case "buffer-churn":
                repeat(tick -> dropped = ByteBuffer.allocateDirect(bytes));
                break;
            case "buffer-pool":
                repeat(tick -> { if (tick < amount) KEPT.add(ByteBuffer.allocateDirect(MIB)); });
                break;
            case "native-leak":
                Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
                field.setAccessible(true);
                Object unsafe = field.get(null);
                repeat(tick -> {
                    Object address = unsafe.getClass().getMethod("allocateMemory", long.class).invoke(unsafe, bytes);
                    unsafe.getClass().getMethod("setMemory", long.class, long.class, byte.class)
                        .invoke(unsafe, address, bytes, (byte) 1);
                });
                break;
            case "garbage":
                repeat(tick -> { for (int n = 0; n < bytes / 1024; n++) dropped = new byte[1008]; });
                break;
            case "collect":
                repeat(tick -> { if (tick % amount == amount - 1) System.gc(); });
                break;
            case "threads":
                for (int n = 0; n < amount; n++) repeat(tick -> Thread.sleep(Long.MAX_VALUE));
                break;
            default:
                throw new IllegalArgumentException(name);
        }
    }

    static void repeat(Step step) {
        new Thread(() -> {
            try {
                for (int tick = 0; ; tick++) {
                    step.run(tick);
                    Thread.sleep(1000 / TICKS_PER_S);
                }
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        }).start();
    }
}
