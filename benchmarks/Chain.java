/** Chain MILLIONS: one linked list of that many million objects. Prints "ready" and waits. */
public class Chain {
    static Chain FIRST;
    Chain next;

    public static void main(String[] args) throws Exception {
        for (long n = (long) (Double.parseDouble(args[0]) * 1e6); n > 0; n--) {
            Chain link = new Chain();
            link.next = FIRST;
            FIRST = link;
        }
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }
}
