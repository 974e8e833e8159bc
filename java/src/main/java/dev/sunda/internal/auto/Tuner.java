package dev.sunda.internal.auto;

import dev.sunda.internal.Native;
import dev.sunda.internal.launch.KernelCache;

/** What a {@link DeviceSelector} can ask of the CPU's autotuner, which improves a body's code only while it runs. */
interface Tuner {
    /** Whether the code that has just run may yet give way to faster code. */
    boolean isUnfinished();

    /** Whether it is compiling, so that a trial would get old code and fewer cores. */
    boolean isCompiling();

    /** The library's, once it has the body's kernels. Code that a launch has found missing counts too. */
    final class OfBody implements Tuner {
        volatile KernelCache kernels;

        @Override
        public boolean isUnfinished() {
            return kernels != null && (kernels.isCompiling().get() || kernels.isBeingTuned());
        }

        @Override
        public boolean isCompiling() {
            return kernels != null && (kernels.isCompiling().get() || Native.isTunerCompiling());
        }
    }
}
