package dev.sunda.heap;

import static dev.sunda.behaviour.harness.Samples.filled;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Linger;
import dev.sunda.internal.Tuning;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/** Loops that add to fields, which a tuned kernel may keep in registers until they end. */
@Tag("heap")
@ExtendWith(Tuning.class)
class FieldLoopsTest extends InPlaceSuite {
    static final class Body {
        int mass, x, y;
        long wide;
        Body partner;

        Body(int mass) {
            this.mass = mass;
            x = -mass;
        }
    }

    @Override
    int collections() {
        return 1;
    }

    /** Each item has a group of its own, in which its first body is there again, and is the partner of another. */
    private static Body[][] groups() {
        return filled(new Body[N][], item -> {
            Body[] group = filled(new Body[5], k -> new Body(item + k + 1));
            if (item % 2 == 0) group[2 + item % 3] = group[0];
            for (int k = 0; k < group.length; k++) group[k].partner = group[(k + item) % group.length];
            return group;
        });
    }

    static Case theFieldIsAlsoReadThroughOtherNames() {
        Body[][] groups = groups();
        return Case.of(N, i -> {
            Body mine = groups[i][0];
            for (Body other : groups[i]) {
                mine.x += other.x + Linger.at(i);
                mine.y = mine.y * 3 + other.partner.x + other.y;
                mine.wide += other.partner.wide + mine.x;
            }
        }, (Object) groups);
    }

    static Case itIsAlsoWrittenThroughThem() {
        Body[][] groups = groups();
        return Case.of(N, i -> {
            Body mine = groups[i][0], partner = mine.partner;
            for (Body other : groups[i]) {
                mine.x += other.mass + Linger.at(i);
                partner.x ^= mine.x + 1;
                other.y -= mine.y += 3;
            }
        }, (Object) groups);
    }

    static Case theLoopThrowsHalfway() {
        Body[][] groups = groups();
        groups[150][3] = null;
        return Case.throwing(N, i -> {
            Body mine = groups[i][0];
            mine.y = 0;
            for (Body other : groups[i]) {
                mine.wide += Linger.at(i) + 1;
                mine.y += other.mass;
                mine.x += other.x;
            }
        }, (Object) groups);
    }

    static Case theLoopIsHandedBackHalfway() {
        Body[][] groups = groups();
        return Case.of(N, i -> {
            Body mine = groups[i][0];
            mine.x *= 5;
            for (Body other : groups[i]) {
                mine.x += other.mass + Linger.at(i);
                if (other.mass == 100) Thread.yield();
                mine.y += other.x;
            }
        }, (Object) groups).leaving(6);
    }

    static Case theLoopRunsOnlyForSomeItemsAndTheOthersHaveNoObject() {
        Object[] things =
                filled(new Object[N], k -> k % 3 == 0 ? null : k % 3 == 1 ? new Body(k) : new long[] {-1, -1});
        int[] rounds = IntStream.range(0, N).map(k -> k % 3 == 1 ? k % 4 : 0).toArray();
        return Case.of(N, i -> {
            Object thing = things[i];
            for (int k = Linger.at(i); k < rounds[i]; k++) ((Body) thing).x += k + ((Body) thing).y++;
        }, (Object) things);
    }
}
