package dev.sunda.endurance;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Many threads make the process's first launches at once, each with its interrupt flag set. In later rounds they clear
 * it, and another thread interrupts them at any moment.
 */
final class Crowd {
    private static final int THREADS = Integer.getInteger("threads"), ROUNDS = Integer.getInteger("rounds");
    private static final int ITEMS = Integer.getInteger("items");
    private static final long COMPILERS_TURN_NANOS = 200_000_000;

    private static final AtomicInteger FINISHED = new AtomicInteger();

    private static final class Member implements Runnable {
        private final Phaser start;
        private final int number;

        /** Interrupts that the member has asked for, and that have been delivered. Each has one writer. */
        private volatile int wanted, delivered;

        Member(Phaser start, int number) {
            this.start = start;
            this.number = number;
        }

        @Override
        public void run() {
            Chores chores = new Chores(ITEMS);
            start.arriveAndAwaitAdvance();
            Thread.currentThread().interrupt();
            chores.all(number);
            Chores.require(Thread.interrupted(), "the flag after the first launches");
            // With auto, this goes on until the lambdas have earned their kernels.
            for (int round = 1; round <= ROUNDS || Facts.compiledLaunches() == 0; round++) {
                if (round > ROUNDS) LockSupport.parkNanos(COMPILERS_TURN_NANOS);
                chores.arrays(round);
                Chores.require(!Thread.interrupted(), "a flag that nobody set");
                wanted = round;
                do {
                    chores.all(number + round);
                    Thread.yield();
                } while (delivered < round);
                Chores.require(Thread.interrupted(), "the flag after an interrupt");
            }
            FINISHED.incrementAndGet();
        }
    }

    public static void main(String[] arguments) throws Exception {
        Facts.haltOnAnyFailure();
        ThreadFactory factory = Boolean.getBoolean("virtual") ? Virtual.threads() : Thread::new;
        Phaser start = new Phaser(THREADS);
        List<Member> members = new ArrayList<>();
        for (int number = 0; number < THREADS; number++) members.add(new Member(start, number));
        List<Thread> threads = members.stream().map(factory::newThread).toList();
        threads.forEach(Thread::start);
        while (FINISHED.get() < THREADS) {
            for (int number = 0; number < THREADS; number++) {
                Member member = members.get(number);
                if (member.delivered < member.wanted) {
                    threads.get(number).interrupt();
                    member.delivered = member.wanted;
                }
            }
            Thread.sleep(1);
        }
        Facts.print("finished", FINISHED);
        Facts.print("launches", Facts.compiledLaunches());
    }
}
