package example.llm;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SamplerTest {
    private static final float[] LOGITS = {-1, 2, 0.5f, Float.NEGATIVE_INFINITY, 1};

    @ParameterizedTest
    @ValueSource(strings = {"jvm", "cpu", "ptx"})
    void withNoTemperatureItTakesTheFirstOfTheGreatest(String device) {
        Sampler greedy = new Sampler(0, 0);
        assertEquals(1, Devices.on(device, () -> greedy.choose(LOGITS)));
        assertEquals(1, Devices.on(device, () -> greedy.choose(new float[] {-3, -2, -2, -7})));
        assertEquals(1, Devices.on(device, () -> greedy.choose(new float[] {-1e-40f, -0f, 0f})));
    }

    @ParameterizedTest
    @ValueSource(strings = {"cpu", "ptx"})
    void aSeedGivesTheJvmsDraws(String device) {
        assertArrayEquals(draws("jvm", 1, 50), draws(device, 1, 50));
    }

    @Test
    void drawsFollowTheSoftmax() {
        float temperature = 2;
        int[] draws = draws("cpu", temperature, 20_000);
        double[] odds = IntStream.range(0, LOGITS.length).mapToDouble(i -> Math.exp(LOGITS[i] / temperature)).toArray();
        double total = Arrays.stream(odds).sum();
        double[] shares = new double[odds.length];
        for (int token : draws) shares[token] += 1.0 / draws.length;
        assertArrayEquals(Arrays.stream(odds).map(one -> one / total).toArray(), shares, 0.015);
    }

    private static int[] draws(String device, float temperature, int count) {
        Sampler sampler = new Sampler(temperature, 7);
        return Devices.on(device, () -> IntStream.range(0, count).map(n -> sampler.choose(LOGITS)).toArray());
    }
}
