import java.io.ByteArrayInputStream;
import java.math.BigDecimal;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.*;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Document;

/**
 * Programs built on the JDK's libraries, for checking what-if.
 *
 * <pre>java Services.java SERVICE THOUSANDS_OF_STEPS SIZE</pre>
 *
 * With -Dcollect.ms=N it calls System.gc() at that interval, as a user would with jcmd.
 */
public class Services {
    static volatile Object sink;

    record Order(long id, BigDecimal price, String account, int[] fills) {}

    record Sale(String shop, String product, double amount) {}

    /** Parses XML documents, and keeps the last SIZE of every tenth. */
    static void documents(int steps, int size) throws Exception {
        SplittableRandom random = new SplittableRandom(1);
        DocumentBuilder parser = DocumentBuilderFactory.newInstance().newDocumentBuilder();
        Document[] recent = new Document[size];
        for (int n = 0; n < steps; n++) {
            StringBuilder text = new StringBuilder("<order>");
            for (int i = random.nextInt(30); i >= 0; i--) text.append("<item n='").append(i).append("'>").append(n).append("</item>");
            Document document = parser.parse(new ByteArrayInputStream((text + "</order>").getBytes()));
            sink = document.getDocumentElement().getTextContent();
            if (n % 10 == 0) recent[n / 10 % size] = document;
        }
    }

    /** An order book of SIZE orders, from which random ones are filled. */
    static void orders(int steps, int size) {
        SplittableRandom random = new SplittableRandom(1);
        TreeMap<Long, Order> book = new TreeMap<>();
        for (int n = 0; n < steps; n++) {
            sink = new char[400 + random.nextInt(400)];
            if (n % 3 > 0) continue;
            book.put(random.nextLong(), new Order(n, BigDecimal.valueOf(n, 2), "account" + n % 999, new int[16]));
            if (book.size() > size) book.remove(Objects.requireNonNullElse(book.ceilingKey(random.nextLong()), book.firstKey()));
        }
    }

    /** Two threads serve SIZE users. A session gains attributes until its user logs out. */
    static void sessions(int steps, int size) {
        Map<Integer, List<String>> sessions = new ConcurrentHashMap<>();
        IntStream.range(0, 2).parallel().forEach(id -> {
            SplittableRandom random = new SplittableRandom(id);
            for (int n = 0; n < steps / 2; n++) {
                int user = 2 * random.nextInt(size / 2) + id;
                sink = new byte[500 + random.nextInt(2000)];
                sessions.computeIfAbsent(user, key -> new ArrayList<>()).add("page/".repeat(12) + n);
                if (random.nextInt(8) == 0) sessions.remove(user);
            }
        });
    }

    /** Builds a table of SIZE sales once, then groups samples of it. */
    static void reports(int steps, int size) {
        SplittableRandom random = new SplittableRandom(1);
        List<Sale> sales = Stream.generate(() -> new Sale("shop" + random.nextInt(300), "product" + random.nextInt(9000), random.nextDouble()))
            .limit(size).toList();
        for (int n = 0; n < steps; n += 4000) {
            int from = random.nextInt(size - 4000);
            sink = sales.subList(from, from + 4000).stream().collect(
                Collectors.groupingBy(Sale::shop, Collectors.groupingBy(sale -> sale.product().toUpperCase(), Collectors.summarizingDouble(Sale::amount))));
        }
    }

    /** Indexes messages in segments of SIZE, and keeps the last four segments. */
    static void segments(int steps, int size) {
        SplittableRandom random = new SplittableRandom(1);
        Deque<Map<String, byte[]>> segments = new ArrayDeque<>();
        for (int n = 0; n < steps; n++) {
            if (n % size == 0) segments.add(new HashMap<>());
            if (segments.size() > 4) segments.remove();
            byte[] message = new byte[600 + random.nextInt(1200)];
            sink = message;
            segments.getLast().put("id-" + n, Arrays.copyOf(message, 120));
        }
    }

    /** Searches a graph of SIZE nodes, whose edges are replaced now and then. */
    static void routes(int steps, int size) {
        SplittableRandom random = new SplittableRandom(1);
        Map<Integer, List<Integer>> edges = new HashMap<>();
        for (int n = 0; n < steps; n++) {
            for (int i = 0; i < 4; i++) edges.put(random.nextInt(size), random.ints(6, 0, size).boxed().toList());
            Set<Integer> seen = new HashSet<>();
            Deque<Integer> next = new ArrayDeque<>(List.of(random.nextInt(size)));
            while (!next.isEmpty() && seen.size() < 40) {
                for (Integer to : edges.getOrDefault(next.remove(), List.of())) if (seen.add(to)) next.add(to);
            }
            sink = Arrays.copyOf(seen.toArray(), 1500);
        }
    }

    /** Renders pages, and caches every third until it expires, after up to SIZE steps. */
    static void pages(int steps, int size) {
        record Page(int expires, String html) {}
        SplittableRandom random = new SplittableRandom(1);
        Queue<Page> cached = new PriorityQueue<>(Comparator.comparingInt(Page::expires));
        for (int n = 0; n < steps; n++) {
            String html = "<p>" + ("row " + n).repeat(20 + random.nextInt(80)) + "</p>";
            sink = html.getBytes();
            if (n % 3 == 0) cached.add(new Page(n + random.nextInt(size), html));
            while (!cached.isEmpty() && cached.peek().expires() < n) cached.remove();
        }
    }

    /** Keeps a window of samples for each of SIZE sensors, and copies it to add one. */
    static void sensors(int steps, int size) {
        SplittableRandom random = new SplittableRandom(1);
        double[][] windows = new double[size][0];
        for (int n = 0; n < steps; n++) {
            int sensor = (int) (size * Math.pow(random.nextDouble(), 3));
            sink = new double[100 + random.nextInt(200)];
            windows[sensor] = Arrays.copyOf(windows[sensor], 20 + random.nextInt(60));
        }
    }

    /** Keeps the last SIZE mails, some with an attachment, and searches their text. */
    static void mail(int steps, int size) {
        record Mail(String subject, char[] text, byte[] attachment) {}
        SplittableRandom random = new SplittableRandom(1);
        LinkedList<Mail> inbox = new LinkedList<>();
        for (int n = 0; n < steps; n++) {
            Mail mail = new Mail("Re: " + n, new char[100 + random.nextInt(700)], new byte[n % 90 == 0 ? 30_000 : 0]);
            sink = new String(mail.text()).concat(mail.subject());
            if (n % 5 == 0) inbox.add(mail);
            if (inbox.size() > size) inbox.remove();
        }
    }

    /** Keeps SIZE accounts in a skip list, and replaces one with each transfer. */
    static void ledger(int steps, int size) {
        SplittableRandom random = new SplittableRandom(1);
        Map<Integer, BigDecimal[]> accounts = new java.util.concurrent.ConcurrentSkipListMap<>();
        for (int n = 0; n < steps; n++) {
            sink = new long[60 + random.nextInt(300)];
            if (n % 4 == 0) accounts.put(random.nextInt(size), new BigDecimal[] {BigDecimal.valueOf(n, 2), BigDecimal.valueOf(-n, 2)});
        }
    }

    /** Decodes frames, of which two threads each keep the last SIZE thumbnails. */
    static void frames(int steps, int size) {
        IntStream.range(0, 2).parallel().forEach(id -> {
            SplittableRandom random = new SplittableRandom(id);
            int[][] thumbnails = new int[size][];
            for (int n = 0; n < steps / 2; n++) {
                int[] frame = new int[1000 + random.nextInt(3000)];
                sink = frame;
                thumbnails[n % size] = Arrays.copyOf(frame, frame.length / 16);
            }
        });
    }

    public static void main(String[] args) throws Exception {
        Long period = Long.getLong("collect.ms");
        if (period != null) {
            new Timer(true).schedule(new TimerTask() {
                public void run() {
                    System.gc();
                }
            }, period, period);
        }
        Services.class.getDeclaredMethod(args[0], int.class, int.class).invoke(null, 1000 * Integer.parseInt(args[1]), Integer.parseInt(args[2]));
    }
}
