package dev.sunda.behaviour.classes;

import dev.sunda.behaviour.harness.Case;

/** The class into which {@link AssembledBytecodeTest} puts its code. */
final class AssembledHost {
    static boolean[] flags;

    static Case make(int n) {
        int[] out = new int[n];
        flags = new boolean[n];
        return Case.of(n, i -> out[i] = compute(i, n), out, flags);
    }

    static int compute(int i, int n) {
        throw new UnsupportedOperationException("not replaced");
    }

    private AssembledHost() {}
}
