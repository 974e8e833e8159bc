package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.below;
import static dev.sunda.behaviour.harness.Samples.ints;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import org.junit.jupiter.api.Tag;

/** Conditions and switches, on which the items of a vector agree or part ways. */
@SuppressWarnings("fallthrough")
@Tag("behaviour")
@Tag("every-device")
class BranchesTest extends CaseSuite {
    static Case shortCircuitTests(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int v = i - 30;
            out[i] = (v >= 0 && v <= 20 ? 1 : 2) + (allSmall(v, v / 3, v % 5) ? 10 : 20);
        }, out);
    }

    private static boolean allSmall(int a, int b, int c) {
        if (Math.abs(a) < 40 && Math.abs(b) < 9 && Math.abs(c) < 3) return true;
        return a > 90;
    }

    static Case shortCircuitSkipsEffects(int n) {
        int[] a = new int[n], b = new int[n], out = new int[n];
        boolean uniform = n % 2 == 0;
        return Case.of(n, i -> {
            if (i % 2 == 0 && a[i]++ == 0 && uniform || i % 3 == 0 && ++b[i] > 0 || n > 60) out[i] = 1;
        }, a, b, out);
    }

    static Case elseIfChainWithEarlyReturns(int n) {
        int[] in = below(9, n), out = ints(n);
        return Case.of(n, i -> {
            if (in[i] == 0) return;
            if (in[i] < 3) out[i] = 1;
            else if (in[i] < 5) {
                out[i] = 2;
                if (i % 2 == 0) return;
            } else if (n > 16) out[i] = 3;
            else return;
            out[i] *= 7;
        }, out);
    }

    static Case uniformValuesMergedByADivergentBranch(int n) {
        int[] table = ints(n + 9), out = new int[n];
        return Case.of(n, i -> {
            int chosen = i % 3 == 0 ? n : 4, linear = i % 5 < 2 ? i : i + 8;
            if (chosen == 4) out[i] = 100;
            out[i] += table[chosen] + table[linear];
        }, out);
    }

    static Case linearValuesMergedByAUniformBranch(int n) {
        int[] table = ints(2 * n + 9), out = new int[n];
        return Case.of(n, i -> out[i] = table[n % 3 == 0 ? 2 * i : n % 3 == 1 ? i + 1 : 5], out);
    }

    static Case uniformBranchInsideDivergentAndTheReverse(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int v = 1;
            if (i % 3 == 0) {
                if (n % 2 == 0) v = 2;
                else if (n > 60) return;
            }
            if (n > 10) {
                if (i % 4 == 0) v += 10;
                else if (n < 64) v += 20;
            }
            out[i] = v;
        }, out);
    }

    static Case uniformJumpIntoTheJoinOfADivergentBranch(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int v = 0;
            outer: {
                inner: {
                    if (n % 2 == 0) {
                        v = 1;
                        if (i % 3 == 0) break outer;
                        v = 2;
                        if (n > 20) break inner;
                    }
                    v += 4;
                    if (i % 5 == 0) break outer;
                }
                v += 8;
            }
            out[i] = v;
        }, out);
    }

    static Case branchesThatOneItemOrNoneTakes(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            if (i == n - 1) out[i] += 1;
            if (i == 0) out[i] += 2;
            if (i >= n) out[i] += 4;
            if (i != n / 2) out[i] += 8;
        }, out);
    }

    static Case faultsInBranchesNotTaken(int n) {
        int[] divisors = below(3, n), out = new int[n];
        int zero = n / (n + 1);
        return Case.of(n, i -> {
            if (divisors[i] != 0) out[i] = 100 / divisors[i] + (int) (1000L % divisors[i]);
            if (divisors[i] > 5) out[i] = n / zero + i % zero + divisors[-n];
            if (divisors[i] == 1) out[i] += (Integer.MIN_VALUE + divisors[i]) / -1;
        }, out);
    }

    static Case denseSwitchWithFallThrough(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int v = 0;
            switch (i % 11 - 3) {
                case -2: v += 1;
                case -1: v += 2; break;
                case 0: case 1: v = i;
                default: v += 4;
                case 3: v += 8; break;
                case 4: return;
                case 6: v = -1;
            }
            out[i] = v;
        }, out);
    }

    static Case sparseSwitchAtTheEndsOfTheRange(int n) {
        int[] in = ints(n), out = new int[n];
        return Case.of(n, i -> out[i] = switch (in[i]) {
            case Integer.MIN_VALUE -> 1;
            case -1, 1 -> i;
            case 0 -> 3;
            case 641, 65535 -> n;
            case Integer.MAX_VALUE -> 5;
            default -> in[i] >> 1;
        }, out);
    }

    static Case denseSwitchesAtTheEndsOfTheRange(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int key = Integer.MAX_VALUE - 4 + i;
            switch (key) {
                case Integer.MAX_VALUE - 2: out[i] += 1;
                case Integer.MAX_VALUE - 1: out[i] += 2;
                case Integer.MAX_VALUE: out[i] += 4;
            }
            switch (key) {
                case Integer.MIN_VALUE: out[i] += 8;
                case Integer.MIN_VALUE + 1: out[i] += 16;
                case Integer.MIN_VALUE + 2: out[i] += 32;
            }
        }, out);
    }

    static Case uniformAndDivergentSwitchesNested(int n) {
        long[] out = new long[n];
        return Case.of(n, i -> out[i] = 3L * i + switch (n % 4) {
            case 0 -> switch ((char) (i % 4 + 'a')) {
                case 'a', 'c' -> 10;
                case 'b' -> n;
                default -> i;
            };
            case 1 -> switch ((byte) (i * 64)) {
                case -128 -> switch (n % 3) {
                    case 0 -> 1L << 40;
                    case 1 -> 2;
                    default -> 3;
                };
                default -> 4;
            };
            default -> -i;
        }, out);
    }

    static Case switchWithOnlyADefault(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            switch (out[i]++) {
                default: out[i] += i;
            }
        }, out);
    }

    static Case conditionalsWithOperandsWaitingOnTheStack(int n) {
        int[] out = new int[2 * n];
        return Case.of(n, i -> out[i % 2 == 0 ? 2 * i : 2 * i + 1] =
                mix(i, 0.5 * i + (i % 3 == 0 ? 7L * (n > 9 ? i : -i) : i % 5 == 0 ? 1f : 2)), out);
    }
}
