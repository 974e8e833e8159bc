package dev.sunda.bench.targets;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;

/** Primitive arrays as files of raw elements, which is how they reach a native peer and come back. */
public final class ArrayFiles {
    /** Gives the file's name. */
    public static String append(Path file, Object array) throws IOException {
        int elementBytes = array instanceof byte[] ? 1 : array instanceof double[] ? 8 : 4;
        ByteBuffer bytes = ByteBuffer.allocate(elementBytes * Array.getLength(array)).order(ByteOrder.nativeOrder());
        if (array instanceof int[] ints) bytes.asIntBuffer().put(ints);
        else if (array instanceof float[] floats) bytes.asFloatBuffer().put(floats);
        else if (array instanceof double[] doubles) bytes.asDoubleBuffer().put(doubles);
        else bytes.put((byte[]) array);
        return Files.write(file, bytes.array(), CREATE, APPEND).toString();
    }

    public static void read(Path file, Object array) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.nativeOrder());
        if (array instanceof int[] ints) bytes.asIntBuffer().get(ints);
        else if (array instanceof float[] floats) bytes.asFloatBuffer().get(floats);
        else if (array instanceof double[] doubles) bytes.asDoubleBuffer().get(doubles);
        else bytes.get((byte[]) array);
    }

    private ArrayFiles() {}
}
