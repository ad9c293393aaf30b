import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Random;

/**
 * A shop that takes orders for 20 days, with two faults that only the JIT knows about.
 *
 * <p>{@code taxRate} builds its table on every call. That makes garbage, and so much bytecode that HotSpot never
 * compiles the method. {@code discount} has a new offer each day, so its optimised code is thrown away each morning.
 */
public class Shop {
    record Order(int postcode, int[] prices, long total) {}

    static final ArrayDeque<Order> recent = new ArrayDeque<>();
    static final Random random = new Random(1);

    public static void main(String[] args) {
        long takings = 0;
        for (int day = 0; day < 20; day++) {
            for (long closing = System.nanoTime() + 300_000_000; System.nanoTime() < closing; ) {
                takings += checkout(day).total();
            }
        }
        System.out.println(takings > 0 ? "the shop is closed" : "the shop sold nothing");
    }

    static Order checkout(int day) {
        int postcode = random.nextInt(1200);
        int[] prices = basket();
        long net = 0;
        for (int price : prices) {
            net += discount(day, price, prices.length);
        }
        Order order = new Order(postcode, prices, net + net * taxRate(postcode) / 100);
        recent.addLast(order);
        if (recent.size() > 20_000) {
            recent.removeFirst();
        }
        return order;
    }

    static int[] basket() {
        int[] prices = new int[100];
        for (int item = 0; item < prices.length; item++) {
            prices[item] = 99 + random.nextInt(5000);
        }
        Arrays.sort(prices);
        return prices;
    }

    static int discount(int day, int cents, int items) {
        if (day == 0) return cents - cents / 7 - (cents > 300 ? items * 11 : items);
        if (day == 1) return cents - cents / 8 - (cents > 400 ? items * 12 : items);
        if (day == 2) return cents - cents / 9 - (cents > 500 ? items * 13 : items);
        if (day == 3) return cents - cents / 10 - (cents > 600 ? items * 14 : items);
        if (day == 4) return cents - cents / 11 - (cents > 700 ? items * 15 : items);
        if (day == 5) return cents - cents / 12 - (cents > 800 ? items * 16 : items);
        if (day == 6) return cents - cents / 13 - (cents > 900 ? items * 17 : items);
        if (day == 7) return cents - cents / 14 - (cents > 1000 ? items * 18 : items);
        if (day == 8) return cents - cents / 15 - (cents > 1100 ? items * 19 : items);
        if (day == 9) return cents - cents / 16 - (cents > 1200 ? items * 20 : items);
        if (day == 10) return cents - cents / 17 - (cents > 1300 ? items * 21 : items);
        if (day == 11) return cents - cents / 18 - (cents > 1400 ? items * 22 : items);
        if (day == 12) return cents - cents / 19 - (cents > 1500 ? items * 23 : items);
        if (day == 13) return cents - cents / 20 - (cents > 1600 ? items * 24 : items);
        if (day == 14) return cents - cents / 21 - (cents > 1700 ? items * 25 : items);
        if (day == 15) return cents - cents / 22 - (cents > 1800 ? items * 26 : items);
        if (day == 16) return cents - cents / 23 - (cents > 1900 ? items * 27 : items);
        if (day == 17) return cents - cents / 24 - (cents > 2000 ? items * 28 : items);
        if (day == 18) return cents - cents / 25 - (cents > 2100 ? items * 29 : items);
        if (day == 19) return cents - cents / 26 - (cents > 2200 ? items * 30 : items);
        return cents;
    }

    static int taxRate(int postcode) {
        int[] rates = {
            6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6,
            10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12,
            24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9,
            10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16,
            6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14,
            12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22,
            9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21,
            16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11,
            14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11,
            22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21,
            21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22,
            11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14,
            11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16,
            21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9,
            22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12,
            14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6,
            16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10,
            9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24,
            12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10,
            6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6,
            10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12,
            24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9,
            10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16,
            6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14,
            12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22,
            9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21,
            16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11,
            14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11,
            22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21,
            21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22,
            11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14,
            11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16,
            21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9,
            22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12,
            14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6,
            16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10,
            9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24,
            12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10,
            6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6,
            10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12,
            24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9,
            10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16,
            6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14,
            12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22,
            9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21,
            16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11,
            14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11,
            22, 9, 10, 6, 16, 21, 21, 16, 6, 10, 9, 22, 11, 14, 12, 24, 12, 14, 11, 22, 9, 10, 6, 16, 21,
        };
        return rates[postcode];
    }
}
