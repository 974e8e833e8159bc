package dev.sunda.internal.auto;

import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.GpuDriver;
import dev.sunda.internal.launch.Job;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Settings;

/** The GPUs that {@code auto} may use: the first of each kind. Their absence is never reported. */
public final class Gpus {
    private static final int HOST_ROUTES = Route.ALONE.bit() | Route.POOL.bit() | Route.CPU.bit();

    /** The routes that were found absent or have failed. Neither is tried again. */
    private static volatile int retired;

    /** Opens and readies each GPU on which jobs like this one could gain. It may take seconds. */
    static void search(Job job, Policy policy, Settings settings) {
        for (Route route : Route.ALL) {
            if (route.isIn(HOST_ROUTES) || !isUsable(route) || !couldGain(route.device(), job, policy, settings)) {
                continue;
            }
            if (route.device().driver().open(0).isPresent()) {
                retire(route.device());
            } else if (job.prepare(settings.optional(route.device()))) {
                policy.admit(job.items(), route);
            }
        }
    }

    private static boolean couldGain(DeviceKind gpu, Job job, Policy policy, Settings settings) {
        int items = job.items();
        return !gpu.has(GpuDriver.OWN_MEMORY)
                || policy.isWorthMoving(items, Launcher.bytesToMove(settings, items, job.realBody()));
    }

    private static boolean isUsable(Route gpu) {
        return !gpu.isIn(retired) && !gpu.device().driver().isShutDown();
    }

    /** Those of some routes that have not been retired. */
    static int narrow(int routes) {
        for (int gpus = routes & ~HOST_ROUTES; gpus != 0; gpus &= gpus - 1) {
            Route gpu = Route.ALL[Integer.numberOfTrailingZeros(gpus)];
            if (!isUsable(gpu)) {
                routes &= ~gpu.bit();
            }
        }
        return routes;
    }

    public static synchronized void retire(DeviceKind gpu) {
        retired |= Route.of(gpu).bit();
    }

    private Gpus() {}
}
