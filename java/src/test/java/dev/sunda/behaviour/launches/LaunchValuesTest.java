package dev.sunda.behaviour.launches;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.bytes;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.longs;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** What a launcher may work out or prove from the captured values. Each kernel meets many values, in turn. */
@Tag("behaviour")
@Tag("every-device")
class LaunchValuesTest extends CaseSuite {
    private static final int ITEMS = 48;
    private static final long[] DIVISORS = {
        7, 1, -1, 2, -2, 3, -3, 0, 641, 1 << 30, (1 << 30) + 1, Integer.MAX_VALUE, Integer.MIN_VALUE, -Integer.MAX_VALUE,
        (1L << 32) + 1, 1_000_000_007, 1L << 62, (1L << 62) + 1, Long.MAX_VALUE, Long.MIN_VALUE, -Long.MAX_VALUE};
    private static final double[] DOUBLES =
            {1.5, 0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, 3e9, -1e19, Double.MIN_VALUE, 1e-40};

    @OnEveryDevice
    void capturedDivisors(Device device) {
        for (long wide : DIVISORS) {
            Oracle.check(device, () -> {
                int narrow = (int) wide;
                int[] values = ints(ITEMS), out = new int[ITEMS];
                // The multiples nearest to the ends are where a reciprocal's error is greatest.
                values[0] = narrow == 0 ? 0 : Integer.MAX_VALUE / narrow * narrow;
                values[1] = Integer.MIN_VALUE;
                return Case.of(ITEMS, i -> {
                    int v = values[i];
                    out[i] = mix(mix(mix(v / narrow, (v - 1) / narrow), (1 - v) % narrow), -v / narrow);
                }, out).throwingIf(narrow == 0);
            });
            Oracle.check(device, () -> {
                long[] values = longs(ITEMS);
                values[0] = wide == 0 ? 0 : Long.MAX_VALUE / wide * wide;
                values[1] = Long.MIN_VALUE;
                int[] out = new int[ITEMS];
                return Case.of(ITEMS, i -> {
                    long v = values[i];
                    out[i] = mix(mix(mix(mix(0, v / wide), (v - 1) / wide), (1 - v) % wide), -v / wide);
                }, out).throwingIf(wide == 0);
            });
        }
    }

    /** After a few launches the CPU knows them to be brief, and takes its shortest way. */
    @OnEveryDevice
    void briefLaunchesAmongWhichSomeThrow(Device device) {
        for (int launch = 0; launch < 40; launch++) {
            int oddity = launch % 4 == 3 ? launch / 4 % 5 : -1;
            Oracle.check(device, () -> {
                int[] sums = ints(ITEMS), divisors = new int[oddity == 0 ? 0 : oddity == 1 ? ITEMS - 5 : ITEMS];
                Arrays.setAll(divisors, i -> oddity == 2 && i == 21 ? 0 : i + 1);
                int[] terms = oddity == 3 ? null : oddity == 4 ? sums : ints(ITEMS);
                return Case.of(ITEMS, i -> sums[i] += terms[i] / divisors[i], sums).throwingIf(oddity >= 0 && oddity < 4);
            });
        }
    }

    static Case constantDivisors() {
        long[] values = longs(500);
        int[] out = new int[values.length];
        return Case.of(out.length, i -> {
            long v = values[i];
            int w = (int) (v ^ v >> 32), hash = mix(mix(w / 7, w % 1000), mix(w / -8, w / Integer.MIN_VALUE));
            out[i] = mix(mix(mix(mix(mix(hash, w / -1), v % 1_000_000_007L), v / -10), v / Long.MIN_VALUE), v / -1);
        }, out);
    }

    @OnEveryDevice
    void zeroDivisorThatNoItemUses(Device device) {
        for (int rounds : new int[] {0, 3}) {
            Oracle.check(device, () -> {
                int divisor = 0;
                int[] out = new int[ITEMS];
                return Case.of(ITEMS, i -> {
                    out[i] = i;
                    for (int k = 0; k < rounds; k++) out[i] += (i + k) / divisor;
                }, out).throwingIf(rounds > 0);
            });
        }
    }

    @OnEveryDevice
    void arithmeticOnCapturedValuesAlone(Device device) {
        for (double a : DOUBLES) {
            for (double b : DOUBLES) {
                Oracle.check(device, () -> {
                    float x = (float) a, y = (float) b;
                    int count = Double.hashCode(b) >> 19;
                    int[] out = new int[2];
                    return Case.of(out.length, i -> {
                        int hash = mix(mix(mix(i, Math.min(x, y)), Math.max(a, b)), x / y + x * y);
                        hash = mix(mix(mix(mix(hash, (int) a), (long) x), (int) y), Math.sqrt(a) - Math.floor(b));
                        hash = mix(mix(mix(hash, Math.fma(a, b, a)), Math.fma(x, y, x)), Double.compare(a, b));
                        hash = mix(mix(hash, Integer.rotateLeft((int) a, count)), (long) b >> count);
                        out[i] = a < b ? hash : hash >>> count;
                    }, out);
                });
            }
        }
    }

    /** The JVM's last place may differ, so each result is cut short, and compared whole with that for an element. */
    @OnEveryDevice
    void smallAndHugeAngles(Device device) {
        for (double angle : new double[] {0.3, 1e22, -7e300, Double.POSITIVE_INFINITY, -2.5}) {
            Oracle.check(device, () -> {
                double[] angles = new double[ITEMS];
                Arrays.setAll(angles, i -> i % 2 == 0 ? angle : Math.scalb(1.1, 20 * i - 40));
                int[] out = new int[ITEMS];
                return Case.of(ITEMS, i -> {
                    double fixed = Math.cos(angle), own = Math.cos(angles[i]);
                    int hash = mix(mix(mix(0, (float) fixed), (float) own), fixed == own);
                    out[i] = mix(mix(hash, (float) Math.sin(angles[i])), angles[i] % 0.7);
                }, out);
            });
        }
    }

    /** The remainder makes its arm a rare one. Without that arm, the part of the loop before it is in no loop. */
    @OnEveryDevice
    void rareArmThatIsAWayRoundALoop(Device device) {
        for (int mode : new int[] {0, 1, 0}) {
            Oracle.check(device, () -> {
                int[] values = ints(ITEMS), out = new int[ITEMS];
                return Case.of(ITEMS, i -> {
                    int hash = i;
                    for (int k = 0; k < i; k++) {
                        int value = values[k] * 3 + hash;
                        if (value % 7 != 0) {
                            hash = mix(hash, value);
                        } else if (mode == 1) {
                            double huge = 1e300;
                            hash = mix(hash, huge % 7);
                        } else {
                            out[i] = value;
                            return;
                        }
                    }
                    out[i] = hash;
                }, out);
            });
        }
    }

    private static Case blur(int width, int height, int pixels, int taps) {
        byte[] image = bytes(pixels);
        int[] weights = ints(taps), out = new int[ITEMS];
        return Case.of(ITEMS, i -> {
            for (int dy = -1; dy <= 1; dy++) {
                for (int dx = -1; dx <= 1; dx++) {
                    int x = Math.min(Math.max(i % width + dx, 0), width - 1);
                    int y = Math.min(Math.max(i / width + dy, 0), height - 1);
                    out[i] += weights[3 * dy + dx + 4] * (image[y * width + x] & 0xff);
                }
            }
        }, out);
    }

    @OnEveryDevice
    void clampsThatSufficeForSomeSizes(Device device) {
        Oracle.check(device, () -> blur(8, 6, 48, 9));
        Oracle.check(device, () -> blur(8, 6, 47, 9).throwingIf(true));
        Oracle.check(device, () -> blur(8, 7, 48, 9).throwingIf(true));
        Oracle.check(device, () -> blur(8, 6, 48, 8).throwingIf(true));
        Oracle.check(device, () -> blur(8, 0, 48, 9).throwingIf(true));
        Oracle.check(device, () -> blur(-8, 6, 48, 9).throwingIf(true));
        Oracle.check(device, () -> blur(1 << 30, 5, 48, 9).throwingIf(true));
        Oracle.check(device, () -> blur(12, 4, 48, 9));
    }

    /** The dividend is a captured float's minimum, which only some devices' launchers can work out. */
    @OnEveryDevice
    void moreSharedArithmeticThanAKernelHasParameters(Device device) {
        String terms = IntStream.range(0, 520).mapToObj(k -> "t = t * 31 + (p * %d ^ q);".formatted(2 * k + 3))
                .collect(Collectors.joining());
        Class<?> program = Javac.compile(Map.of("Many", """
                import dev.sunda.behaviour.harness.Case;
                class Many {
                    static Case make() {
                        int[] out = new int[9];
                        int p = out.length - 4, q = p + 1, d = p + 2;
                        float f = 11f * d;
                        return Case.of(out.length, i -> {
                            int t = i;
                            %s
                            out[i] = t + (int) Math.min(f, 100f) / d;
                        }, out);
                    }
                }
                """.formatted(terms))).load("Many");
        Oracle.check(device, () -> CaseSuite.call(Case.class, program, "make"));
    }

    private static Case lookUps(int items, int firstLength, int secondLength, int mask) {
        int[] first = ints(firstLength), second = ints(secondLength), out = new int[items];
        return Case.of(items, i -> out[i] = first[i / 3] + second[i * 5 & mask], out);
    }

    @OnEveryDevice
    void proofsThatFailOneAfterAnother(Device device) {
        Oracle.check(device, () -> lookUps(30, 10, 16, 15));
        Oracle.check(device, () -> lookUps(31, 10, 16, 15).throwingIf(true));
        Oracle.check(device, () -> lookUps(30, 10, 16, 31).throwingIf(true));
        Oracle.check(device, () -> lookUps(31, 10, 15, 15).throwingIf(true));
        // More sizes than a launcher remembers.
        for (int items = 1; items < 50; items++) {
            int count = items;
            Oracle.check(device, () -> lookUps(count, 15, 16, 15).throwingIf(count > 45));
        }
    }
}
