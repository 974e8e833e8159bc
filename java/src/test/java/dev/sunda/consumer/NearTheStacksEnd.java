package dev.sunda.consumer;

import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import java.util.function.IntConsumer;

/** Tries a body's first launch at every fiftieth depth on the way back from a stack overflow, until it succeeds. */
public final class NearTheStacksEnd {
    private static final int[] OUT = new int[64];
    private static final IntConsumer BODY =
            i -> OUT[i] = (int) Math.rint(Math.pow(2, i % 9) + Math.sin(Math.floorMod(i, 1)));

    private static int failures;
    private static boolean succeeded;

    public static void main(String[] args) {
        Sunda.forEach(OUT.length, i -> OUT[i] = 1);
        descend();
        System.out.println("failedFirst=" + (failures > 0));
        System.out.println("result=" + OUT[62]);
    }

    /** Returns this frame's height above the deepest one. */
    private static int descend() {
        int height;
        try {
            height = descend();
        } catch (StackOverflowError end) {
            return 1;
        }
        if (!succeeded && height % 50 == 0) {
            try {
                Sunda.forEach(OUT.length, BODY);
                succeeded = true;
            } catch (StackOverflowError | OffloadException tooDeep) {
                failures++;
            }
        }
        return height + 1;
    }

    private NearTheStacksEnd() {}
}
