import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A small, steady program for scripts/false-alarms. Its argument multiplies the work of {@code price}. */
public class Invoices {
    record Line(String name, int count) {}

    static String write(int seed) {
        StringBuilder text = new StringBuilder();
        for (int line = 0; line < 40; line++) {
            text.append("item").append((seed * 31 + line * 17) % 977).append(':').append((seed + line) % 90).append(',');
        }
        return text.toString();
    }

    static List<Line> parse(String text) {
        List<Line> lines = new ArrayList<>();
        for (String line : text.split(",")) {
            int colon = line.indexOf(':');
            lines.add(new Line(line.substring(0, colon), Integer.parseInt(line.substring(colon + 1))));
        }
        return lines;
    }

    static long price(Line[] lines, int rounds) {
        long total = 0;
        for (int step = 0; step < 10 * rounds; step++) {
            for (Line line : lines) total = (total * 31 + line.count + step) % 1000003;
        }
        return total;
    }

    static void store(List<Line> lines, Map<String, Integer> stock) {
        lines.sort(Comparator.comparingInt(Line::count));
        for (Line line : lines) stock.merge(line.name, line.count, Integer::sum);
    }

    public static void main(String[] arguments) {
        int rounds = Integer.parseInt(arguments[0]);
        Map<String, Integer> stock = new HashMap<>();
        long sum = 0;
        for (int seed = 0; seed < 150000; seed++) {
            List<Line> lines = parse(write(seed));
            sum += price(lines.toArray(new Line[0]), rounds);
            store(lines, stock);
        }
        System.out.println(sum + " " + stock.size());
    }
}
