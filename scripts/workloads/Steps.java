import com.ctc.wstx.stax.WstxInputFactory;
import com.ctc.wstx.stax.WstxOutputFactory;
import com.google.i18n.phonenumbers.PhoneNumberUtil;
import com.ibm.icu.text.Collator;
import com.ibm.icu.text.RuleBasedNumberFormat;
import com.univocity.parsers.csv.CsvParser;
import com.univocity.parsers.csv.CsvParserSettings;
import com.univocity.parsers.csv.CsvWriter;
import com.univocity.parsers.csv.CsvWriterSettings;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javassist.ClassPool;
import javassist.CtNewMethod;
import javax.xml.transform.stream.StreamSource;
import net.sf.saxon.s9api.Processor;
import org.bouncycastle.crypto.digests.SHA3Digest;
import org.bouncycastle.crypto.ec.CustomNamedCurves;
import org.ejml.simple.SimpleMatrix;
import org.stringtemplate.v4.ST;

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
    static final String ADDRESS_OR_MONTH = "(\\w+)@([\\w.]+)|\\d{4}-\\d\\d";
    static final String XML = "<rows>" + "<row id='7' size='3'><name>tea &amp; cake</name></row>".repeat(500) + "</rows>";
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
        Pattern pattern = Pattern.compile(ADDRESS_OR_MONTH);
        Step index = round -> {
            Map<String, Integer> sorted = new TreeMap<>();
            for (int key = 0; key < 500; key++) sorted.put(String.format("%x", key * 7919), key);
            return sorted.size();
        };
        Step power = round -> BigInteger.valueOf(round | 1 << 20).pow(500).toString().length();
        return List.of(round -> pattern.matcher(TEXT).results().count(), index, power);
    }

    static List<Step> bouncycastle() {
        var point = CustomNamedCurves.getByName("secp256r1").getG();
        byte[] bytes = TEXT.repeat(10).getBytes();
        Step hash = round -> {
            var digest = new SHA3Digest();
            digest.update(bytes, 0, bytes.length);
            return digest.doFinal(new byte[32], 0);
        };
        return List.of(round -> point.multiply(new BigInteger(255, new Random(round))).getEncoded(true).length, hash);
    }

    static List<Step> ejml() {
        var matrix = SimpleMatrix.random_DDRM(60, 60, -1, 1, new Random(1));
        return List.of(round -> matrix.svd().rank(), round -> (long) matrix.invert().mult(matrix).trace());
    }

    static List<Step> icu() {
        var speller = new RuleBasedNumberFormat(Locale.GERMAN, RuleBasedNumberFormat.SPELLOUT);
        var collator = Collator.getInstance(Locale.FRENCH);
        Step spell = round -> IntStream.range(0, 300).map(number -> speller.format(number * 7919).length()).sum();
        return List.of(spell, round -> NAMES.stream().sorted(collator).toList().size());
    }

    static List<Step> javassist() {
        String source = "public int sum(int[] all) { int sum = 0; for (int i = 0; i < all.length; i++) sum += Math.abs(all[i]); return sum; }";
        var pool = new ClassPool(true);
        Step compile = round -> {
            var made = pool.makeClass("Made");
            for (int method = 0; method < 10; method++) made.addMethod(CtNewMethod.make(source.replace("sum", "sum" + method), made));
            made.detach();
            return made.toBytecode().length;
        };
        return List.of(compile, round -> new ClassPool(true).get("java.util.HashMap").getRefClasses().size());
    }

    static List<Step> phonenumber() throws Exception {
        var phones = PhoneNumberUtil.getInstance();
        Step check = round -> {
            long valid = 0;
            for (int line = 100; line < 200; line++) valid += phones.isValidNumber(phones.parse("020 7946 0" + line, "GB")) ? 1 : 0;
            return valid;
        };
        var number = phones.parse("+1 202 555 0143", "US");
        return List.of(check, round -> IntStream.range(0, 200).map(line -> phones.formatOutOfCountryCallingNumber(number, "DE").length()).sum());
    }

    static List<Step> re2j() {
        var pattern = com.google.re2j.Pattern.compile(ADDRESS_OR_MONTH);
        Step compile = round -> NAMES.stream().limit(200).mapToInt(name -> com.google.re2j.Pattern.compile(name + "(s|es)?").groupCount()).sum();
        return List.of(round -> pattern.matcher(TEXT).replaceAll("$1").length(), compile);
    }

    static List<Step> saxon() throws Exception {
        var saxon = new Processor(false);
        var tree = saxon.newDocumentBuilder().build(new StreamSource(new StringReader(XML)));
        var query = saxon.newXPathCompiler().compile("for $row in //row[@size > 2] return upper-case(concat($row/name, $row/@id))").load();
        query.setContextItem(tree);
        return List.of(round -> query.evaluate().size(), round -> tree.toString().length());
    }

    static List<Step> stringtemplate() {
        String source = "<names:{name | <i>. <if(name)><name><else>none<endif>}; separator=\", \">";
        var template = new ST(source).add("names", NAMES);
        return List.of(round -> template.render().length(), round -> new ST(source.repeat(5)).add("names", "one").render().length());
    }

    static List<Step> univocity() {
        String text = "7,\"tea, cake\",2024-05-17,3.50\n".repeat(2000);
        var parser = new CsvParser(new CsvParserSettings());
        var rows = parser.parseAll(new StringReader(text));
        Step write = round -> new CsvWriter(new CsvWriterSettings()).writeStringRowsToString(rows).size();
        return List.of(write, round -> parser.parseAll(new StringReader(text)).size());
    }

    static List<Step> woodstox() {
        var input = new WstxInputFactory();
        var output = new WstxOutputFactory();
        Step read = round -> {
            long events = 0;
            for (var reader = input.createXMLEventReader(new StringReader(XML)); reader.hasNext(); reader.nextEvent()) events++;
            return events;
        };
        Step write = round -> {
            var text = new StringWriter();
            var writer = output.createXMLStreamWriter(text);
            for (String name : NAMES) {
                writer.writeStartElement("row");
                writer.writeAttribute("name", name);
            }
            writer.close();
            return text.getBuffer().length();
        };
        return List.of(read, write);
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
