package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.rows;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import org.junit.jupiter.api.Tag;

/** An item that catches returns to the JVM to do so, which strict mode allows. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
public class CatchingTest extends CaseSuite {
    static Case handlerThatNoItemNeeds(int n) {
        int[] table = ints(n), out = new int[n];
        return Case.of(n, i -> {
            int value;
            try {
                value = table[i];
            } catch (ArrayIndexOutOfBoundsException e) {
                value = -1;
            }
            out[i] = value;
        }, out);
    }

    static Case indexCaughtInTheLambda(int n) {
        int[] table = ints(n - 1), out = new int[n];
        return Case.of(n, i -> {
            try {
                out[i] += table[i];
            } catch (ArrayIndexOutOfBoundsException e) {
                out[i] -= 5;
            }
        }, out).handingBack(1);
    }

    static Case divisionCaughtByACallerOfTheFailingMethod(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> out[i] = quotientOr(-1, i % 10), out).handingBack((n + 9) / 10);
    }

    private static int quotientOr(int fallback, int divisor) {
        try {
            return quotient(divisor);
        } catch (ArithmeticException e) {
            return fallback;
        }
    }

    private static int quotient(int divisor) {
        return 1000 / divisor;
    }

    static Case everyItemCatchesInALoop(int n) {
        int[][] rows = rows(3, row -> row == 1 ? -1 : n);
        int[] out = new int[n];
        return Case.of(n, i -> {
            int sum = 0;
            for (int[] row : rows) {
                try {
                    sum += row[i];
                } catch (NullPointerException e) {
                    sum *= 2;
                }
            }
            out[i] = sum;
        }, out).handingBack(n);
    }

    static Case handlerOfAnotherClassLetsItPass(int n) {
        int[] table = ints(n / 2), out = new int[n];
        return Case.throwing(n, i -> {
            try {
                out[i] += table[i];
            } catch (ArithmeticException e) {
                out[i] = -1;
            }
        }, out);
    }

    static Case finallyStoresOnItsWayOut(int n) {
        int[] out = new int[n];
        return Case.throwing(n, i -> {
            int value = 7;
            try {
                value = 100 / (i - n / 2);
            } finally {
                out[i] = value;
            }
        }, out);
    }

    static Case caughtAfterAStoreInALoop(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            long progress = i;
            for (int k = 0; k < 4; k++) {
                out[i] = out[i] * 3 + 1;
                try {
                    progress += k;
                    out[i] += 100 / (i % 7 - k);
                    progress = -1;
                } catch (ArithmeticException e) {
                    out[i] += (int) progress + e.getMessage().length();
                }
            }
        }, out).handingBack(n);
    }

    static Case theInnermostMatchingHandlerWinsAndEachFinallyRuns(int n) {
        int[] table = ints(5), out = new int[n];
        return Case.of(n, i -> {
            out[i]++;
            try {
                try {
                    out[i] += table[i % 6] / (i % 5);
                } catch (NullPointerException e) {
                    out[i] += 1000;
                } catch (ArithmeticException e) {
                    out[i] += table[i % 7];
                } finally {
                    out[i] *= 3;
                }
            } catch (RuntimeException e) {
                out[i] += 20;
            } finally {
                out[i] *= 5;
            }
        }, out).handingBack(n);
    }

    static Case ownExceptionThrownByACalleeAfterAStore(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            try {
                storeOrThrow(out, i);
            } catch (IllegalArgumentException e) {
                out[i] += e.getMessage().hashCode();
            }
        }, out).handingBack((n + 8) / 9);
    }

    private static void storeOrThrow(int[] out, int i) {
        out[i] += 2;
        if (i % 9 == 0) throw new IllegalArgumentException("item " + i);
        out[i] *= 7;
    }

    static Case everyItemCatchesBesideUnsupportedCodeThatNoneReaches(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            if (i == n) System.out.println(i);
            try {
                out[i] = quotient(i - i);
            } catch (ArithmeticException e) {
                out[i] = i + 1;
            }
        }, out).handingBack(n);
    }

    static Case finallyRunsOnceAfterAStore(int n) {
        int[] out = new int[n];
        return Case.throwing(n, i -> {
            try {
                out[i] += 3;
                out[i] += quotient(i - n / 2);
            } finally {
                out[i] *= 5;
            }
        }, out);
    }
}
