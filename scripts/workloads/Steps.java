import bsh.Interpreter;
import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import com.github.javaparser.JavaParser;
import com.jcraft.jzlib.DeflaterOutputStream;
import com.jcraft.jzlib.InflaterInputStream;
import dk.brics.automaton.RegExp;
import dk.brics.automaton.RunAutomaton;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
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
import net.minidev.json.JSONValue;
import ognl.Ognl;
import org.apache.pdfbox.pdmodel.PDDocument;
import org.apache.pdfbox.pdmodel.PDPage;
import org.codehaus.janino.ExpressionEvaluator;
import org.htmlcleaner.HtmlCleaner;
import org.htmlcleaner.PrettyXmlSerializer;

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

    static List<Step> automaton() {
        var words = new RunAutomaton(new RegExp("[a-z]+\\@[a-z.]+|[0-9]{4}").toAutomaton());
        String text = TEXT.repeat(10);
        Step find = round -> {
            long found = 0;
            for (var matcher = words.newMatcher(text); matcher.find(); ) found++;
            return found;
        };
        return List.of(round -> new RegExp("(a|b)*a(a|b){6}").toAutomaton().getNumberOfStates(), find);
    }

    static List<Step> beanshell() throws Exception {
        var shell = new Interpreter();
        shell.eval("int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }");
        String source = "name = \"row \" + Math.max(3, 7);".repeat(30) + "name.length();";
        return List.of(round -> (int) shell.eval("fib(12)"), round -> (int) shell.eval(source));
    }

    static List<Step> htmlcleaner() {
        String page = "<div class=row><p>tea &amp; <b>cake<li>for two</div>".repeat(100);
        var cleaner = new HtmlCleaner();
        var tree = cleaner.clean(page);
        var printer = new PrettyXmlSerializer(cleaner.getProperties());
        return List.of(round -> cleaner.clean(page).getAllElements(true).length, round -> printer.getAsString(tree).length());
    }

    static List<Step> janino() {
        Step compile = round -> {
            var evaluator = new ExpressionEvaluator();
            evaluator.cook("Math.max(" + round + ", 7) * String.valueOf(3.5).length()");
            return (int) evaluator.evaluate(new Object[0]);
        };
        Step parse = round -> {
            var scanner = new org.codehaus.janino.Scanner(null, new java.io.StringReader("price * count + ".repeat(100) + "1"));
            return ExpressionEvaluator.guessParameterNames(scanner).length;
        };
        return List.of(compile, parse);
    }

    static List<Step> javaparser() {
        String source = "class Shop {" + "int sum(int[] all) { int sum = 0; for (int one : all) sum += Math.abs(one); return sum; }".repeat(20) + "}";
        var tree = new JavaParser().parse(source).getResult().get();
        return List.of(round -> new JavaParser().parse(source).getProblems().size(), round -> tree.toString().length());
    }

    static List<Step> jsonsmart() throws Exception {
        String text = "[" + "{\"id\": 7, \"name\": \"tea, cake\", \"sizes\": [1.5, 3]},".repeat(100) + "null]";
        Object tree = JSONValue.parseWithException(text);
        return List.of(round -> ((List<?>) JSONValue.parse(text)).size(), round -> JSONValue.toJSONString(tree).length());
    }

    static byte[] deflate(byte[] bytes) throws Exception {
        var packed = new ByteArrayOutputStream();
        try (var stream = new DeflaterOutputStream(packed)) {
            stream.write(bytes);
        }
        return packed.toByteArray();
    }

    static List<Step> jzlib() throws Exception {
        byte[] bytes = new Random(1).ints(8000, 0, 500).mapToObj(NAMES::get).toList().toString().getBytes();
        byte[] packed = deflate(bytes);
        Step inflate = round -> new InflaterInputStream(new ByteArrayInputStream(packed)).readAllBytes().length;
        return List.of(round -> deflate(bytes).length, inflate);
    }

    static List<Step> kryo() {
        var kryo = new Kryo();
        List<Object> rows = new ArrayList<>();
        for (String name : NAMES) rows.add(new HashMap<>(Map.of("name", name, "size", name.length())));
        var packed = new Output(1 << 16);
        Step write = round -> {
            packed.clear();
            kryo.writeClassAndObject(packed, rows);
            return packed.position();
        };
        return List.of(write, round -> ((List<?>) kryo.readClassAndObject(new Input(packed.toBytes()))).size());
    }

    static List<Step> ognl() throws Exception {
        String source = "names.{? #this.length() > 6}.{#this.toUpperCase()}.size()";
        Object expression = Ognl.parseExpression(source);
        Step parse = round -> Ognl.parseExpression((source + " + ").repeat(20) + "1").toString().length();
        return List.of(round -> (int) Ognl.getValue(expression, Map.of("names", NAMES)), parse);
    }

    static List<Step> pdfbox() {
        var file = new ByteArrayOutputStream();
        Step write = round -> {
            file.reset();
            try (var book = new PDDocument()) {
                for (int page = 0; page < 200; page++) book.addPage(new PDPage());
                book.save(file);
            }
            return file.size();
        };
        Step read = round -> {
            try (var book = PDDocument.load(file.toByteArray())) {
                return book.getNumberOfPages();
            }
        };
        return List.of(write, read);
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
