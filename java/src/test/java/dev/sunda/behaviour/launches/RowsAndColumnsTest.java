package dev.sunda.behaviour.launches;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.floats;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.rows;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Tag;

/** {@code i / w} and {@code i % w}, with rows shorter than a vector, longer than one, and not a multiple of one. */
@Tag("behaviour")
@Tag("every-device")
class RowsAndColumnsTest extends CaseSuite {
    private static final int[] WIDTHS = {1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 100, 1000, 4099};

    private static void checkAtEveryWidth(Device device, IntFunction<Case> factory) {
        for (int w : WIDTHS) Oracle.check(device, () -> factory.apply(w));
    }

    private static int height(int w) {
        return w < 1000 ? 37 : 5;
    }

    @OnEveryDevice
    void anyDivisorWithAPartialLastRow(Device device) {
        checkAtEveryWidth(device, RowsAndColumnsTest::quotientsAndRemainders);
        checkAtEveryWidth(device, w -> quotientsAndRemainders(-w));
        for (int w : new int[] {0, Integer.MAX_VALUE, Integer.MIN_VALUE}) {
            Oracle.check(device, () -> quotientsAndRemainders(w));
        }
    }

    private static Case quotientsAndRemainders(int w) {
        int[] out = new int[9001];
        return Case.of(out.length, i -> {
            out[i]++;
            out[i] += mix(i / w, i % w);
        }, out).throwingIf(w == 0);
    }

    @OnEveryDevice
    void guardedAgainstAWidthOfZero(Device device) {
        for (int w : new int[] {5, 0, 64, -3}) {
            Oracle.check(device, () -> {
                int[] out = new int[300];
                return Case.of(out.length, i -> out[i] = w == 0 ? i : mix(i / w, i % w), out);
            });
        }
    }

    @OnEveryDevice
    void dividendsOtherThanTheIndex(Device device) {
        checkAtEveryWidth(device, w -> {
            int[] out = new int[w * height(w)];
            return Case.of(out.length, i -> {
                int h = mix(mix(i / w, (i + 5) / w), (i - 40) % w);
                h = mix(mix(mix(h, 2 * i % w), -i / w), (i + Integer.MAX_VALUE - 20) / w);
                out[i] = mix(mix(mix(h, i - i / w * w), i % (w + 1)), i / (long) w);
            }, out);
        });
    }

    @OnEveryDevice
    void transpose(Device device) {
        checkAtEveryWidth(device, w -> {
            int h = height(w);
            int[] in = ints(w * h), out = new int[w * h];
            return Case.of(w * h, i -> out[i % w * h + i / w] = in[i], out);
        });
    }

    @OnEveryDevice
    void matrixProduct(Device device) {
        checkAtEveryWidth(device, w -> {
            int h = height(w), inner = 3;
            float[] a = floats(h * inner), b = floats(inner * w), out = new float[h * w];
            return Case.of(h * w, i -> {
                float sum = 0;
                for (int k = 0; k < inner; k++) sum += a[i / w * inner + k] * b[k * w + i % w];
                out[i] = sum;
            }, out);
        });
    }

    @OnEveryDevice
    void clampedAndWrappedStencils(Device device) {
        checkAtEveryWidth(device, w -> {
            int h = height(w);
            int[] in = ints(w * h), out = new int[w * h];
            return Case.of(w * h, i -> {
                int x = i % w, y = i / w, sum = 0;
                for (int dy = -1; dy <= 1; dy++) {
                    for (int dx = -1; dx <= 1; dx++) {
                        int row = Math.min(Math.max(y + dy, 0), h - 1), column = Math.max(0, Math.min(w - 1, x + dx));
                        sum = mix(sum, in[row * w + column] - in[(y + dy + h) % h * w + (x + dx + w) % w]);
                    }
                }
                out[i] = sum;
            }, out);
        });
    }

    @OnEveryDevice
    void controlFlowOnTheRowAndTheColumn(Device device) {
        checkAtEveryWidth(device, w -> {
            int h = height(w);
            int[] out = new int[w * h];
            return Case.of(w * h, i -> {
                int x = i % w, y = i / w, k = 0;
                if (y == 0 || x == w - 1) return;
                for (; k < y % 4; k++) {
                    if (k == x) break;
                }
                out[i] = k + (y % 2 == 0 ? x : -y);
            }, out);
        });
    }

    @OnEveryDevice
    void threeDimensions(Device device) {
        checkAtEveryWidth(device, w -> {
            int h = w < 1000 ? 5 : 2, d = 3;
            int[] in = ints(w * h * d), out = new int[w * h * d];
            return Case.of(out.length, i -> {
                int x = i % w, y = i / w % h, z = i / (w * h);
                out[(x * h + y) * d + z] = in[(i / w / h * h + y) * w + x] + i % (w * h) / w;
            }, out);
        });
    }

    @OnEveryDevice
    void rowsOfANestedArray(Device device) {
        checkAtEveryWidth(device, w -> {
            int h = height(w);
            int[][] in = rows(h, row -> w), out = rows(h, row -> w + row % 2);
            return Case.of(w * h, i -> out[i / w][i % w] += in[h - 1 - i / w][w - 1 - i % w] * 3, (Object) out);
        });
    }

    @OnEveryDevice
    void oneRowTooShort(Device device) {
        checkAtEveryWidth(device, w -> {
            int[][] in = rows(height(w), row -> row == 3 ? w - 1 : w);
            int[] out = new int[w * height(w)];
            return Case.throwing(out.length, i -> out[i] += in[i / w][i % w], out);
        });
    }

    static Case constantWidths(int n) {
        int[] table = ints(n + 100), out = new int[n];
        return Case.of(n, i -> out[i] =
                mix(mix(table[i / 64] - table[i % 64], table[i / 100] - table[i % 100]), table[i >> 3] + i % 3), out);
    }

    static Case widthThatChangesInALoop(int n) {
        int[] table = ints(n + 70), out = new int[n];
        return Case.of(n, i -> {
            for (int w = 64; w > 0; w /= 3) out[i] = mix(out[i], table[i / w] - table[i % w]);
        }, out);
    }
}
