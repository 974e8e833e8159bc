package dev.sunda.internal.auto;

import dev.sunda.internal.device.Cuda;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.Okra;
import dev.sunda.internal.launch.Job;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Settings;

/** The GPUs that {@code auto} may use: the first NVIDIA card, and the HSA device. Their absence is never reported. */
public final class Gpus {
    /** The routes that were found absent or have failed. Neither is tried again. */
    private static volatile int retired;

    /** Opens and readies each GPU on which jobs like this one could gain. It may take seconds. */
    static void search(Job job, Policy policy, Settings settings) {
        int items = job.items();
        if (isUsable(Route.PTX) && policy.isWorthMoving(items, Launcher.bytesToMove(settings, items, job.body()))) {
            admit(Route.PTX, Cuda.open(0).isEmpty(), job, policy, settings);
        }
        if (isUsable(Route.HSAIL)) {
            admit(Route.HSAIL, Okra.open().isEmpty(), job, policy, settings);
        }
    }

    private static void admit(Route gpu, boolean isOpen, Job job, Policy policy, Settings settings) {
        if (!isOpen) {
            retire(gpu.device);
        } else if (job.prepare(settings.optional(gpu.device))) {
            policy.admit(job.items(), gpu);
        }
    }

    private static boolean isUsable(Route gpu) {
        return !gpu.isIn(retired) && !(gpu == Route.PTX ? Cuda.isDestroyed() : Okra.isDisposed());
    }

    /** Those of some routes that have not been retired. */
    static int narrow(int routes) {
        if (Route.PTX.isIn(routes) && !isUsable(Route.PTX)) {
            routes &= ~Route.PTX.bit();
        }
        if (Route.HSAIL.isIn(routes) && !isUsable(Route.HSAIL)) {
            routes &= ~Route.HSAIL.bit();
        }
        return routes;
    }

    public static synchronized void retire(DeviceKind gpu) {
        retired |= (gpu == DeviceKind.PTX ? Route.PTX : Route.HSAIL).bit();
    }

    private Gpus() {}
}
