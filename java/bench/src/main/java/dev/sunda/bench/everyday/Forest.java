package dev.sunda.bench.everyday;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Scores a decision forest of node objects. */
final class Forest implements Job {
    interface Node {
        double predict(double[] features);
    }

    record Leaf(double value) implements Node {
        @Override
        public double predict(double[] features) {
            return value;
        }
    }

    record Split(int feature, double threshold, Node below, Node above) implements Node {
        @Override
        public double predict(double[] features) {
            return (features[feature] <= threshold ? below : above).predict(features);
        }
    }

    private final Random random = new Random(4);
    private final List<Node> trees = IntStream.range(0, 100).mapToObj(t -> grow(10)).toList();
    private final double[][] rows =
            IntStream.range(0, 100_000).mapToObj(i -> random.doubles(30).toArray()).toArray(double[][]::new);

    private Node grow(int depth) {
        if (depth == 0 || depth < 6 && random.nextInt(6) == 0) return new Leaf(random.nextGaussian());
        return new Split(random.nextInt(30), random.nextDouble(), grow(depth - 1), grow(depth - 1));
    }

    @Override
    public Object run(Engine engine) {
        double[] scores = new double[rows.length];
        engine.forEach(rows.length, i -> {
            double total = 0;
            for (Node tree : trees) total += tree.predict(rows[i]);
            scores[i] = total / trees.size();
        });
        return scores;
    }
}
