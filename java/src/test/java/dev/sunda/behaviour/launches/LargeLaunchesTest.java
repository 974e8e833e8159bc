package dev.sunda.behaviour.launches;

import static dev.sunda.behaviour.harness.Samples.rows;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;

/** Launches that a GPU must cut into chunks, over arrays that it must copy in parts. */
@Tag("behaviour")
@Tag("every-device")
class LargeLaunchesTest extends CaseSuite {
    /** Several times as many items as the largest card runs at once, and no round number. */
    private static final int N = 1_200_007;

    private static int[] distinct(int length) {
        return IntStream.range(0, length).map(k -> k * 7 + 1).toArray();
    }

    static Case stencilAndAConstantIndex() {
        int[] in = distinct(N + 2), out = new int[N];
        return Case.of(N, i -> out[i] = in[i] * in[i + 2] + in[N / 2], out);
    }

    static Case updatesInPlaceFromTheEnd() {
        int[] in = distinct(N), out = distinct(N + 3);
        return Case.of(N, i -> out[N - i] += in[i], out);
    }

    static Case storesAmongWhatLaterItemsRead() {
        int[] data = distinct(3 * N);
        return Case.of(N, i -> data[2 * i + N] = data[2 * i] + 1, data);
    }

    static Case storesAmongWhatLaterItemsReadUnderAnotherName() {
        int[] from = distinct(3 * N), to = from;
        return Case.of(N, i -> to[2 * i + N] = from[2 * i] + 1, to);
    }

    static Case conditionalStoresAmongWhatLaterItemsRead() {
        int[] data = distinct(3 * N);
        return Case.of(N, i -> {
            if (i % 1000 < 700) data[2 * i + N] = data[2 * i] + 1;
        }, data);
    }

    static Case twoOfEachItemsThreeBytes() {
        byte[] pixels = new byte[3 * N];
        for (int k = 0; k < pixels.length; k++) pixels[k] = (byte) (k % 251);
        return Case.of(N, i -> {
            pixels[3 * i] += pixels[3 * i + 1];
            pixels[3 * i + 2] = 9;
        }, pixels);
    }

    static Case allOfEachItemsThreeBytes() {
        byte[] pixels = new byte[3 * N + 2];
        return Case.of(N, i -> {
            pixels[3 * i + 3] = (byte) (i | 1);
            pixels[3 * i + 1] = 7;
            pixels[3 * i + 2] = (byte) (i >> 7);
        }, pixels);
    }

    /** A card that has timed a kernel and found it brief no longer cuts its launches short. */
    @OnEveryDevice
    void laterLaunchesGiveWhatTheFirstDid(Device device) {
        for (int launch = 0; launch < 3; launch++) {
            Oracle.check(device, LargeLaunchesTest::updatesInPlaceFromTheEnd);
            Oracle.check(device, LargeLaunchesTest::theLowestOfFailuresInSeveralChunks);
        }
    }

    static Case fewItemsSpreadOverMuchMemory() {
        long[] in = LongStream.range(0, 2_000_000).toArray(), out = in.clone();
        return Case.of(2000, i -> out[1000 * i + 1] = -in[999 * i], out);
    }

    static Case scatteredStoresFarApart() {
        short[] out = new short[5_000_001];
        return Case.of(1000, i -> out[i == 999 ? out.length - 1 : 5 * i * i] = (short) ~i, out);
    }

    static Case oneArrayWrittenExactlyAndConditionally() {
        int[] out = distinct(2 * N);
        return Case.of(N, i -> {
            out[2 * i] = i;
            if (i % 3 == 0) out[2 * i + 1] = -i;
        }, out);
    }

    static Case rowsOfEverySize() {
        int[][] table = rows(300, row -> row % 50 == 0 ? 200_000 : row * 40);
        return Case.of(300, i -> {
            for (int k = 0; k < table[i].length; k += 97) table[i][k] += i;
        }, (Object) table);
    }

    static Case itemsOfManyChunksComeBackToCatch() {
        int[] out = distinct(N);
        return Case.of(N, i -> {
            int quotient;
            try {
                quotient = N / (i % 30_011);
            } catch (ArithmeticException zero) {
                quotient = -1;
            }
            out[i] += quotient;
        }, out).handingBack(N / 30_011 + 1);
    }

    static Case theLowestOfFailuresInSeveralChunks() {
        int[] out = distinct(N);
        return Case.throwing(N, i -> out[i] += 5 / (i > N / 2 ? i % 100_003 : 1), out);
    }
}
