import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.PatternLayout;
import ch.qos.logback.classic.spi.LoggingEvent;
import com.googlecode.javaewah.EWAHCompressedBitmap;
import com.jayway.jsonpath.JsonPath;
import java.io.ByteArrayInputStream;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.bcel.classfile.ClassParser;
import org.apache.bcel.generic.InstructionList;
import org.apache.oro.text.perl.Perl5Util;
import org.bson.Document;
import org.slf4j.LoggerFactory;
import org.w3c.tidy.Tidy;

/**
 * The JVM programs of scripts/false-alarms: java Steps JOB ROUNDS [step|call|repeat].
 *
 * <p>A job is a few steps, done once a round. {@code step} gives the first of them 25% more work. {@code call} adds
 * other work, and {@code repeat} more of the first step, until the run is 10% longer. Those two come after the last
 * round: any earlier they would warm the rounds up, and add less. With 0 rounds it prints how many fill 5 s.
 */
public class Steps {
    interface Step {
        long run(int round) throws Exception;
    }

    record Line(String name, int count) {}

    static final String TEXT = "ann@example.org wrote on 2024-05-17, and then nothing for a while. ".repeat(100);
    static final String JSON = "{\"rows\": [" + "{\"id\": 7, \"name\": \"tea, cake\", \"sizes\": [1.5, 3]},".repeat(100) + "{}]}";
    static final List<String> NAMES = IntStream.range(0, 500).mapToObj(id -> "Row " + id * 7919 % 977).toList();

    static long scramble(long seed, int steps) {
        for (int step = 0; step < steps; step++) seed = (seed * 31 + step) % 1000003;
        return seed;
    }

    static List<Step> loop() {
        return List.of(round -> scramble(round, 400000), round -> ("" + round).repeat(500).split("1").length);
    }

    static List<Step> invoices() {
        List<Line> lines = new ArrayList<>();
        StringBuilder text = new StringBuilder();
        Map<String, Integer> stock = new HashMap<>();
        Step price = round -> {
            long total = 0;
            for (Line line : lines) total += scramble(line.count, 25);
            return total;
        };
        Step write = round -> {
            text.setLength(0);
            for (int line = 0; line < 2000; line++) text.append("item" + (round + line * 17) % 977 + ":" + line % 90 + ",");
            return text.length();
        };
        Step parse = round -> {
            lines.clear();
            for (String line : text.toString().split(",")) lines.add(new Line(line.split(":")[0], Integer.parseInt(line.split(":")[1])));
            return lines.size();
        };
        Step store = round -> {
            lines.sort(Comparator.comparingInt(Line::count));
            for (Line line : lines) stock.merge(line.name, line.count, Integer::sum);
            return stock.size();
        };
        return List.of(price, write, parse, store);
    }

    static List<Step> library() {
        Pattern pattern = Pattern.compile("(\\w+)@([\\w.]+)|\\d{4}-\\d\\d");
        Step index = round -> {
            Map<String, Integer> sorted = new TreeMap<>();
            for (int key = 0; key < 500; key++) sorted.put(String.format("%x", key * 7919), key);
            return sorted.size();
        };
        Step power = round -> BigInteger.valueOf(round | 1 << 20).pow(500).toString().length();
        return List.of(round -> pattern.matcher(TEXT).results().count(), index, power);
    }

    static List<Step> bcel() throws Exception {
        byte[] bytes = Tidy.class.getResourceAsStream("Lexer.class").readAllBytes();
        var methods = new ClassParser(new ByteArrayInputStream(bytes), "Lexer").parse().getMethods();
        Step decode = round -> {
            long count = 0;
            for (var method : methods) count += new InstructionList(method.getCode().getCode()).getLength();
            return count;
        };
        return List.of(decode, round -> new ClassParser(new ByteArrayInputStream(bytes), "Lexer").parse().getBytes().length);
    }

    static List<Step> bson() {
        var tree = Document.parse(JSON);
        return List.of(round -> Document.parse(JSON).size(), round -> tree.toJson().length());
    }

    static List<Step> javaewah() {
        int[] bits = new Random(1).ints(20000, 0, 4000000).sorted().toArray();
        var one = EWAHCompressedBitmap.bitmapOf(bits);
        var other = one.shift(77);
        return List.of(round -> one.or(other).cardinality(), round -> EWAHCompressedBitmap.bitmapOf(bits).sizeInBytes());
    }

    static List<Step> jsonpath() {
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.OFF);
        var tree = JsonPath.parse(JSON);
        Step filter = round -> tree.<List<?>>read("$.rows[?(@.id > 3)].name").size();
        return List.of(filter, round -> tree.<List<?>>read("$..sizes[0]").size());
    }

    static List<Step> jtidy() {
        String page = "<div class=row><p>tea &amp; <b>cake<li>for two</div>".repeat(50);
        var tidy = new Tidy();
        tidy.setErrout(new PrintWriter(StringWriter.nullWriter()));
        tidy.setForceOutput(true);
        Step clean = round -> {
            var out = new StringWriter();
            tidy.parse(new StringReader(page), out);
            return out.getBuffer().length();
        };
        return List.of(clean, round -> tidy.parseDOM(new StringReader(TEXT), null).getElementsByTagName("p").getLength());
    }

    static List<Step> logback() {
        var context = new LoggerContext();
        var logger = context.getLogger("shop.orders.Cart");
        var layout = new PatternLayout();
        layout.setContext(context);
        layout.setPattern("%d %-5level [%thread] %logger{12} %msg%n");
        layout.start();
        Step lines = round -> NAMES.stream()
                .mapToLong(name -> layout.doLayout(new LoggingEvent("", logger, Level.INFO, "sold {}", null, new Object[] {name})).length())
                .sum();
        Step traces = round -> NAMES.stream().limit(20)
                .mapToLong(name -> layout.doLayout(new LoggingEvent("", logger, Level.WARN, name, new Exception(name), null)).length())
                .sum();
        return List.of(lines, traces);
    }

    static List<Step> oro() {
        var perl = new Perl5Util();
        Step replace = round -> perl.substitute("s/(\\w+)@([\\w.]+)/$2 of $1/g", TEXT).length();
        return List.of(replace, round -> NAMES.stream().filter(name -> perl.match("/w \\d+7$/", name)).count());
    }

    static long audit(int round) {
        return new Random(round).ints(2000).sorted().findFirst().orElse(0);
    }

    public static void main(String[] arguments) throws Exception {
        long began = System.nanoTime();
        @SuppressWarnings("unchecked")
        List<Step> steps = (List<Step>) Steps.class.getDeclaredMethod(arguments[0]).invoke(null);
        int rounds = Integer.parseInt(arguments[1]);
        String slowdown = arguments.length > 2 ? arguments[2] : "";
        long sink = 0;
        int round = 0;
        for (; rounds == 0 ? System.nanoTime() - began < 5e9 : round < rounds; round++) {
            for (Step step : steps) sink += step.run(round);
            if (slowdown.equals("step") && round % 4 == 0) sink += steps.get(0).run(round);
        }
        if (slowdown.equals("call") || slowdown.equals("repeat")) {
            long end = System.nanoTime() + (System.nanoTime() - began) / 10;
            for (int extra = round; System.nanoTime() < end; extra++) {
                sink += slowdown.equals("call") ? audit(extra) : steps.get(0).run(extra);
            }
        }
        System.out.println(round + " " + sink);
    }
}
