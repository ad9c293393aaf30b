import java.io.*;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.util.*;
import java.util.concurrent.ThreadLocalRandom;
import java.util.logging.*;
import javax.xml.parsers.DocumentBuilderFactory;

/** Troubles with I/O, exceptions, reflection, logging and look-ups. */
class Services {
    static class Account {
        public long balance = 7;
    }

    static class Finalized {
        static int closed;

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            closed++;
        }
    }

    static final Logger LOG = Logger.getLogger("shop");
    static File file;
    static Field balance;
    static volatile Object handle;
    static DocumentBuilderFactory factory;

    static void addTo(Map<String, Troubles.Task> tasks) throws Exception {
        file = File.createTempFile("troubles", ".txt");
        file.deleteOnExit();
        Files.write(file.toPath(), new byte[100_000]);
        balance = Account.class.getField("balance");
        factory = DocumentBuilderFactory.newInstance();
        LOG.setUseParentHandlers(false);
        LOG.addHandler(new StreamHandler(OutputStream.nullOutputStream(), new Brief()));

        tasks.put("unbuffered-read", Services::readFile);
        tasks.put("unbuffered-write", Services::writeFile);
        tasks.put("line-flushed", Services::printLines);
        tasks.put("exceptions-thrown", Services::takeFirst);
        tasks.put("stack-trace-taken", Services::nameCaller);
        tasks.put("reflective-lookup", Services::readField);
        tasks.put("logger-finds-caller", Services::log);
        tasks.put("small-transfers", Services::readNumbers);
        tasks.put("flushed-often", Services::writeRecords);
        tasks.put("secure-random-ids", Services::makeIds);
        tasks.put("finalizers", Services::openHandles);
        tasks.put("factory-lookup", Services::askFactory);
    }

    static class Brief extends java.util.logging.Formatter {
        @Override
        public String format(LogRecord record) {
            return record.getSourceMethodName() + ": " + record.getMessage();
        }
    }

    static long readFile(boolean mended) throws IOException {
        InputStream raw = new FileInputStream(file);
        try (var in = new DataInputStream(mended ? new BufferedInputStream(raw) : raw)) {
            long sum = 0;
            for (int i = 0; i < 100_000; i++) sum += in.readByte();
            return sum;
        }
    }

    static long writeFile(boolean mended) throws IOException {
        OutputStream raw = new FileOutputStream(file);
        try (OutputStream out = mended ? new BufferedOutputStream(raw) : raw) {
            for (int i = 0; i < 100_000; i++) out.write(i);
        }
        return 0;
    }

    static long printLines(boolean mended) throws IOException {
        try (PrintStream out = new PrintStream(new FileOutputStream(file), true)) {
            PrintWriter buffered = new PrintWriter(new BufferedWriter(new OutputStreamWriter(out)));
            for (int i = 0; i < 20_000; i++) {
                if (mended) buffered.println("a line");
                else out.println("a line");
            }
            buffered.flush();
        }
        return 0;
    }

    static long takeFirst(boolean mended) {
        Deque<String> empty = new ArrayDeque<>();
        long misses = 0;
        for (int i = 0; i < 10_000; i++) {
            try {
                if ((mended ? empty.pollFirst() : empty.removeFirst()) == null) misses++;
            } catch (NoSuchElementException e) {
                misses++;
            }
        }
        return misses;
    }

    static long nameCaller(boolean mended) {
        long hash = 0;
        for (int i = 0; i < 1000; i++) {
            var name = mended ? "nameCaller" : new Throwable().getStackTrace()[0].getMethodName();
            hash = 31 * hash + name.length();
        }
        return hash;
    }

    static long readField(boolean mended) throws ReflectiveOperationException {
        Object account = new Account();
        long sum = 0;
        for (int i = 0; i < 10_000; i++) {
            sum += (mended ? balance : account.getClass().getField("balance")).getLong(account);
        }
        return sum;
    }

    static long log(boolean mended) {
        for (int i = 0; i < 1000; i++) {
            if (mended) LOG.logp(Level.INFO, "Services", "log", "sold");
            else LOG.info("sold");
        }
        return 0;
    }

    static long readNumbers(boolean mended) throws IOException {
        InputStream raw = new FileInputStream(file);
        try (var in = new DataInputStream(mended ? new BufferedInputStream(raw) : raw)) {
            long sum = 0;
            for (int i = 0; i < 12_000; i++) sum += in.readLong();
            return sum;
        }
    }

    static long writeRecords(boolean mended) throws IOException {
        try (Writer out = new BufferedWriter(new FileWriter(file))) {
            for (int i = 0; i < 20_000; i++) {
                out.write("a record\n");
                if (!mended) out.flush();
            }
        }
        return 0;
    }

    static long makeIds(boolean mended) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        long hash = 0;
        for (int i = 0; i < 1000; i++) {
            UUID id = mended ? new UUID(random.nextLong(), random.nextLong()) : UUID.randomUUID();
            hash += id.hashCode();
        }
        return hash;
    }

    static long openHandles(boolean mended) {
        for (int i = 0; i < 10_000; i++) handle = mended ? new Account() : new Finalized();
        return 0;
    }

    static long askFactory(boolean mended) throws Exception {
        long aware = 0;
        for (int i = 0; i < 100; i++) {
            DocumentBuilderFactory one = mended ? factory : DocumentBuilderFactory.newInstance();
            if (one.newDocumentBuilder().isNamespaceAware()) aware++;
        }
        return aware;
    }
}
