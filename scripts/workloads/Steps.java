import cern.colt.matrix.DoubleFactory2D;
import cern.colt.matrix.linalg.Algebra;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.geometry.S2Cap;
import com.google.common.geometry.S2CellId;
import com.google.common.geometry.S2LatLng;
import com.google.common.geometry.S2RegionCoverer;
import com.itextpdf.text.Document;
import com.itextpdf.text.Paragraph;
import com.itextpdf.text.pdf.PdfReader;
import com.itextpdf.text.pdf.PdfWriter;
import com.itextpdf.text.pdf.parser.PdfTextExtractor;
import com.opencsv.CSVReader;
import com.opencsv.CSVWriter;
import java.io.ByteArrayOutputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;
import org.ccil.cowan.tagsoup.XMLWriter;
import org.eclipse.jgit.diff.HistogramDiff;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.eclipse.jgit.merge.MergeAlgorithm;
import org.mvel2.MVEL;
import org.xml.sax.InputSource;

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

    static List<Step> caffeine() {
        var cache = Caffeine.newBuilder().maximumSize(200).executor(Runnable::run).<String, Integer>build();
        Step load = round -> NAMES.stream().mapToLong(name -> cache.get(name, String::length)).sum();
        Step look = round -> cache.getAllPresent(NAMES).size();
        return List.of(load, look);
    }

    static List<Step> colt() {
        var matrix = DoubleFactory2D.dense.random(60, 60);
        var sparse = DoubleFactory2D.sparse.identity(30);
        Step invert = round -> Algebra.DEFAULT.inverse(matrix).cardinality();
        return List.of(invert, round -> Algebra.DEFAULT.mult(sparse, sparse).cardinality());
    }

    static List<Step> h2() throws Exception {
        var sql = new org.h2.Driver().connect("jdbc:h2:mem:", new Properties()).createStatement();
        sql.execute("create table orders(id int primary key, name varchar, size int) as select x, 'row ' || mod(x, 37), x from system_range(1, 1000)");
        Step report = round -> {
            var rows = sql.executeQuery("select name, sum(size) from orders where size > " + round % 50 + " group by name order by 2");
            return rows.next() ? rows.getLong(2) : 0;
        };
        return List.of(report, round -> sql.executeUpdate("update orders set size = size + 1 where id < 50"));
    }

    static List<Step> itext() {
        var file = new ByteArrayOutputStream();
        Step write = round -> {
            file.reset();
            var book = new Document();
            PdfWriter.getInstance(book, file);
            book.open();
            for (String name : NAMES) book.add(new Paragraph(name));
            book.close();
            return file.size();
        };
        return List.of(write, round -> PdfTextExtractor.getTextFromPage(new PdfReader(file.toByteArray()), 1).length());
    }

    static List<Step> jgit() {
        String text = String.join("\n", NAMES);
        var base = new RawText(text.getBytes());
        var ours = new RawText(text.replace("Row 1", "Line 1").getBytes());
        var theirs = new RawText(text.replace("77", "78").getBytes());
        Step merge = round -> new MergeAlgorithm().merge(RawTextComparator.DEFAULT, base, ours, theirs).getSequences().size();
        return List.of(merge, round -> new HistogramDiff().diff(RawTextComparator.WS_IGNORE_ALL, base, ours).size());
    }

    static List<Step> mvel() {
        String source = "sum = 0; foreach (name : names) { if (name.length() > 6) sum += name.length(); } sum";
        Object compiled = MVEL.compileExpression(source);
        Step interpret = round -> (int) MVEL.eval(source, new HashMap<>(Map.of("names", NAMES)));
        return List.of(interpret, round -> (int) MVEL.executeExpression(compiled, new HashMap<>(Map.of("names", NAMES))));
    }

    static List<Step> opencsv() {
        String text = "7,\"tea, cake\",1.5,for two\n".repeat(500);
        List<String[]> rows = NAMES.stream().map(name -> new String[] {name, "a \"large\" one", "3"}).toList();
        Step write = round -> {
            var out = new StringWriter();
            new CSVWriter(out).writeAll(rows);
            return out.getBuffer().length();
        };
        return List.of(round -> new CSVReader(new StringReader(text)).readAll().size(), write);
    }

    static List<Step> s2() {
        var area = S2Cap.fromAxisHeight(S2LatLng.fromDegrees(48, 11).toPoint(), 1e-4);
        var coverer = new S2RegionCoverer();
        coverer.setMaxCells(100);
        Step locate = round -> IntStream.range(0, 500).mapToLong(id -> S2CellId.fromLatLng(S2LatLng.fromDegrees(id % 80, id % 170)).id()).sum();
        return List.of(round -> coverer.getCovering(area).size(), locate);
    }

    static List<Step> tagsoup() {
        String page = "<div class=row><p>tea &amp; <b>cake<li>for two</div>".repeat(100);
        Step tidy = round -> {
            var out = new StringWriter();
            var parser = new org.ccil.cowan.tagsoup.Parser();
            parser.setContentHandler(new XMLWriter(out));
            parser.parse(new InputSource(new StringReader(page)));
            return out.getBuffer().length();
        };
        Step check = round -> {
            new org.ccil.cowan.tagsoup.Parser().parse(new InputSource(new StringReader(TEXT)));
            return 1;
        };
        return List.of(tidy, check);
    }

    static List<Step> xalan() throws Exception {
        String sheet = "<out xmlns:x='http://www.w3.org/1999/XSL/Transform' x:version='1.0'><x:for-each select='//row[@size > 2]'>"
                + "<x:sort select='.'/><p><x:value-of select='concat(., @size)'/></p></x:for-each></out>";
        String rows = "<rows>" + "<row size='3'>tea</row><row size='1'>cake</row>".repeat(100) + "</rows>";
        var factory = new org.apache.xalan.processor.TransformerFactoryImpl();
        var templates = factory.newTemplates(new StreamSource(new StringReader(sheet)));
        Step transform = round -> {
            var out = new StringWriter();
            templates.newTransformer().transform(new StreamSource(new StringReader(rows)), new StreamResult(out));
            return out.getBuffer().length();
        };
        return List.of(transform, round -> factory.newTemplates(new StreamSource(new StringReader(sheet))).getOutputProperties().size());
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
