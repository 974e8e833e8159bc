package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import java.io.Serializable;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** What an item can do on the JVM once it has left the device after a store: all that its methods could. */
@Tag("behaviour")
@Tag("every-device")
class ResumedCodeTest extends CaseSuite {
    private static final int N = 1003, RARE_ITEMS = 11;
    private static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);

    private static boolean rare(int i) {
        return i % 97 == 5;
    }

    /** Takes a lock, so it runs only on the JVM. */
    private static synchronized int onJvm(int v) {
        return v;
    }

    /** Stores, leaves the device if the item is a rare one, and says whether it did. */
    private static boolean leaves(int[] out, int i) {
        out[i]++;
        return rare(i) && onJvm(i) == i;
    }

    /** A logger that folds each record, with the caller that it infers, into the item that the message starts with. */
    private static Logger loggerInto(int[] logged) {
        Logger logger = Logger.getAnonymousLogger();
        logger.setUseParentHandlers(false);
        logger.addHandler(new Handler() {
            @Override
            public void publish(LogRecord record) {
                int item = Integer.parseInt(record.getMessage().split(" ")[0]);
                String whole = record.getSourceClassName() + record.getSourceMethodName() + record.getMessage();
                logged[item] = mix(logged[item], whole.hashCode());
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        });
        return logger;
    }

    static Case logCallsBeforeAndAfterAStore() {
        int[] out = new int[N], logged = new int[N];
        Logger logger = loggerInto(logged);
        return Case.of(N, i -> {
            if (i == 300) logger.info(i + " comes first");
            out[i] += i;
            if (rare(i)) logger.warning(String.format("%d is %x and %.2f", i, out[i], i / 3.0));
            out[i] *= 3;
        }, out, logged).leaving(RARE_ITEMS + 1);
    }

    static Case logCallsInNestedLoops() {
        int[] out = new int[N], logged = new int[N];
        Logger logger = loggerInto(logged);
        return Case.of(N, i -> {
            for (int a = 0; a < 4; a++) {
                for (long b = 0; b < 3; b++) {
                    out[i] = mix(out[i], a * b);
                    if (rare(i) && a >= i % 4 && b == 1) logger.info(i + " at " + a + ", " + b + ": " + out[i]);
                }
            }
        }, out, logged).leaving(RARE_ITEMS);
    }

    static Case synchronizedBlocksAreReleasedOnEveryPath() {
        int[] out = new int[N];
        Object outer = new Object(), inner = new Object();
        return Case.of(N, i -> {
            out[i]++;
            if (!rare(i)) return;
            for (int k = 0; k < 3; k++) {
                try {
                    synchronized (outer) {
                        synchronized (inner) {
                            if (k == 2) break;
                            out[i] = mix(mix(out[i], Thread.holdsLock(outer)), 7 / k);
                        }
                    }
                } catch (ArithmeticException e) {
                    out[i] = mix(out[i], Thread.holdsLock(inner));
                }
            }
            out[i] = mix(out[i], Thread.holdsLock(outer) || Thread.holdsLock(inner));
        }, out).leaving(RARE_ITEMS);
    }

    private record Resource(int[] out, int item, boolean fails) implements AutoCloseable {
        @Override
        public synchronized void close() {
            out[item] = mix(out[item], fails);
            if (fails) throw new IllegalStateException("closing " + item);
        }
    }

    static Case tryWithResources() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            out[i]++;
            if (!rare(i)) return;
            try (Resource first = new Resource(out, i, false); Resource second = new Resource(out, i, i % 2 == 0)) {
                out[i] += first.item() / (onJvm(second.item()) % 3);
            } catch (ArithmeticException | IllegalStateException e) {
                out[i] = mix(out[i], (e + Arrays.toString(e.getSuppressed())).hashCode());
            } finally {
                out[i] *= 3;
            }
        }, out).leaving(RARE_ITEMS);
    }

    private record Point(int x, String name) {}

    static Case lambdasRecordsAndStringSwitches() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            if (!leaves(out, i)) return;
            long wide = i * 5_000_000_000L;
            IntUnaryOperator add = (IntUnaryOperator & Serializable) v -> (int) (v + wide);
            IntFunction<char[]> allocate = char[]::new;
            Point point = new Point(add.applyAsInt(2), "p" + allocate.apply(i % 2).length);
            out[i] += switch (point.name()) {
                case "p0" -> point.hashCode();
                default -> point.toString().hashCode();
            };
        }, out).leaving(RARE_ITEMS);
    }

    static Case arraysOfEveryType() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            if (!leaves(out, i)) return;
            boolean[] z = {false, true};
            byte[] b = {(byte) i, -1};
            char[] c = {(char) -i};
            short[] s = {(short) (i * 300)};
            long[] l = {-1L << i};
            float[] f = {i / 3f};
            double[][] d = new double[2][3], copy = d.clone();
            copy[1][2] += i / 7.0;
            String[] t = {"" + c.clone().length};
            int h = mix(mix(mix(mix(mix(mix(mix(i, z[i % 2]), b[i % 2]), c[0]), s[0]), l[0]), f[0]), d[1][2]);
            out[i] += h + t[0].hashCode();
        }, out).leaving(RARE_ITEMS);
    }

    private static class Sized {
        final long size;

        Sized(boolean isBig, byte size) {
            this.size = isBig ? size * 100L : size;
        }
    }

    private static final class Labelled extends Sized {
        final int label;

        Labelled(int[] out, int i) {
            super(leaves(out, i), (byte) i);
            label = 1000 / (i - 393);
        }
    }

    static Case constructorsThatHaveNotFinished() {
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            out[i]++;
            if (!rare(i)) return;
            Labelled made = new Labelled(out, i);
            out[i] = mix(mix(out[i], made.size), made.label);
        }, out).leaving(RARE_ITEMS);
    }

    private static int secret(int v) {
        return v * 7;
    }

    static Case callerSensitiveAndSignaturePolymorphicCalls() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            if (!leaves(out, i)) return;
            try {
                MethodHandles.Lookup lookup = MethodHandles.lookup();
                Class<?> own = Class.forName(ResumedCodeTest.class.getName());
                MethodHandle handle = lookup.findStatic(own, "secret", MethodType.methodType(int.class, int.class));
                int h = mix((int) handle.invokeExact(i), (long) handle.invoke((short) 3));
                h = mix(h, (Integer) own.getDeclaredMethod("secret", int.class).invoke(null, i));
                h = mix(h, own.getDeclaredField("RARE_ITEMS").getInt(null));
                h = mix(mix(h, lookup.lookupClass() == own), own == ResumedCodeTest.class);
                out[i] = mix(h, (int) INTS.getAndAdd(out, i, 5)) + out[i];
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        }, out).leaving(RARE_ITEMS);
    }

    @InEachWay
    void itemsOfAnInnerLaunchAreResumedToo(Device device) {
        Oracle.checkWhereverItRuns(device, () -> {
            int[] out = new int[N];
            return Case.of(N, i -> {
                if (!leaves(out, i)) return;
                int[] inner = new int[200];
                Sunda.forEach(inner.length, k -> inner[k] = leaves(inner, k) ? inner[k] + i : k);
                out[i] += Arrays.hashCode(inner);
            }, out);
        });
    }

    private static final class Broken {
        static int value = 1 / onJvm(0);
    }

    private static final List<String> FAILURES = List.of("index", "byteIndex", "length", "field", "call", "cast",
            "store", "size", "nullThrown", "nullLock", "varHandle", "inTheJdk", "made");

    @TestFactory
    Stream<DynamicTest> exceptionsHaveTheJvmsMessagesAndFrames() {
        return FAILURES.stream().flatMap(failure -> inEachWay(failure, device -> Oracle.check(device, () -> {
            int[] out = new int[N];
            return Case.throwing(N, i -> out[i] += fail(failure, out, i, null), out);
        })));
    }

    private static int fail(String how, int[] out, int i, Labelled absent) {
        if (!leaves(out, i)) return 0;
        Object[] texts = new String[1];
        switch (how) {
            case "index" -> out[-i]++;
            case "byteIndex" -> (new byte[2])[i]++;
            case "length" -> out[i] = ((int[]) texts[0]).length;
            case "field" -> out[i] = absent.label;
            case "call" -> out[i] = absent.hashCode();
            case "cast" -> out[i] = ((Point) (Object) texts).x();
            case "store" -> texts[0] = out;
            case "size" -> texts = new Point[2][-i];
            case "nullThrown" -> throw (Error) texts[0];
            case "nullLock" -> {
                synchronized (absent) {
                    out[i]++;
                }
            }
            case "varHandle" -> INTS.setVolatile(out, N, 1);
            case "inTheJdk" -> Integer.parseInt("item " + i);
            default -> throw new IllegalStateException("item " + i);
        }
        return 1;
    }

    static Case framesOfTheJdk() {
        int[] out = new int[N], present = {};
        return Case.throwing(N, i -> {
            out[i]++;
            Objects.requireNonNull(rare(i) ? null : present, "absent");
        }, out);
    }

    static Case aClassThatFailsToInitialiseFailsAtEachUse() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            if (!leaves(out, i)) return;
            for (int k = 0; k < 2; k++) {
                try {
                    out[i] += Broken.value;
                } catch (ExceptionInInitializerError | NoClassDefFoundError e) {
                    out[i] = mix(out[i], k == 0 || e instanceof NoClassDefFoundError);
                }
            }
        }, out).leaving(RARE_ITEMS);
    }
}
