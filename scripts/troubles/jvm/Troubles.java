import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Map;
import java.util.TreeMap;

/**
 * Runs a troubled task and then its mended twin, each on a thread of its own, and prints how many
 * times as much CPU time the first takes. The arguments are kinds of finding, by default all.
 */
public class Troubles {
    /** Does one small round of work. */
    interface Task {
        long run(boolean mended) throws Exception;
    }

    static final long CPU_NANOS = Long.getLong("millis", 1200) * 1_000_000;
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static volatile long sink;

    public static void main(String[] args) throws Exception {
        Map<String, Task> tasks = new TreeMap<>();
        Containers.addTo(tasks);
        Text.addTo(tasks);
        Services.addTo(tasks);
        for (String kind : args.length > 0 ? args : tasks.keySet().toArray(new String[0])) {
            double troubled = nanosPerRound(tasks.get(kind), "troubled-" + kind, false);
            double mended = nanosPerRound(tasks.get(kind), "mended-" + kind, true);
            System.out.println(kind + " " + Math.round(10 * troubled / mended) / 10.0);
        }
    }

    static double nanosPerRound(Task task, String threadName, boolean mended) throws Exception {
        double[] result = new double[1];
        Thread thread = new Thread(() -> result[0] = repeat(task, mended), threadName);
        thread.start();
        thread.join();
        return result[0];
    }

    /** The first half of the time is warm-up. */
    static double repeat(Task task, boolean mended) {
        try {
            while (THREADS.getCurrentThreadCpuTime() < CPU_NANOS / 2) sink += task.run(mended);
            long start = THREADS.getCurrentThreadCpuTime();
            long rounds = 0;
            do {
                sink += task.run(mended);
                rounds++;
            } while (THREADS.getCurrentThreadCpuTime() < CPU_NANOS);
            return (double) (THREADS.getCurrentThreadCpuTime() - start) / rounds;
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
