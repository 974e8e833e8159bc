package dev.sunda.consumer;

import dev.sunda.Sunda;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.LongAdder;

/** A user's program, for child JVMs with common pools of different sizes. */
public final class NestedLaunches {
    public static void main(String[] args) {
        LongAdder sum = new LongAdder();
        Sunda.forEach(20, i -> Sunda.forEach(20, j -> Sunda.forEach(20, k -> sum.add(400 * i + 20 * j + k))));
        System.out.println("sum=" + sum);
        System.out.println("queued=" + ForkJoinPool.commonPool().getQueuedSubmissionCount());
    }

    private NestedLaunches() {}
}
