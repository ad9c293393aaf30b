import com.github.mustachejava.DefaultMustacheFactory;
import com.google.protobuf.ListValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import com.google.zxing.BarcodeFormat;
import com.google.zxing.BinaryBitmap;
import com.google.zxing.RGBLuminanceSource;
import com.google.zxing.common.HybridBinarizer;
import com.google.zxing.qrcode.QRCodeReader;
import com.google.zxing.qrcode.QRCodeWriter;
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
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.util.automaton.LevenshteinAutomata;
import org.jgrapht.alg.shortestpath.DijkstraShortestPath;
import org.jgrapht.alg.spanning.KruskalMinimumSpanningTree;
import org.jgrapht.graph.DefaultWeightedEdge;
import org.jgrapht.graph.SimpleWeightedGraph;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.GeometryFactory;
import org.locationtech.jts.io.WKTReader;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.BasicInterpreter;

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

    static List<Step> asm() throws Exception {
        var reader = new ClassReader("java.util.HashMap");
        var tree = new ClassNode();
        reader.accept(tree, 0);
        Step rewrite = round -> {
            var writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            reader.accept(writer, 0);
            return writer.toByteArray().length;
        };
        Step analyse = round -> {
            long frames = 0;
            for (var method : tree.methods) frames += new Analyzer<>(new BasicInterpreter()).analyze(tree.name, method).length;
            return frames;
        };
        return List.of(rewrite, analyse);
    }

    static List<Step> hsqldb() throws Exception {
        var database = DriverManager.getConnection("jdbc:hsqldb:mem:shop");
        var statement = database.createStatement();
        statement.execute("create table item (id int primary key, name varchar(20), size int)");
        statement.execute("insert into item select n, 'row ' || mod(n, 37), 1 from unnest(sequence_array(1, 3000, 1)) as t(n)");
        var totals = database.prepareStatement("select name, sum(size) from item group by name order by 2");
        var update = database.prepareStatement("update item set size = ? where id <= 300");
        Step change = round -> {
            update.setInt(1, round % 9);
            return update.executeUpdate();
        };
        return List.of(round -> totals.executeQuery().next() ? 1 : 0, change);
    }

    static List<Step> jts() {
        var zigzag = new Coordinate[60];
        for (int point = 0; point < zigzag.length; point++) zigzag[point] = new Coordinate(point, point * 7 % 11);
        var line = new GeometryFactory().createLineString(zigzag);
        var area = line.buffer(0.3);
        return List.of(round -> line.buffer(0.5).getNumPoints(), round -> new WKTReader().read(area.toText()).getNumPoints());
    }

    static List<Step> zxing() throws Exception {
        String text = "Tea and cake for two, at four. ".repeat(5);
        int side = 400;
        var code = new QRCodeWriter().encode(text, BarcodeFormat.QR_CODE, side, side);
        int[] pixels = new int[side * side];
        for (int pixel = 0; pixel < pixels.length; pixel++) pixels[pixel] = code.get(pixel % side, pixel / side) ? 0 : -1;
        var picture = new RGBLuminanceSource(side, side, pixels);
        Step write = round -> new QRCodeWriter().encode(text + round % 10, BarcodeFormat.QR_CODE, side, side).getWidth();
        return List.of(write, round -> new QRCodeReader().decode(new BinaryBitmap(new HybridBinarizer(picture))).getText().length());
    }

    static List<Step> mustache() {
        String source = "{{#rows}}<li>{{name}} {{#first}}none{{/first}}{{^first}}{{id}}{{/first}}</li>{{/rows}}";
        var factory = new DefaultMustacheFactory();
        var template = factory.compile(new StringReader(source), "list");
        List<Object> rows = new ArrayList<>();
        for (int id = 0; id < 1000; id++) rows.add(Map.of("id", id, "name", "<row> " + id, "first", id == 0));
        Step render = round -> template.execute(new StringWriter(), Map.of("rows", rows)).toString().length();
        return List.of(render, round -> factory.compile(new StringReader(source.repeat(40)), "long").getCodes().length);
    }

    static List<Step> jgrapht() {
        var roads = new SimpleWeightedGraph<Integer, DefaultWeightedEdge>(DefaultWeightedEdge.class);
        for (int town = 0; town < 1600; town++) {
            roads.addVertex(town);
            for (int back : new int[] {1, 40}) {
                if (town >= back) roads.setEdgeWeight(roads.addEdge(town - back, town), 1 + town * back % 13);
            }
        }
        Step route = round -> DijkstraShortestPath.findPathBetween(roads, round % 40, 1599).getLength();
        return List.of(route, round -> new KruskalMinimumSpanningTree<>(roads).getSpanningTree().getEdges().size());
    }

    static List<Step> lucene() {
        String text = "Ann wrote on 2024-05-17 of tea, and then of CAKE for a while. ".repeat(300);
        var analyser = new StandardAnalyzer();
        Step split = round -> {
            long words = 0;
            try (var tokens = analyser.tokenStream("body", text)) {
                for (tokens.reset(); tokens.incrementToken(); ) words++;
            }
            return words;
        };
        return List.of(split, round -> new LevenshteinAutomata("teacake" + round % 10, true).toAutomaton(2).getNumStates());
    }

    static List<Step> protobuf() {
        var rows = ListValue.newBuilder();
        for (int id = 0; id < 1000; id++) {
            var row = Struct.newBuilder().putFields("id", Value.newBuilder().setNumberValue(id).build());
            rows.addValuesBuilder().setStructValue(row.putFields("name", Value.newBuilder().setStringValue("row " + id).build()));
        }
        var message = rows.build();
        byte[] packed = message.toByteArray();
        return List.of(round -> ListValue.parseFrom(packed).getValuesCount(), round -> message.toByteArray().length);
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
