package dev.sunda.behaviour.arithmetic;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.bytes;
import static dev.sunda.behaviour.harness.Samples.ints;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import org.junit.jupiter.api.Tag;

/** Expressions for which a device has an instruction of its own, and near misses for which that would be wrong. */
@Tag("behaviour")
@Tag("every-device")
class IdiomsTest extends CaseSuite {
    private static final double[] EDGES = {
        0.0, -0.0, 1.5, -1.5, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 0x1p31, -0x1p31 - 1,
        0x1p63, -1e19, 1e-40, Double.MIN_VALUE};

    static Case rotations() {
        int[] values = ints(140), out = new int[values.length];
        return Case.of(out.length, i -> {
            int v = values[i], by = i - 70;
            int hash = mix(mix(Integer.rotateLeft(v, by), Integer.rotateRight(v, by)), v << by | v >>> 32 - by);
            hash = mix(mix(hash, v >>> 7 | v << 25), v << 64 - by | v >>> by);
            hash = mix(mix(mix(hash, v << 7 | v >>> 24), v << by | v >> -by), v << by | v >>> 16 - by);
            out[i] = mix(hash, v << by | hash >>> -by);
        }, out);
    }

    static Case extremesAgainstEitherZero() {
        double[] edges = EDGES.clone(), doubles = new double[6 * edges.length];
        float[] floats = new float[2 * edges.length];
        return Case.of(edges.length, i -> {
            double x = edges[i];
            doubles[6 * i] = Math.max(x, 0.0);
            doubles[6 * i + 1] = Math.max(0.0, x);
            doubles[6 * i + 2] = Math.min(x, 0.0);
            doubles[6 * i + 3] = Math.min(0.0, x);
            doubles[6 * i + 4] = Math.max(x, -0.0);
            doubles[6 * i + 5] = Math.min(-0.0, x);
            floats[2 * i] = Math.max(0f, (float) x);
            floats[2 * i + 1] = Math.min((float) x, 0f);
        }, doubles, floats);
    }

    static Case identityElementsOnOnePathIntoAJoin() {
        int n = EDGES.length;
        double[] edges = EDGES.clone(), out = new double[2 * n * n * 5];
        return Case.of(2 * n * n, i -> {
            double x = edges[i / n % n];
            boolean has = i < n * n;
            out[5 * i] = Math.min(x, has ? edges[i % n] : Double.POSITIVE_INFINITY);
            out[5 * i + 1] = Math.max(has ? edges[i % n] : Double.NEGATIVE_INFINITY, x);
            out[5 * i + 2] = Math.max(x, has ? edges[i % n] : Double.POSITIVE_INFINITY);
            out[5 * i + 3] = x / (has ? edges[i % n] : 1);
            out[5 * i + 4] = (has ? edges[i % n] : 1) / x;
        }, out);
    }

    static Case indicesChosenFromOthersThatWereRead() {
        int[] keys = ints(403), out = new int[100];
        return Case.of(out.length, i -> {
            int a = 4 * i, b = a + 1, c = a + 2, d = (a * 7) % 400;
            int left = keys[a] <= keys[b] ? a : b, right = keys[c] > keys[d] ? d : c;
            int unread = keys[left] < 0 ? left : a + 3;
            out[i] = mix(mix(keys[keys[left] < keys[right] ? left : right], keys[unread]), right);
        }, out);
    }

    static Case aChosenIndexWhoseElementHasChanged() {
        int[] keys = ints(200), alias = keys, out = new int[100];
        return Case.of(out.length, i -> {
            int least = keys[2 * i] <= keys[2 * i + 1] ? 2 * i : 2 * i + 1;
            alias[2 * i + (i & 1)] = i;
            out[i] = keys[least];
        }, out, keys);
    }

    static Case aChosenIndexThatIsOutsideAnotherArray() {
        int[] keys = ints(200), names = new int[150], out = new int[100];
        return Case.of(out.length, i -> {
            int first = i / 2, least = keys[first] + names[first] <= keys[2 * i] ? first : 2 * i;
            out[i] = names[least];
        }, out).throwingIf(true);
    }

    static Case maskedBytes() {
        byte[] masked = bytes(100), both = bytes(100), wide = bytes(100), carried = bytes(100);
        int[] out = new int[100];
        return Case.of(out.length, i -> {
            int b = both[i], c = carried[i], hash = mix(mix(masked[i] & 0xff, masked[i] & 0x81), wide[i] & 0x1ff);
            hash = mix(mix(mix(hash, b & 0xff), b), c & 0xff);
            for (int k = 0; k < i % 3; k++) c *= 3;
            out[i] = mix(hash, c);
        }, out);
    }

    /** The store comes first, so the item that throws is finished from a frame that holds the signed byte. */
    static Case maskedByteThatAHandlerSeesWhole() {
        byte[] values = {1, -2, 3, -128};
        int[] table = ints(100), out = new int[values.length];
        return Case.of(out.length, i -> {
            int b = values[i];
            out[i] = 1;
            try {
                out[i] = table[b & 0xff];
            } catch (ArrayIndexOutOfBoundsException e) {
                out[i] = b;
            }
        }, out).handingBack(2);
    }

    static Case extremesCastsAndSignsOfEveryPair() {
        double[] edges = EDGES;
        int[] out = new int[edges.length * edges.length];
        return Case.of(out.length, i -> {
            double a = edges[i / edges.length], b = edges[i % edges.length];
            float x = (float) a, y = (float) b;
            int hash = mix(mix(mix(mix(0, Math.min(a, b)), Math.max(a, b)), Math.min(x, y)), Math.max(x, y));
            hash = mix(mix(mix(mix(hash, (int) a), (long) -b), (int) Math.abs(x)), (long) y);
            hash = mix(mix(mix(hash, -a + -b), -Math.abs(x) * y), Math.abs(-a) / -b);
            out[i] = mix(mix(hash, Math.fma(-a, 0.1, Math.abs(b))), Math.abs(a) < 0.1 | -y <= x);
        }, out);
    }
}
