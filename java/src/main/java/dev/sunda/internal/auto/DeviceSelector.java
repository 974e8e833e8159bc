package dev.sunda.internal.auto;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Finds the fastest route for launches of one body and one size. It reads no clock: it is told what launches took.
 *
 * <p>One route leads, and now and then another gets a trial on real launches. What a lost trial wasted must be earned
 * back many times over before the next, which bounds the cost of trials however slow the loser is. Only fresh times are
 * compared, since items and machines change, and only the best of them, since noise can only add time.
 */
final class DeviceSelector {
    /** Launches are judged in batches, which end at either of these. */
    private static final int BATCH_NANOS = 300_000, BATCH_LAUNCHES = 32;

    private static final int BATCHES_REMEMBERED = 3, BATCHES_PER_TRIAL = 2;

    /** A loser waits for so many times its waste. Early trials come sooner, since the JIT may not have finished. */
    private static final int FIRST_BACKOFF = 4, MOST_BACKOFF = 100;

    /**
     * While the CPU's code is being tuned, it waits for the first of these times its waste, and as much again for each
     * launch's worth that such trials have wasted. A launch counts as at least the second.
     */
    private static final int TUNING_BACKOFF = 2, TUNING_NANOS = 10_000_000;

    /** A trial counts as wasting at least this share of its time, so that equal routes do not keep taking turns. */
    private static final double LEAST_WASTE = 0.25;

    /** A device must win by this factor, so that in a tie a launch runs as a stream would. */
    private static final double MARGIN = 1.05;

    /** Neither noise nor warming up explains a loss by this factor that wasted this many nanoseconds. */
    private static final int DECISIVE_FACTOR = 3, COSTLY_NANOS = 5_000_000;

    /** Launches run this long before a device's first trial, which may have many objects to copy. */
    private static final int FIRST_WAIT = 1_000_000;

    /** So many launches of a trial are set aside because they compiled something. */
    private static final int MOST_DISCARDED = 3;

    /** Once a launch was wrongly taken for small, none is again until this many times its length has run. */
    private static final int COOLDOWN_FACTOR = 10;

    private static final class Candidate {
        /** The leader's running time until this route's next trial. */
        double wait;
        int backoff = FIRST_BACKOFF;
        /** Nanoseconds for an item when it last ran, or NaN. */
        volatile double cost = Double.NaN;
        volatile boolean isTried;
    }

    /** Guards what is not volatile. A thread that finds it taken drops its time, and so never waits. */
    private final AtomicBoolean isBusy = new AtomicBoolean();

    private final Tuner tuner;
    private final Candidate[] candidates = new Candidate[Route.ALL.length];
    private final double[] leadersCosts = new double[BATCHES_REMEMBERED];
    private volatile Route leader, next;
    private volatile long totalNanos, cooldownEnd;
    private long batchNanos, batchItems;
    private int batchLaunches, oldestBatch, trialBatches, discarded;
    private double waste;

    /** What the trial has taken longer than the leader would, and the launches' worth that tuning has so cost. */
    private double excess, spentOnTuning;

    DeviceSelector(Route first, Tuner tuner) {
        this.tuner = tuner;
        for (Route route : Route.ALL) {
            candidates[route.index()] = new Candidate();
            candidates[route.index()].wait = route.isCompiled() ? FIRST_WAIT : 0;
        }
        makeLeader(first);
    }

    /** The leader, or the route on trial. */
    Route next() {
        return next;
    }

    Route leader() {
        return leader;
    }

    /** Nanoseconds for an item when a route last ran, or NaN if it has not been timed. */
    double cost(Route route) {
        return candidates[route.index()].cost;
    }

    /** Whether a launch on the calling thread should end before a second thread could help. */
    boolean isSmallLaunch(int items) {
        return cost(Route.ALONE) * items < Route.POOL.shortest() && totalNanos >= cooldownEnd;
    }

    boolean isTried(Route route) {
        return candidates[route.index()].isTried;
    }

    /** The time of all the leaders' launches. */
    long totalNanos() {
        return totalNanos;
    }

    /** The route for a launch that may take only the open ones. A closed leader gives way to the host's best. */
    Route choose(int open, Route fallback) {
        Route route = next;
        if (route.isIn(open)) {
            return route;
        }
        if (Integer.bitCount(open) == 1 && !fallback.isIn(open)) {
            return Route.ALL[Integer.numberOfTrailingZeros(open)];
        }
        Route successor = leader.isIn(open) ? leader : cost(Route.CPU) < cost(fallback) ? Route.CPU : fallback;
        if (isBusy.compareAndSet(false, true)) {
            try {
                makeLeader(successor);
            } finally {
                isBusy.setRelease(false);
            }
        }
        return successor;
    }

    /**
     * Takes a launch's time, unless its route is no longer the one to use.
     *
     * @param hasCompiled whether the time includes a compilation
     * @param open the routes that may get a trial
     */
    void record(Route route, int items, long nanos, boolean hasCompiled, int open) {
        if (!isBusy.compareAndSet(false, true)) {
            return;
        }
        try {
            if (route != next || hasCompiled && discarded++ < MOST_DISCARDED) {
                return;
            }
            if (route == Route.ALONE && nanos > Route.ALONE.longest() && isSmallLaunch(items)) {
                cooldownEnd = totalNanos + COOLDOWN_FACTOR * nanos;
            }
            batchNanos += nanos;
            batchItems += items;
            if (++batchLaunches == BATCH_LAUNCHES || batchNanos >= BATCH_NANOS) {
                endBatch(open);
            }
        } finally {
            isBusy.setRelease(false);
        }
    }

    /** Takes the result of a comparison that was made within one launch, and took so long. */
    void settle(Route winner, Route loser, long nanos) {
        if (isBusy.compareAndSet(false, true)) {
            try {
                postponeLoser(loser, nanos, nanos, nanos);
                makeLeader(winner);
            } finally {
                isBusy.setRelease(false);
            }
        }
    }

    /** Gives the next launch to a route that did well within one, as a trial against another's cost for an item. */
    void nominate(Route challenger, Route holder, double holdersCost) {
        if (isBusy.compareAndSet(false, true)) {
            try {
                makeLeader(holder);
                remember(holdersCost);
                candidates[challenger.index()].isTried = true;
                turnTo(challenger);
            } finally {
                isBusy.setRelease(false);
            }
        }
    }

    private void endBatch(int open) {
        long nanos = batchNanos, items = batchItems, itemsPerLaunch = items / batchLaunches;
        batchNanos = batchItems = batchLaunches = 0;
        if (next == leader) {
            totalNanos += nanos;
            remember((double) nanos / items);
            findChallenger(nanos, cost(leader) * itemsPerLaunch, open);
        } else {
            judge(next, nanos, items, itemsPerLaunch);
        }
    }

    private void remember(double cost) {
        leadersCosts[oldestBatch] = cost;
        oldestBatch = (oldestBatch + 1) % BATCHES_REMEMBERED;
        for (double earlier : leadersCosts) {
            cost = Math.min(cost, earlier);
        }
        candidates[leader.index()].cost = cost;
    }

    private void findChallenger(long nanos, double launchNanos, int open) {
        if (launchNanos > leader.longest()) {
            postpone(leader, 0);
            makeLeader(Route.POOL);
            return;
        }
        for (Route route : Route.ALL) {
            if (route != leader && route.isIn(open)) {
                Candidate candidate = candidates[route.index()];
                candidate.wait -= nanos;
                // The items have changed since the pool last ran, and may now suit it better.
                if (route == Route.POOL && leader.isCompiled() && cost(leader) > DECISIVE_FACTOR * candidate.cost) {
                    candidate.wait = 0;
                }
                boolean couldWin = launchNanos >= route.shortest() && launchNanos <= route.longest();
                if (candidate.wait <= 0 && couldWin && next == leader && !awaitsCode(route)) {
                    turnTo(route);
                }
            }
        }
    }

    private void judge(Route challenger, long nanos, long items, long itemsPerLaunch) {
        Candidate candidate = candidates[challenger.index()];
        double cost = (double) nanos / items, toBeat = cost(leader);
        candidate.cost = cost;
        waste += Math.max(Math.abs(cost - toBeat) * items, LEAST_WASTE * nanos);
        excess += Math.max(cost - toBeat, 0) * items;
        if (cost * handicap(challenger) < toBeat * handicap(leader)) {
            // One lucky batch may have won, so the old leader is soon back.
            candidates[leader.index()].backoff = FIRST_BACKOFF;
            postpone(leader, Math.min(waste, DECISIVE_FACTOR * nanos));
            makeLeader(challenger);
            remember(cost);
        } else if (++trialBatches == BATCHES_PER_TRIAL || waste > COSTLY_NANOS || awaitsCode(challenger)) {
            if (challenger.isCompiled() && cost > DECISIVE_FACTOR * toBeat && waste > COSTLY_NANOS) {
                candidate.backoff = MOST_BACKOFF;
            }
            postponeLoser(challenger, waste, excess, toBeat * itemsPerLaunch);
            turnTo(leader);
        }
    }

    private boolean awaitsCode(Route route) {
        return route == Route.CPU && tuner.isCompiling();
    }

    private static double handicap(Route route) {
        return route.isCompiled() ? MARGIN : 1;
    }

    /** The CPU's loss says little while faster code is to come, and only its trials bring that. */
    private void postponeLoser(Route route, double wasted, double exceeded, double launchNanos) {
        postpone(route, wasted);
        if (route == Route.CPU && tuner.isUnfinished()) {
            Candidate candidate = candidates[route.index()];
            candidate.wait = Math.min(candidate.wait, TUNING_BACKOFF * (1 + spentOnTuning) * exceeded);
            // A near tie counts too, so that a tuner which never finishes does not keep the routes taking turns.
            spentOnTuning += wasted / Math.max(launchNanos, TUNING_NANOS);
        }
    }

    private void postpone(Route route, double wasted) {
        Candidate candidate = candidates[route.index()];
        candidate.isTried = true;
        candidate.wait = candidate.backoff * wasted;
        candidate.backoff = Math.min(MOST_BACKOFF, candidate.backoff * (route.isCompiled() ? 4 : 2));
    }

    private void makeLeader(Route route) {
        Arrays.fill(leadersCosts, Double.POSITIVE_INFINITY);
        candidates[route.index()].isTried = true;
        leader = route;
        turnTo(route);
    }

    private void turnTo(Route route) {
        waste = excess = batchNanos = batchItems = batchLaunches = trialBatches = discarded = 0;
        next = route;
    }
}
