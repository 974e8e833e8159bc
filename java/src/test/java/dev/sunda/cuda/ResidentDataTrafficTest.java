package dev.sunda.cuda;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.Resident;
import dev.sunda.Sunda;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What resident views, objects and tables of rows copy. */
@SuppressWarnings("try")
@Tag("ptx-only")
class ResidentDataTrafficTest {
    private static final int N = 2000, STEPS = 10;
    /** The counts of exits, each way, for a kernel that can exit. */
    private static final int PER_STEP = 24;

    private static Traffic repeat(Runnable step) {
        return Traffic.of(() -> {
            for (int done = 0; done < STEPS; done++) step.run();
        });
    }

    @Test
    void slicesOfABufferGoUpOnceAndComeBackOnce() {
        ByteBuffer bytes = ByteBuffer.allocateDirect(8 * N).order(ByteOrder.nativeOrder());
        FloatBuffer in = bytes.asFloatBuffer().slice(0, N), out = bytes.asFloatBuffer().slice(N, N);
        in.put(7, 3);
        try (Resident scope = Sunda.resident(bytes)) {
            Runnable step = () -> Sunda.forEach(N, i -> out.put(i, out.get(i) + in.get(i)));
            assertEquals(new Traffic(8 * N, 0, 0), repeat(step));
            assertEquals(new Traffic(0, 4 * N, 1), Traffic.of(scope::fetch));
        }
        assertEquals(3 * STEPS, out.get(7));
    }

    @Test
    void aBufferThatIsReadAsSeveralTypesGoesUpOnce() {
        ByteBuffer blocks = ByteBuffer.allocateDirect(4 * N + 1).order(ByteOrder.nativeOrder());
        blocks.putShort(28, (short) 300).put(30, (byte) 2);
        int[] out = new int[N];
        try (Resident scope = Sunda.resident(blocks, out)) {
            repeat(() -> Sunda.forEach(N, i -> out[i] += blocks.getShort(4 * i) * blocks.get(4 * i + 2)))
                    .assertAtMost(8 * N + 1 + STEPS * PER_STEP, STEPS * PER_STEP);
        }
        assertEquals(600 * STEPS, out[7]);
    }

    private static final class Body {
        float x, heat;
        Body neighbour;
    }

    @Test
    void objectsThatAreOnlyReadGoUpOnceWhileOtherFieldsChange() {
        Body[] bodies = new Body[N];
        Arrays.setAll(bodies, k -> new Body());
        for (int k = 0; k < N; k++) {
            bodies[k].x = k;
            bodies[k].neighbour = bodies[(k + 1) % N];
        }
        float[] out = new float[N];
        Runnable read = () -> Sunda.forEach(N, i -> out[i] += bodies[i].neighbour.x);
        try (Resident scope = Sunda.resident(bodies, out)) {
            repeat(read);
            Traffic.of(() -> Sunda.forEach(N, i -> bodies[i].heat += 1));
            scope.update(out);
            repeat(read).assertAtMost(4 * N + STEPS * PER_STEP + 500, STEPS * PER_STEP);
        }
        assertEquals(8 * STEPS, out[7]);
    }

    @Test
    void soDoesATableOfRows() {
        float[][] rows = new float[200][50];
        Runnable step = () -> Sunda.forEach(50, 200, (x, y) -> rows[y][x] += x);
        try (Resident scope = Sunda.resident((Object) rows)) {
            repeat(step);
            repeat(step).assertAtMost(STEPS * PER_STEP, STEPS * PER_STEP);
        }
        assertEquals(2 * STEPS * 7, rows[199][7]);
    }
}
