import java.util.*;
import java.util.concurrent.*;

/** A cache that replaces its entries and does not grow. With "map" or "chain", a smaller leak beside it. */
public class Holding {
    static final class Catalogue {
        static final Map<Integer, Product> PRODUCTS = new HashMap<>();
    }

    static final class Audit {
        static final Map<Long, Receipt> RECEIPTS = new ConcurrentHashMap<>();
        static volatile Receipt latest;
    }

    static final class Product {
        final byte[] picture = new byte[1000];
    }

    static final class Receipt {
        final String card;
        final byte[] lines = new byte[400];
        Receipt previous;

        Receipt(String card) {
            this.card = card;
        }
    }

    static final class Uninitialised {
        static final Object VALUE = announce();

        static Object announce() {
            System.out.println("a class was initialised");
            return "";
        }
    }

    static String password;

    /** The arguments are the kind of leak, and the number of products. */
    public static void main(String[] arguments) throws Exception {
        password = new StringBuilder("terces-detnalp").reverse().toString();
        Class.forName("Holding$Uninitialised", false, Holding.class.getClassLoader()).getDeclaredFields();
        int products = Integer.parseInt(arguments[1]);
        for (int n = 0; n < products; n++) Catalogue.PRODUCTS.put(n, new Product());
        System.out.println("ready");
        for (long n = 0; ; n++) {
            Catalogue.PRODUCTS.put((int) (n % products), new Product());
            Receipt receipt = new Receipt(password + n);
            if (arguments[0].equals("map")) Audit.RECEIPTS.put(n, receipt);
            if (arguments[0].equals("chain")) {
                receipt.previous = Audit.latest;
                Audit.latest = receipt;
            }
            if (n % 20 == 0) Thread.sleep(10);
        }
    }
}
