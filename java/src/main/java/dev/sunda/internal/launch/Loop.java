package dev.sunda.internal.launch;

import java.util.function.IntConsumer;

/** A job of one launch. */
public record Loop(int items, IntConsumer body) implements Movable, Movable.OnDevice {
    @Override
    public boolean prepare(Settings device) {
        return Launcher.offer(Mode.COMPILE, device, 0, items, body);
    }

    @Override
    public void runOn(Settings device) {
        Launcher.launch(device, 0, items, body);
    }

    @Override
    public void runOn(Settings device, int from, int to) {
        Launcher.launch(device, from, to, body);
    }

    @Override
    public void runOnJvm() {
        Launcher.launchOnJvm(0, items, body);
    }

    @Override
    public void runOnJvm(Mover mover) {
        mover.run(items, body, this);
    }
}
