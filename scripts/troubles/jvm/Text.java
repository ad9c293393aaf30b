import java.text.*;
import java.util.*;
import java.util.regex.Pattern;

/** Troubles with strings, formats and parsing. */
class Text {
    static final Pattern COMMA = Pattern.compile("\\s*[,;]\\s*");
    static final String DAY = "dd.MM.yyyy";
    static final SimpleDateFormat DAY_FORMAT = new SimpleDateFormat(DAY);
    static final String NUMBERS = "12 345 6789 ".repeat(5000);

    static void addTo(Map<String, Troubles.Task> tasks) {
        tasks.put("regex-recompiled", Text::splitFields);
        tasks.put("formatter-rebuilt", Text::printDays);
        tasks.put("string-format", Text::makeKeys);
        tasks.put("scanner-parsing", Text::sumNumbers);
        tasks.put("string-concatenation", Text::makePage);
        tasks.put("string-copied", Text::countWords);
        tasks.put("collator-compare", Text::sortNames);
    }

    static long splitFields(boolean mended) {
        long fields = 0;
        for (int i = 0; i < 1000; i++) {
            fields += (mended ? COMMA.split("a, b") : "a, b".split("\\s*[,;]\\s*")).length;
        }
        return fields;
    }

    static long printDays(boolean mended) {
        long length = 0;
        for (int day = 0; day < 1000; day++) {
            SimpleDateFormat format = mended ? DAY_FORMAT : new SimpleDateFormat(DAY);
            length += format.format(new Date(day * 86_400_000L)).length();
        }
        return length;
    }

    static long makeKeys(boolean mended) {
        long hash = 0;
        for (int id = 0; id < 1000; id++) {
            hash += (mended ? "user:" + id : String.format("%s:%d", "user", id)).hashCode();
        }
        return hash;
    }

    static long sumNumbers(boolean mended) {
        long sum = 0;
        if (mended) {
            StringTokenizer words = new StringTokenizer(NUMBERS);
            while (words.hasMoreTokens()) sum += Integer.parseInt(words.nextToken());
        } else {
            Scanner scanner = new Scanner(NUMBERS);
            while (scanner.hasNextInt()) sum += scanner.nextInt();
        }
        return sum;
    }

    static long sortNames(boolean mended) {
        List<String> names = new ArrayList<>();
        for (int i = 0; i < 2000; i++) names.add("Customer " + i * 7919 % 2000);
        Collator collator = Collator.getInstance(Locale.GERMAN);
        if (mended) return names.stream().map(collator::getCollationKey).sorted().toList().size();
        names.sort(collator);
        return names.size();
    }

    static long makePage(boolean mended) {
        String page = "";
        StringBuilder builder = new StringBuilder();
        for (int item = 0; item < 4000; item++) {
            if (mended) builder.append("<li>item ").append(item).append("</li>");
            else page += "<li>item " + item + "</li>";
        }
        return (mended ? builder.toString() : page).length();
    }

    static long countWords(boolean mended) {
        long words = 0;
        if (mended) {
            for (int at = 0; at < NUMBERS.length(); at = NUMBERS.indexOf(' ', at) + 1) words++;
        } else {
            for (String rest = NUMBERS; !rest.isEmpty(); words++) {
                rest = rest.substring(rest.indexOf(' ') + 1);
            }
        }
        return words;
    }
}
