/** Counts the valid addresses in a made-up mailing list. The guide to the JVM finds and mends its slow line. */
public class Addresses {
    static final String ADDRESS = "[\\w.+-]+@([a-z\\d-]+\\.)+(com|org|net|edu|gov|info|example)";

    public static void main(String[] args) {
        int valid = 0;
        for (int member = 0; member < 3_000_000; member++) {
            if (isValid("m" + member + (member % 9 == 0 ? " at " : "@") + "club.example")) {
                valid++;
            }
        }
        System.out.println(valid + " valid addresses");
    }

    static boolean isValid(String address) {
        return address.matches(ADDRESS);
    }
}
