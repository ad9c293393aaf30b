import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.gson.Gson;
import freemarker.template.Configuration;
import freemarker.template.Template;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVPrinter;
import org.apache.commons.math3.linear.EigenDecomposition;
import org.apache.commons.math3.linear.LUDecomposition;
import org.apache.commons.math3.linear.MatrixUtils;
import org.apache.commons.math3.stat.correlation.SpearmansCorrelation;
import org.jdom2.input.SAXBuilder;
import org.jdom2.output.XMLOutputter;
import org.joda.time.DateTime;
import org.joda.time.DateTimeZone;
import org.joda.time.Period;
import org.joda.time.format.DateTimeFormat;
import org.jsoup.Jsoup;
import org.mozilla.javascript.Context;
import org.yaml.snakeyaml.Yaml;

/**
 * The JVM programs of scripts/false-alarms: java Steps JOB ROUNDS [step|call|repeat].
 *
 * <p>A job is a few steps, done once a round. {@code step} gives the first of them 25% more work. {@code call} adds
 * other work, and {@code repeat} more of the first step, until the run is 10% longer. Those two come after the last
 * round: any earlier they would warm the rounds up, and add less. With 0 rounds it prints how many fill 10 s.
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

    static List<Step> h2() throws Exception {
        var sql = DriverManager.getConnection("jdbc:h2:mem:").createStatement();
        sql.execute("create table sale (id int primary key, shop int, item varchar)");
        sql.execute("insert into sale select x, mod(x, 50), 'item ' || mod(x, 700) from system_range(1, 3000)");
        Step query = round -> sql.execute("select shop, count(distinct item) from sale where id <> " + round + " group by shop") ? 1 : 0;
        Step update = round -> sql.executeUpdate("update sale set item = 'item ' || " + round + " where mod(id, 20) = " + round % 20);
        return List.of(query, update);
    }

    static List<Object> rows(int count) {
        List<Object> rows = new ArrayList<>();
        for (int id = 0; id < count; id++) rows.add(Map.of("id", id, "name", "row " + id, "sizes", List.of(id / 7.0, id % 5)));
        return rows;
    }

    static List<Step> jackson() throws Exception {
        ObjectMapper mapper = new ObjectMapper();
        List<Object> rows = rows(1000);
        String text = mapper.writeValueAsString(rows);
        return List.of(round -> mapper.writeValueAsString(rows).length(), round -> mapper.readTree(text).size());
    }

    static List<Step> jsoup() {
        String html = "<div class=item><h2>Tea &amp; cake</h2><p>It is <a href='/a?b=1'>here</a>.<ul><li>one<li>two</ul></div>".repeat(150);
        var page = Jsoup.parse(html);
        Step select = round -> page.select("div.item p > a[href*=b], li:nth-child(2)").size();
        return List.of(round -> page.outerHtml().length(), round -> Jsoup.parse(html).childNodeSize(), select);
    }

    static List<Step> rhino() {
        Context context = Context.enter();
        context.setOptimizationLevel(-1);
        var scope = context.initStandardObjects();
        String source = "var all = []; for (var i = 0; i < 500; i++) all.push({ key: 'k' + i * 37 % 101 }); all.length;";
        var script = context.compileString(source, "a.js", 1, null);
        Step compile = round -> context.compileString(source.repeat(40), "b.js", 1, null).hashCode();
        return List.of(compile, round -> script.exec(context, scope).hashCode());
    }

    static List<Step> gson() {
        Gson gson = new Gson();
        List<Object> rows = rows(1000);
        String text = gson.toJson(rows);
        return List.of(round -> gson.fromJson(text, List.class).size(), round -> gson.toJson(rows).length());
    }

    static List<Step> snakeyaml() {
        Yaml yaml = new Yaml();
        List<Object> rows = rows(200);
        String text = yaml.dump(rows);
        return List.of(round -> yaml.dump(rows).length(), round -> yaml.<List<Object>>load(text).size());
    }

    static byte[] packed(byte[] plain) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new BZip2CompressorOutputStream(bytes, 1)) {
            out.write(plain);
        }
        return bytes.toByteArray();
    }

    static List<Step> bzip2() throws Exception {
        byte[] plain = rows(600).toString().getBytes();
        byte[] packed = packed(plain);
        Step unpack = round -> new BZip2CompressorInputStream(new ByteArrayInputStream(packed)).readAllBytes().length;
        return List.of(round -> packed(plain).length, unpack);
    }

    static List<Step> math() {
        var random = new java.util.Random(1);
        double[][] numbers = new double[60][];
        for (int row = 0; row < 60; row++) numbers[row] = random.doubles(60).toArray();
        var matrix = MatrixUtils.createRealMatrix(numbers);
        Step eigen = round -> new EigenDecomposition(matrix).getRealEigenvalues().length;
        Step invert = round -> new LUDecomposition(matrix).getSolver().getInverse().getRowDimension();
        Step correlate = round -> new SpearmansCorrelation().computeCorrelationMatrix(matrix.copy()).getRowDimension();
        return List.of(eigen, invert, correlate);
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
        for (; rounds == 0 ? System.nanoTime() - began < 10e9 : round < rounds; round++) {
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
