package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Samples.ints;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loops that count through an item's own short arrays, which the front end unrolls. */
@Tag("behaviour")
@Tag("every-device")
public class LocalArraysTest extends CaseSuite {
    private static int hash(int[] values) {
        int hash = 0;
        for (int value : values) hash = 31 * hash + value;
        return hash;
    }

    static Case partialSums(int n) {
        int[] in = ints(n + 96), out = new int[n];
        return Case.of(n, i -> {
            int[] sixteen = new int[16], more = new int[32];
            for (int k = 0; k < 96; k += 32) {
                for (int l = 0; l < 16; l++) sixteen[l] += in[i + k + l];
                for (int l = more.length - 1; l >= 0; l--) more[l] ^= in[i + k + l];
            }
            out[i] = hash(sixteen) - hash(more);
        }, out);
    }

    static Case aBoundThatVariesAndMayBeTooLarge(int n) {
        int[] out = new int[2 * n];
        return Case.of(n, i -> {
            int[] local = new int[9];
            out[2 * i]++;
            for (int l = 0; l < i % 8 + i / 100 * 3; l++) local[l] = i + l;
            out[2 * i + 1] = hash(local);
        }, out).throwingIf(n > 100);
    }

    static Case trianglesWithBreaksAndInnerLoops(int n) {
        int[] in = ints(n + 20), out = new int[n];
        return Case.of(n, i -> {
            int[] local = new int[5];
            rows:
            for (int a = 0; a < 5; a++) {
                for (int k = 0; k < (in[i] & 3); k++) local[a] += in[i + k];
                for (int b = a + 1; b < 5; b++) {
                    if ((in[i + b] & 7) == a) continue rows;
                    if ((in[i + a] & 15) == b) break rows;
                    local[b] = 3 * local[b] - local[a];
                }
            }
            out[i] = hash(local);
        }, out);
    }

    static Case aStoreBeforeABreak(int n) {
        int[] in = ints(n + 6), out = new int[n];
        return Case.of(n, i -> {
            int[] local = new int[6];
            int last = 0;
            for (; last < local.length; last++) {
                if (in[i + last] < 0 || in[i + last] % 5 == 0) {
                    local[last] = in[i];
                    break;
                }
                local[last] = last;
            }
            out[i] = hash(local) + local[last % 6];
        }, out);
    }

    static Case aMatrixOfRows(int n) {
        int[] in = ints(n + 9), out = new int[n];
        return Case.of(n, i -> {
            int[][] m = new int[3][3];
            int[] flat = new int[9];
            for (int r = 0; r < 3; r++) {
                for (int c = 0; c < 3; c++) m[r][c] = in[i + 3 * r + c];
            }
            for (int r = 0; r < 3; r++) {
                for (int c = 0; c < 3; c++) {
                    for (int k = 0; k < 3; k++) flat[3 * r + c] += m[r][k] * m[k][c];
                }
            }
            out[i] = hash(flat);
        }, out);
    }

    static Case aLongLoopThatUsesTheArrayAtFirst(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int[] first = new int[4];
            for (int k = 0; k < 50 + i % 3; k++) {
                if (k < first.length) first[k] = out[i];
                out[i] += k ^ i;
            }
            out[i] += hash(first);
        }, out);
    }

    static Case longerArraysThatAreIndexedByDataOrEscape(int n) {
        int[] in = ints(n + 5), out = new int[n];
        int[][] kept = new int[n][];
        return Case.of(n, i -> {
            int[] counts = new int[20], escaping = new int[21];
            for (int k = 0; k < 5; k++) counts[(in[i + k] >>> 1) % counts.length]++;
            for (int k = 0; k < escaping.length; k++) escaping[k] = i * k;
            kept[i] = escaping;
            out[i] = hash(counts);
        }, out, kept).needingRoom();
    }

    static Case anItemLeavesInMidLoop() {
        int[] out = new int[100];
        return Case.of(out.length, i -> {
            int[] local = new int[24];
            for (int l = 0; l < local.length; l++) local[l] = i == 50 && l == 20 ? ("" + l).length() : out[i]++;
            out[i] += hash(local);
        }, out).leaving(1);
    }

    @Test
    void partialSumsNeedNoChoiceAmongTheElements(@TempDir Path dump) throws IOException {
        float[] x = new float[320], out = new float[8];
        Device.withProperty("sunda.dump", dump.toString(), () -> new Device("cpu").forEach(out.length, i -> {
            float[] sums = new float[20];
            for (int k = 0; k < x.length; k += sums.length) {
                for (int l = 0; l < sums.length; l++) sums[l] += x[k + l];
            }
            for (float sum : sums) out[i] -= sum;
        }));
        try (Stream<Path> files = Files.list(dump)) {
            String text = Files.readString(files.filter(file -> file.toString().endsWith(".ll")).findAny().get());
            assertEquals(20, text.lines().filter(line -> line.contains("= fadd ")).count());
            assertFalse(text.lines().anyMatch(line -> line.contains("= select i1 ") && line.contains("float")), text);
        }
    }
}
