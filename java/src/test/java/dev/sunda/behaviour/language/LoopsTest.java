package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.below;
import static dev.sunda.behaviour.harness.Samples.ints;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import org.junit.jupiter.api.Tag;

/** Loops of every shape, which the items of a vector leave together or one by one. */
@Tag("behaviour")
@Tag("every-device")
class LoopsTest extends CaseSuite {
    /** The sum looks like an induction variable, but a store changes its step. */
    static Case stepThatTheLoopStoresTo() {
        int rows = 512, m = 300;
        int[] table = ints(rows * m), sums = new int[rows];
        return Case.of(rows, i -> {
            int sum = 0;
            for (int j = 0; j < m; j++) {
                sum += table[i * m + 7];
                table[i * m + j] = sum + j;
            }
            sums[i] = sum;
        }, table, sums);
    }

    static Case stepThatIsStoredToAfterTheLoop() {
        int rows = 512, m = 300;
        int[] steps = ints(rows), table = new int[rows * m];
        return Case.of(rows, i -> {
            int sum = 0;
            for (int j = 0; j < m; j++) table[i * m + j] = sum += steps[i];
            steps[i] = 3;
            table[i * m] = sum;
        }, steps, table);
    }

    static Case uniformTripCount(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            for (int k = 0; k < n % 8; k++) out[i] = mix(out[i], i + k);
        }, out);
    }

    static Case guardedByCounterAndFloat(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            float v = i * 0.01f;
            int steps = 0;
            while (steps < 40 && v < 50f) {
                v = v * v + 0.2f;
                steps++;
            }
            out[i] = mix(steps, v);
        }, out);
    }

    static Case negativeStartAndPreDecrement(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int trips = 0, left = i % 100;
            for (int k = -80; k < 80; k++) trips++;
            while (--left > 0) {
                if (left % 3 == 0) continue;
                trips += left;
            }
            out[i] = trips;
        }, out);
    }

    static Case doWhileWithContinue(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int left = i % 13;
            do {
                if (left % 4 == 1) continue;
                out[i] = mix(out[i], left);
            } while (left-- > 2);
        }, out);
    }

    static Case exitInTheMiddle(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            long v = i + 1;
            for (;;) {
                out[i]++;
                if (v == 1) break;
                v = v % 2 == 0 ? v / 2 : 3 * v + 1;
            }
        }, out);
    }

    static Case emptyBodiesAndLoopsThatNeverRepeat(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int root = 0;
            while (++root * root < i) {}
            for (int k = i; k < 0; k++) root = -1;
            while (root > 2) {
                root += 100;
                break;
            }
            out[i] = root;
        }, out);
    }

    static Case countersOfEveryType(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int h = 0;
            for (byte b = (byte) (120 + i % 8); b > 0; b++) h = mix(h, b);
            for (char c = (char) (i % 5); c < 10; c--) h = mix(h, c);
            for (short s = 1; s > 0; s *= (short) (2 << i % 3)) h = mix(h, s);
            for (int k = Integer.MAX_VALUE - i % 6; k > 0; k += 2) h = mix(h, k);
            for (long l = i; l < 3L << 32; l += 1L << 32) h = mix(h, l);
            for (float f = 0; f < i % 4; f += 0.3f) h = mix(h, f);
            for (double d = i; d > 1; d /= 3) h = mix(h, d);
            out[i] = h;
        }, out);
    }

    static Case countersThatStartAtTheIndex(int n) {
        int[] in = ints(3 * n + 4), out = new int[n];
        return Case.of(n, i -> {
            for (int k = i; k < i + 4; k++) out[i] = mix(out[i], in[k]);
            for (int k = i; k < in.length; k += n) out[i] = mix(out[i], in[k]);
            for (int k = i, trips = 0; trips < 3; trips++, k += i) out[i] = mix(out[i], in[k]);
        }, out);
    }

    static Case uniformCounterLiveOutOfADivergentLoop(int n) {
        int[] limits = below(12, n), table = ints(n + 13), out = new int[n];
        return Case.of(n, i -> {
            int k = 0, loaded = 0, linear = i;
            boolean odd = false;
            for (; k < limits[i]; k++, linear++) {
                loaded = table[k];
                odd = !odd;
            }
            for (int again = 0; again < k; again++) out[i]++;
            out[i] += odd ? table[k] + loaded : table[linear];
        }, out);
    }

    static Case valuesOfEveryWidthLiveOut(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            byte b = 1;
            long l = 1;
            float f = 1;
            double d = 1;
            int k = 0;
            do {
                b *= 3;
                l *= 1_000_003;
                if (k * k > i % 50) break;
                f *= 1.1f;
                d *= 1.1;
            } while (++k < 6);
            out[i] = mix(mix(mix(mix(k, b), l), f), d);
        }, out);
    }

    static Case variablesThatRotate(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int a = 1, b = n, c = i;
            for (int k = 0; k < i % 7; k++) {
                int first = a;
                a = b;
                b = c;
                c = first;
            }
            out[i] = mix(mix(a, b), c);
        }, out);
    }

    static Case uniformAndDivergentExitsFromOneLoop(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int how = 0, k = 0;
            for (; k < 10; k++) {
                if (k == i % 13) {
                    how = 1;
                    break;
                }
                if (k == n % 12) {
                    how = 2;
                    break;
                }
            }
            out[i] = how * 100 + k;
        }, out);
    }

    static Case backEdgesThatStepDifferently(int n) {
        int[] table = ints(40), out = new int[n];
        return Case.of(n, i -> {
            int k = 0;
            while (k < 30) {
                out[i] = mix(out[i], table[k]);
                if ((i >> k % 5 & 1) == 0) {
                    k += 2;
                    continue;
                }
                k += 5;
            }
        }, out);
    }

    static Case uniformLoopInsideADivergentBranch(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int k = -1;
            if (i % 3 == 1) {
                for (k = 0; k < n % 10; k++) out[i] += k;
            }
            out[i] = mix(out[i], k);
        }, out);
    }

    static Case divergentLoopInsideAUniformOneAndTheReverse(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int total = 0;
            for (int a = 0; a < 3; a++) {
                for (int b = a; b < i % 6; b++) {
                    for (int c = 0; c < n % 4 + b; c++) total++;
                }
                out[i] = mix(out[i], total + a);
            }
        }, out);
    }

    static Case neighboursWithContinue(int n) {
        int side = 13;
        int[] out = new int[n];
        return Case.of(n, i -> {
            for (int dy = -1; dy <= 1; dy++) {
                for (int dx = -1; dx <= 1; dx++) {
                    int x = i % side + dx, y = i / side + dy;
                    if (x < 0 || y < 0 || x >= side || y >= side) continue;
                    out[i] += x ^ y;
                }
            }
        }, out);
    }

    static Case labelledJumpsAndReturnsOutOfThreeLoops(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int h = 0, a = 0, b = 0, c = 0;
            outer:
            for (a = 0; a < 4; a++) {
                middle:
                for (b = 0; b < 4; b++) {
                    for (c = 0; c < 4; c++) {
                        int roll = (h = mix(h, i + c)) >>> 8 & 31;
                        if (roll == 0) break outer;
                        if (roll == 1) continue outer;
                        if (roll == 2) break middle;
                        if (roll == 3) continue middle;
                        if (roll == 4) break;
                        if (roll == 5 && a > 1) return;
                        out[i]++;
                    }
                    h += c;
                }
                h += b;
            }
            out[i] += mix(h, a * 100 + b * 10 + c);
        }, out);
    }

    static Case uniformExitOfAnOuterLoopFromADivergentInnerOne(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int a = 0;
            outer:
            for (; a < 6; a++) {
                for (int b = 0; b < (i + a) % 5; b++) {
                    if (a + b == n % 7 + 2) break outer;
                }
            }
            out[i] = a;
        }, out);
    }

    static Case returnsFromLoopsInACallee(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            for (int k = 0; k < 3; k++) out[i] = mix(out[i], firstFactorPair(i % 90 + k));
        }, out);
    }

    private static int firstFactorPair(int product) {
        for (int a = 2; a < 10; a++) {
            for (int b = a; b < 10; b++) {
                if (a * b == product) return a * 10 + b;
            }
        }
        return -1;
    }

    static Case loopAtTheVeryStartOfACallee(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> out[i] = greatestCommonDivisor(i, 360 + n), out);
    }

    private static int greatestCommonDivisor(int a, int b) {
        while (b != 0) b = a % (a = b);
        return a;
    }

    static Case endlessForItemsThatSkipIt(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int step = i % 4;
            if (step != 0) {
                for (long k = 0; k < 24; k += step) out[i]++;
            }
        }, out);
    }

    static Case endlessAndUniformInABranchThatNoItemTakes(int n) {
        int[] in = below(5, n), out = new int[n];
        long zero = n / (n + 1);
        return Case.of(n, i -> {
            if (in[i] == 7) {
                for (long k = 0; k < 10; k += zero) out[i]++;
            }
            if (in[i] == 8) {
                for (;;) out[i]--;
            }
            out[i] += i;
        }, out);
    }

    static Case endlessForLanesPastTheLastItem(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            for (long k = 0; k < 4; k += i < n ? 1 : 0) out[i]++;
        }, out);
    }

    static Case faultsForItemsThatHaveLeft(int n) {
        int[] table = ints(9), out = new int[n];
        return Case.of(n, i -> {
            for (int k = i % 9; k > 0; k--) out[i] += 1000 / k + table[k - 1];
            for (int k = 0; k < i % 10; k++) out[i] += table[k] / (9 - k);
        }, out);
    }

    static Case invariantFaultsInALoopOfNoTrips(int n) {
        int[] missing = null, out = new int[n];
        int zero = n / (n + 1);
        return Case.of(n, i -> {
            for (int k = 0; k < zero; k++) out[i] += missing[0] + n / zero + out[-1];
            out[i] += i;
        }, out);
    }

    static Case stateMachine(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int state = i % 3, fuel = i % 17;
            running:
            while (fuel-- > 0) {
                switch (state) {
                    case 0: state = fuel % 4; continue;
                    case 1: state = 2; break;
                    case 2: if (fuel == 5) break running; state = 0; break;
                    default: if (fuel == 3) return; state = 1;
                }
                out[i] = mix(out[i], state + 1);
            }
            out[i] += fuel;
        }, out);
    }

    static Case loopWithOperandsWaitingOnTheStack(int n) {
        long[] out = new long[n];
        return Case.of(n, i -> out[i] += 5L * i + n * switch (i % 3) {
            case 0 -> 1;
            default -> {
                int sum = 0;
                for (int k = 0; k < 9; k++) {
                    if (k == i % 11) yield -sum;
                    sum += k;
                }
                yield sum;
            }
        }, out);
    }

    static Case enhancedForOverAnArray(int n) {
        int[] in = ints(19), out = new int[n];
        return Case.of(n, i -> {
            for (int value : in) {
                if (value > i) out[i] = mix(out[i], value);
            }
        }, out);
    }

    static Case oneItemFarSlowerThanTheRest(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int h = i;
            for (int k = i == n / 2 ? 100_000 : 1; k > 0; k--) h = mix(h, k);
            out[i] = h;
        }, out);
    }
}
