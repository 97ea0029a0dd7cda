import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

/** A small service for the README's example: it never forgets an order, and builds its invoices wastefully. */
public class Shop {
    static volatile Object sent;

    static class Audit {
        static final Map<Long, Order> ORDERS = new ConcurrentHashMap<>();
    }

    static class Order {
        final byte[] details = new byte[2000];
    }

    static class Invoice {
        static String render(int lines) {
            String text = "";
            for (int n = 0; n < lines; n++) text += "item " + n + "\n";
            return text;
        }
    }

    static void checkOut() {
        try {
            for (long id = 0; ; id++) {
                Audit.ORDERS.put(id, new Order());
                sent = Invoice.render(200);
                Thread.sleep(1);
            }
        } catch (InterruptedException stopped) {
            return;
        }
    }

    public static void main(String[] args) {
        new Thread(Shop::checkOut, "checkout").start();
    }
}
