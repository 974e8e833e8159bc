package example.llm;

import java.util.Locale;

/** One line on standard error, which counts a stage's steps and is rewritten in place. Closing erases it. */
final class Progress implements AutoCloseable {
    private static final long REDRAW_NANOS = 100_000_000;

    private final String stage;
    private final int steps;
    private int done, width;
    private long drawnAt;

    Progress(String stage, int steps) {
        this.stage = stage;
        this.steps = steps;
        draw();
    }

    void step() {
        done++;
        if (System.nanoTime() - drawnAt > REDRAW_NANOS) draw();
    }

    private void draw() {
        String line = String.format(Locale.ROOT, "%s: %d of %d", stage, done, steps);
        System.err.print("\r" + line);
        width = line.length();
        drawnAt = System.nanoTime();
    }

    @Override
    public void close() {
        System.err.print("\r" + " ".repeat(width) + "\r");
    }
}
