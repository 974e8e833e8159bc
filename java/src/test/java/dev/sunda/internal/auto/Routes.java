package dev.sunda.internal.auto;

import dev.sunda.FloatBinaryOperator;
import dev.sunda.IntToFloatFunction;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.launch.Job;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Loop;
import dev.sunda.internal.launch.Movable;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.reduce.Reduction;
import dev.sunda.internal.reduce.Scan;
import dev.sunda.internal.reduce.Sequence;
import dev.sunda.internal.reduce.Terms;
import dev.sunda.internal.threads.Background;
import java.util.OptionalLong;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/** One call of the API under {@code auto}, whose route a test chooses in place of the clock. */
public final class Routes {
    public enum Way {
        ALONE,
        POOL,
        CPU,
        /** The pool leads, and the CPU is due for a trial. */
        TRIAL,
        /** Back and forth between the JVM and the CPU, within the launch. */
        MOVING
    }

    private final Job job;
    private final Supplier<Object> result;
    private final Settings settings = Settings.current();
    private final Auto auto;
    private final Policy policy;

    private Routes(Job job, Supplier<Object> result) {
        if (!settings.isAuto() || settings.strict()) throw new IllegalStateException("not the default: " + settings);
        this.job = job;
        this.result = result;
        auto = Auto.of(job.body());
        policy = auto.policy(job, settings);
    }

    public static Routes of(int count, IntConsumer body) {
        return new Routes(new Loop(count, body), () -> count);
    }

    public static Routes ofInts(int count, int identity, IntUnaryOperator map, IntBinaryOperator operator) {
        return of(count, identity, new Terms.OfInt(map, operator), bits -> (int) bits);
    }

    public static Routes ofLongs(int count, long identity, IntToLongFunction map, LongBinaryOperator operator) {
        return of(count, identity, new Terms.OfLong(map, operator), bits -> bits);
    }

    public static Routes ofFloats(int count, float identity, IntToFloatFunction map, FloatBinaryOperator operator) {
        Terms terms = new Terms.OfFloat(map, operator);
        return of(count, Float.floatToRawIntBits(identity), terms, bits -> Float.intBitsToFloat((int) bits));
    }

    public static Routes ofDoubles(int count, double identity, IntToDoubleFunction map, DoubleBinaryOperator operator) {
        Terms terms = new Terms.OfDouble(map, operator);
        return of(count, Double.doubleToRawLongBits(identity), terms, Double::longBitsToDouble);
    }

    private static Routes of(int count, long identity, Terms terms, LongFunction<Object> value) {
        Reduction reduction = new Reduction(count, OptionalLong.of(identity), terms);
        return new Routes(reduction, () -> value.apply(reduction.result()));
    }

    /** The range must not be empty. */
    public static Routes of(Sequence sequence, int from, int to) {
        return new Routes(new Scan(sequence, from, to), sequence::array);
    }

    /** Has the body compiled, as if it had run for long enough to earn that. It runs no item. */
    public void compile() {
        auto.compileIfEarned(job, policy, settings, Price.ASKED.first());
        awaitCompiler();
    }

    /** Waits for the compilations that launches have asked for. */
    public static void awaitCompiler() {
        CompletableFuture<Void> idle = new CompletableFuture<>();
        if (Background.start(() -> idle.complete(null))) idle.join();
    }

    /**
     * Makes the call, and returns its result. A body that {@code auto} has not taken stays on the JVM.
     *
     * @param seed decides where a launch moves
     */
    public Object run(Way way, long seed) {
        if (way == Way.MOVING && job instanceof Movable movable && policy.stage() == Policy.Stage.COMPILED) {
            movable.runOnJvm((count, onJvm, onDevice) -> move(count, onJvm, onDevice, new Random(seed)));
            return result.get();
        }
        Route leader = way == Way.ALONE ? Route.ALONE : way == Way.POOL || way == Way.TRIAL ? Route.POOL : Route.CPU;
        DeviceSelector selector = policy.selector(job.items());
        selector.settle(leader, leader == Route.CPU ? Route.POOL : Route.CPU, way == Way.TRIAL ? 0 : Integer.MAX_VALUE);
        if (way == Way.TRIAL) {
            selector.record(leader, job.items(), 1_000_000, false, policy.openRoutes(job.items()) & Route.CPU.bit());
        }
        Launcher.run(job);
        return result.get();
    }

    private void move(int count, IntConsumer onJvm, Movable.OnDevice onDevice, Random random) {
        boolean isOnDevice = false;
        for (int from = 0, to; from < count; from = to, isOnDevice = !isOnDevice) {
            to = Math.min(count, from + 1 + random.nextInt(count / (isOnDevice ? 2 : 4) + 1));
            if (isOnDevice) onDevice.runOn(settings.on(DeviceKind.CPU), from, to);
            else Launcher.launchOnJvm(from, to, onJvm);
        }
    }
}
