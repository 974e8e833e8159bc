package dev.sunda.bench.everyday;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.awt.image.BufferedImage;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** A blur through {@code BufferedImage.getRGB} and {@code setRGB}. */
final class Blur implements Job {
    private final int width = 2400, height = 1600;
    private final BufferedImage source = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);

    Blur() {
        source.setRGB(0, 0, width, height, new SplittableRandom(10).ints(width * height).toArray(), 0, width);
    }

    @Override
    public Object run(Engine engine) {
        BufferedImage target = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
        engine.forEach(height - 4, y -> {
            for (int x = 0; x < width - 4; x++) {
                int red = 0, green = 0, blue = 0;
                for (int dy = 0; dy < 5; dy++) {
                    for (int dx = 0; dx < 5; dx++) {
                        int rgb = source.getRGB(x + dx, y + dy);
                        red += rgb >> 16 & 255;
                        green += rgb >> 8 & 255;
                        blue += rgb & 255;
                    }
                }
                target.setRGB(x + 2, y + 2, red / 25 << 16 | green / 25 << 8 | blue / 25);
            }
        });
        return IntStream.range(0, height)
                .mapToDouble(y -> Arrays.hashCode(target.getRGB(0, y, width, 1, null, 0, width)))
                .toArray();
    }
}
