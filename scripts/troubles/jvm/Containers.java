import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;

/** Troubles with collections and arrays. */
class Containers {
    record Cell(int row, int column) {}

    record Clashing(int row, int column) {
        @Override
        public int hashCode() {
            return row ^ column;
        }
    }

    static final List<Integer> NUMBERS = IntStream.range(0, 4000).boxed().toList();

    static void addTo(Map<String, Troubles.Task> tasks) {
        tasks.put("list-searched", Containers::visit);
        tasks.put("linked-list-indexed", Containers::sumByIndex);
        tasks.put("map-values-searched", Containers::assignSeats);
        tasks.put("queue-searched", Containers::cancelTimers);
        tasks.put("size-counted", Containers::drain);
        tasks.put("hash-collisions", Containers::fillGrid);
        tasks.put("copy-on-write", Containers::register);
        tasks.put("list-removal", Containers::tickOff);
        tasks.put("boxing", Containers::sumSquares);
    }

    static long visit(boolean mended) {
        Collection<Cell> seen = mended ? new HashSet<>() : new ArrayList<>();
        for (int i = 0; i < 2000; i++) {
            Cell cell = new Cell(i % 61, i % 47);
            if (!seen.contains(cell)) seen.add(cell);
        }
        return seen.size();
    }

    static long sumByIndex(boolean mended) {
        List<Integer> list = mended ? new ArrayList<>(NUMBERS) : new LinkedList<>(NUMBERS);
        long sum = 0;
        for (int i = 0; i < list.size(); i++) sum += list.get(i);
        return sum;
    }

    static long assignSeats(boolean mended) {
        Map<Integer, Integer> seats = new HashMap<>();
        Set<Integer> taken = new HashSet<>();
        for (Integer seat : NUMBERS) {
            if (mended ? taken.add(seat) : !seats.containsValue(seat)) seats.put(seat, seat);
        }
        return seats.size();
    }

    static long cancelTimers(boolean mended) {
        Collection<Integer> due = mended ? new TreeSet<>(NUMBERS) : new PriorityQueue<>(NUMBERS);
        for (int i = NUMBERS.size() - 1; i >= 100; i--) due.remove(NUMBERS.get(i));
        return due.size();
    }

    static long drain(boolean mended) {
        Queue<Integer> queue = new ConcurrentLinkedQueue<>(NUMBERS);
        long sum = 0;
        while (mended ? !queue.isEmpty() : queue.size() > 0) sum += queue.poll();
        return sum;
    }

    static long fillGrid(boolean mended) {
        Map<Object, String> grid = new HashMap<>();
        for (int i = 0; i < 10_000; i++) {
            grid.put(mended ? new Cell(i / 100, i % 100) : new Clashing(i / 100, i % 100), "free");
        }
        return grid.size();
    }

    static long register(boolean mended) {
        List<Integer> listeners = new CopyOnWriteArrayList<>();
        for (int round = 0; round < 3; round++) {
            if (mended) listeners.addAll(NUMBERS);
            else for (Integer number : NUMBERS) listeners.add(number);
        }
        return listeners.size();
    }

    static long tickOff(boolean mended) {
        Collection<Integer> open = mended ? new LinkedHashSet<>(NUMBERS) : new ArrayList<>(NUMBERS);
        for (int i = NUMBERS.size() - 1; i >= 100; i--) open.remove(NUMBERS.get(i));
        return open.size();
    }

    static long sumSquares(boolean mended) {
        if (mended) return LongStream.range(0, 100_000).map(x -> x * x).sum();
        return Stream.iterate(0L, x -> x + 1).limit(100_000).map(x -> x * x).reduce(0L, Long::sum);
    }
}
