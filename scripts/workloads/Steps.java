import com.google.common.base.Splitter;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.collect.ImmutableSortedMultiset;
import com.thoughtworks.xstream.XStream;
import com.thoughtworks.xstream.io.xml.StaxDriver;
import freemarker.template.Configuration;
import freemarker.template.Template;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.commons.codec.binary.Base32;
import org.apache.commons.codec.language.DoubleMetaphone;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVPrinter;
import org.apache.commons.jexl2.JexlEngine;
import org.apache.commons.jexl2.MapContext;
import org.apache.commons.text.StringEscapeUtils;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.apache.velocity.VelocityContext;
import org.apache.velocity.app.VelocityEngine;
import org.dom4j.DocumentHelper;
import org.jdom2.input.SAXBuilder;
import org.jdom2.output.XMLOutputter;
import org.joda.time.DateTime;
import org.joda.time.DateTimeZone;
import org.joda.time.Period;
import org.joda.time.format.DateTimeFormat;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZInputStream;
import org.tukaani.xz.XZOutputStream;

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
        String text = "ann@example.org wrote on 2024-05-17, and then nothing for a while. ".repeat(100);
        Pattern pattern = Pattern.compile("(\\w+)@([\\w.]+)|\\d{4}-\\d\\d");
        Step index = round -> {
            Map<String, Integer> sorted = new TreeMap<>();
            for (int key = 0; key < 500; key++) sorted.put(String.format("%x", key * 7919), key);
            return sorted.size();
        };
        Step power = round -> BigInteger.valueOf(round | 1 << 20).pow(500).toString().length();
        return List.of(round -> pattern.matcher(text).results().count(), index, power);
    }

    static List<Object> rows(int count) {
        List<Object> rows = new ArrayList<>();
        for (int id = 0; id < count; id++) rows.add(Map.of("id", id, "name", "row " + id, "sizes", List.of(id / 7.0, id % 5)));
        return rows;
    }

    static String table(int count) throws Exception {
        var text = new StringBuilder();
        var printer = new CSVPrinter(text, CSVFormat.DEFAULT);
        for (int id = 0; id < count; id++) printer.printRecord(id, "row, \"" + id + "\"", id / 7.0);
        return text.toString();
    }

    static List<Step> csv() throws Exception {
        String text = table(2000);
        return List.of(round -> CSVParser.parse(text, CSVFormat.DEFAULT).getRecords().size(), round -> table(2000).length());
    }

    static List<Step> freemarker() throws Exception {
        var settings = new Configuration(Configuration.VERSION_2_3_30);
        String source = "<#list rows as row><li>${row.name?upper_case} <#if row.id gt 0>${row.id}<#else>none</#if></#list>";
        var template = new Template("list", source, settings);
        var model = Map.of("rows", rows(1000));
        Step render = round -> {
            var text = new StringWriter();
            template.process(model, text);
            return text.getBuffer().length();
        };
        return List.of(render, round -> new Template("long", source.repeat(60), settings).getName().length());
    }

    static List<Step> joda() {
        var format = DateTimeFormat.forPattern("EEE, dd MMM yyyy HH:mm:ss Z");
        var first = new DateTime(2020, 1, 1, 12, 0, DateTimeZone.forOffsetHours(2));
        Step reread = round -> {
            long sum = 0;
            for (int day = 0; day < 500; day++) sum += format.parseMillis(format.print(first.plusDays(day)));
            return sum;
        };
        Step age = round -> {
            long sum = 0;
            for (int day = 0; day < 1500; day++) sum += new Period(first, first.plusDays(day + round % 9)).getMonths();
            return sum;
        };
        return List.of(reread, age);
    }

    static List<Step> jdom() throws Exception {
        String xml = "<shop>" + "<item id='7' kind='tea'><name>Tea &amp; cake</name><size>3</size></item>".repeat(800) + "</shop>";
        var builder = new SAXBuilder();
        var page = builder.build(new StringReader(xml));
        Step parse = round -> builder.build(new StringReader(xml)).getContentSize();
        return List.of(parse, round -> new XMLOutputter().outputString(page.clone()).length());
    }

    static List<Step> guava() {
        String text = rows(500).toString();
        var words = Splitter.on(' ').trimResults().omitEmptyStrings();
        var cache = CacheBuilder.newBuilder().maximumSize(500).build(CacheLoader.from((Integer key) -> "row " + key));
        Step lookUp = round -> {
            long sum = 0;
            for (int key = 0; key < 4000; key++) sum += cache.getUnchecked((key * key + round) % 900).length();
            return sum;
        };
        return List.of(round -> ImmutableSortedMultiset.copyOf(words.split(text)).size(), lookUp);
    }

    static List<Step> xstream() {
        var stream = new XStream(new StaxDriver());
        List<Object> rows = new ArrayList<>();
        for (int id = 0; id < 300; id++) rows.add(new HashMap<>(Map.of("id", id, "name", "row " + id)));
        String xml = stream.toXML(rows);
        return List.of(round -> stream.toXML(rows).length(), round -> ((List<?>) stream.fromXML(xml)).size());
    }

    static List<Step> velocity() {
        var engine = new VelocityEngine();
        engine.setProperty("runtime.log.logsystem.class", "org.apache.velocity.runtime.log.NullLogChute");
        List<Object> rows = rows(1000);
        String source = "#foreach($row in $rows)<li>$row.name #if($row.id > 0)$row.id#else none#end</li>#end";
        Step render = round -> {
            var context = new VelocityContext(new HashMap<>(Map.of("rows", rows)));
            return engine.evaluate(context, new StringWriter(), "list", source) ? 1 : 0;
        };
        return List.of(render, round -> engine.evaluate(new VelocityContext(), new StringWriter(), "long", source.repeat(30)) ? 1 : 0);
    }

    static byte[] squeezed(byte[] plain) throws Exception {
        var bytes = new ByteArrayOutputStream();
        var options = new LZMA2Options(1);
        options.setDictSize(1 << 16);
        try (var out = new XZOutputStream(bytes, options)) {
            out.write(plain);
        }
        return bytes.toByteArray();
    }

    static List<Step> xz() throws Exception {
        byte[] plain = rows(2000).toString().getBytes();
        byte[] packed = squeezed(plain);
        return List.of(round -> squeezed(plain).length, round -> new XZInputStream(new ByteArrayInputStream(packed)).readAllBytes().length);
    }

    static List<Step> text() {
        String page = rows(300).toString().replace("row", "<caf\u00e9> & row");
        String escaped = StringEscapeUtils.escapeHtml4(page);
        Step escape = round -> StringEscapeUtils.escapeHtml4(page).length() + StringEscapeUtils.unescapeHtml4(escaped).length();
        return List.of(escape, round -> LevenshteinDistance.getDefaultInstance().apply(page.substring(0, 600), escaped.substring(0, 600)));
    }

    static List<Step> codec() {
        byte[] plain = rows(2000).toString().getBytes();
        String[] names = "Schmidt Thompson Wojciechowski Gallagher McKnight Giuseppe".split(" ");
        var sounds = new DoubleMetaphone();
        Step sound = round -> {
            long sum = 0;
            for (int name = 0; name < 3000; name++) sum += sounds.doubleMetaphone(names[(name + round) % names.length]).length();
            return sum;
        };
        return List.of(round -> new Base32().decode(new Base32().encode(plain)).length, sound);
    }

    static List<Step> jexl() {
        var engine = new JexlEngine();
        String source = "total = 0; for (row : rows) { if (row.id % 3 == 0 && size(row.name) > 4) total = total + row.id; } total";
        var script = engine.createScript(source);
        List<Object> rows = rows(1000);
        Step run = round -> script.execute(new MapContext(new HashMap<>(Map.of("rows", rows)))).hashCode();
        return List.of(run, round -> engine.createScript((source + ";").repeat(5)).hashCode() & 1);
    }

    static List<Step> dom4j() throws Exception {
        String xml = "<shop>" + "<item id='7' kind='tea'><name>Tea &amp; cake</name><size>3</size></item>".repeat(500) + "</shop>";
        var page = DocumentHelper.parseText(xml);
        return List.of(round -> page.selectNodes("//item[@kind='tea' and size > 2]/name").size(), round -> page.asXML().length());
    }

    static long audit(int round) {
        return new java.util.Random(round).ints(2000).sorted().findFirst().orElse(0);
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
