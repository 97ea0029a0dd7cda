import java.io.File;
import java.util.*;

import com.ibm.dtfj.image.*;
import com.ibm.dtfj.java.*;

/** CountPhd FILE: objects and bytes for each class, by OpenJ9's own reader. */
public class CountPhd {
    public static void main(String[] args) throws Exception {
        ImageFactory factory = (ImageFactory) Class.forName("com.ibm.dtfj.phd.PHDImageFactory").getConstructor().newInstance();
        ImageAddressSpace space = (ImageAddressSpace) factory.getImage(new File(args[0])).getAddressSpaces().next();
        JavaRuntime runtime = (JavaRuntime) space.getCurrentProcess().getRuntimes().next();
        Map<String, long[]> totals = new TreeMap<>();
        for (Iterator<?> objects = ((JavaHeap) runtime.getHeaps().next()).getObjects(); objects.hasNext(); ) {
            JavaObject object = (JavaObject) objects.next();
            long[] total = totals.computeIfAbsent(object.getJavaClass().getName(), name -> new long[2]);
            total[0]++;
            total[1] += object.getSize();
        }
        totals.forEach((name, total) -> System.out.println(name + " " + total[0] + " " + total[1]));
    }
}
