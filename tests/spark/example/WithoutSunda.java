package example;

import java.util.Arrays;

/** The example's job as plain Java. Its program takes the example's arguments, and prints what that must print. */
final class WithoutSunda {
    public static void main(String[] args) {
        long[] sizes = new long[Integer.parseInt(args[2])];
        float[] centres = NearestCentres.randomPoints(-1, sizes.length);
        for (int seed = 0; seed < Integer.parseInt(args[0]); seed++) {
            for (int label : label(NearestCentres.randomPoints(seed, Integer.parseInt(args[1])), centres)) {
                sizes[label]++;
            }
        }
        System.out.println("sizes: " + Arrays.toString(sizes));
    }

    static int[] label(float[] points, float[] centres) {
        int[] labels = new int[points.length / 3];
        for (int i = 0; i < labels.length; i++) {
            labels[i] = NearestCentres.nearest(points, i, centres);
        }
        return labels;
    }

    private WithoutSunda() {}
}
