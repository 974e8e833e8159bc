package dev.sunda.demo;

import java.awt.image.BufferedImage;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import javax.imageio.ImageIO;

/** Pixels as ARGB, row by row. */
record Picture(int width, int height, int[] pixels) {
    static final int OPAQUE = 0xff000000;

    static Picture blank(int width, int height) {
        return new Picture(width, height, new int[width * height]);
    }

    static Picture read(File file) throws IOException {
        if (!file.isFile()) {
            throw new FileNotFoundException(file.exists() ? "it is not a file" : "there is no such file");
        }
        BufferedImage image = ImageIO.read(file);
        if (image == null) {
            throw new IOException("its format is none of " + String.join(", ", ImageIO.getReaderFileSuffixes()));
        }
        int width = image.getWidth();
        int height = image.getHeight();
        return new Picture(width, height, image.getRGB(0, 0, width, height, null, 0, width));
    }

    /** Saves the picture as PNG, once it is known to equal the stream's. */
    void checkAndSave(Picture expected, String fileName) throws IOException {
        int difference = Arrays.mismatch(pixels, expected.pixels);
        if (difference >= 0) {
            throw new AssertionError("pixel " + difference + " differs from the parallel stream's");
        }
        System.out.println("  every pixel is the same; saved as " + save(fileName));
    }

    Path save(String fileName) throws IOException {
        BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_INT_ARGB);
        image.setRGB(0, 0, width, height, pixels, 0, width);
        Path file = Outputs.file(fileName);
        ImageIO.write(image, "png", file.toFile());
        return file;
    }
}
